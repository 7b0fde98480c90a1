package main

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// piped runs a diagram on the sightings of a simulation as they are made.
func (b *bench) piped(diagram string, simulation []string, flags ...string) measure {
	dir, err := os.MkdirTemp(b.dir, "piped-")
	b.fail(err)
	b.fail(os.WriteFile(filepath.Join(dir, "d.qd"), []byte(diagram), 0o666))
	source := exec.Command(b.surmise, append([]string{"simulate"}, simulation...)...)
	run := exec.Command(b.surmise, append([]string{"run", "d.qd", "--in", "sightings=-"}, flags...)...)
	run.Dir = dir
	run.Stdin, err = source.StdoutPipe()
	b.fail(errors.Join(err, source.Start()))
	if b.err != nil {
		return measure{}
	}
	m := b.finish(run)
	if b.err != nil {
		b.fail(source.Process.Kill())
	}
	b.fail(source.Wait())
	return m
}

// live reports the time from a period's close to its result, at about 100,000
// readings a second, tracked and stored.
func (b *bench) live() {
	const liveBooks, seconds = 120_000, 305
	text, err := os.ReadFile(filepath.Join("bench", "diagrams", "tracked.qd"))
	b.fail(err)
	library := b.library(liveBooks, 1, "csv")
	address := b.freeAddress()
	metrics := make(chan string, 1)
	time.AfterFunc((seconds-2)*time.Second, func() { metrics <- get("http://" + address + "/metrics") })
	m := b.piped(
		strings.Replace(string(text), "period 1\n", "period 1s\n", 1),
		[]string{
			"--books",
			strconv.Itoa(liveBooks),
			"--shelves",
			strconv.Itoa(liveBooks / 100),
			"--periods",
			strconv.Itoa(seconds),
			"--pace",
			"1s",
			"--timestamps",
		},
		"--follow",
		"--store",
		"store",
		"--metrics",
		address,
		"--in",
		"books="+filepath.Join(library, "books.csv"),
		"--in",
		"shelves="+filepath.Join(library, "shelves.csv"),
	)
	if b.err == nil {
		page := <-metrics
		fmt.Printf("  median under %s, 99th percentile under %s; %d MB\n", percentile(page, 0.5), percentile(page, 0.99), m.megabytes)
	}
}

func (b *bench) freeAddress() string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	b.fail(err)
	if err != nil {
		return ""
	}
	b.fail(listener.Close())
	return listener.Addr().String()
}

// get returns a page, or "" if it cannot be had.
func get(url string) string {
	response, err := http.Get(url)
	if err != nil {
		return ""
	}
	page, _ := io.ReadAll(response.Body)
	_ = response.Body.Close()
	return string(page)
}

// percentile returns the upper edge of the histogram's bucket that holds a share of the delays.
func percentile(metrics string, share float64) string {
	buckets := regexp.MustCompile(`surmise_result_delay_seconds_bucket\{le="(.*)"\} (.*)`).FindAllStringSubmatch(metrics, -1)
	number := func(text string) float64 {
		f, _ := strconv.ParseFloat(text, 64) // Prometheus wrote it
		return f
	}
	for _, bucket := range buckets {
		if number(bucket[2]) >= share*number(buckets[len(buckets)-1][2]) {
			return fmt.Sprintf("%.0f ms", 1000*number(bucket[1]))
		}
	}
	return "unknown"
}

// churn reports the peak memory of runs in which a tenth of the tags are new in
// every period: of 34 and of 102 million readings, live and from a file.
func (b *bench) churn() {
	const diagram = `period 1
		stream sightings(t time, sid string key, bid string key)
		clean {
		  constraint one_place: FORALL sightings S WHERE S.t = now()
		    CHECK COUNT(SELECT * FROM sightings T WHERE T.t = S.t AND T.bid = S.bid) <= 1
		}
		seen = CountDistinct(sightings, bid, window: 5, every: 5)
		output seen`
	for _, flag := range []string{"--follow", "--quiet"} {
		for _, length := range []int{2200, 6600} {
			m := b.piped(
				diagram, []string{"--books", "20000", "--shelves", "200", "--churn", "0.1", "--periods", strconv.Itoa(length)},
				flag,
			)
			fmt.Printf("  %d periods, live %v: %v\n", length, flag == "--follow", m)
		}
	}
}
