package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/surmise-spe/surmise/internal/testkit"
)

// The stream has no key, so a message that was taken twice would show in the sums.
const summingDiagram = `
period 1
lateness 1
stream reads(t time, tag string, n int) from "reads.csv" with (idle: 1h)
totals = Aggregate(reads, by: [tag], window: 4, every: 2, total: sum(n))
output totals
`

func TestFiftyKillsAndABrokerRestartLoseNoMessage(t *testing.T) {
	t.Parallel()
	const kills, periodsEach, tags = 50, 4, 20
	broker, dir := testkit.StartMosquitto(t), t.TempDir()
	topic := "mqtt://" + broker.Plain + "/reads"
	write := func(name, text string) { testkit.Must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666)) }
	write("d.qd", summingDiagram)
	args := []string{"run", "d.qd", "--in", "reads=" + topic, "--store", "live", "--out", "totals=live.csv"}

	// The broker keeps messages only for a session that it has met.
	metrics := testkit.FreeAddress(t)
	first := surmise(t, dir, append(args, "--metrics", metrics)...)
	testkit.Must(t, first.Start())
	awaitHealth(t, metrics)
	testkit.Must(t, first.Process.Kill())
	_ = first.Wait() // it was killed

	random, all := rand.New(rand.NewPCG(6, 6)), "t,tag,n\n"
	for round := range kills {
		var rows strings.Builder
		for i := range periodsEach * tags {
			fmt.Fprintf(&rows, "%d,tag%d,%d\n", round*periodsEach+i/tags, random.IntN(tags), random.IntN(1000))
		}
		all += rows.String()
		write("some.csv", "t,tag,n\n"+rows.String())
		run := surmise(t, dir, args...)
		testkit.Must(t, run.Start())
		succeed(t, surmise(t, dir, "run", "d.qd", "--in", "reads=some.csv", "--show", "totals", "--out", "reads="+topic))
		if round == kills/2 {
			broker.Restart()
		}
		time.Sleep(time.Duration(random.ExpFloat64() * float64(10*time.Millisecond)))
		testkit.Must(t, run.Process.Kill())
		_ = run.Wait() // it was killed
	}

	write("reads.csv", all)
	succeed(t, surmise(t, dir, "run", "d.qd", "--store", "whole", "--out", "totals=whole.csv"))
	// A live run leaves its last windows open.
	want, _, _ := bytes.Cut(readFile(t, dir, "whole.csv"), fmt.Appendf(nil, "\n%d,", kills*periodsEach-1))
	last := surmise(t, dir, append(args, "--metrics", metrics)...)
	testkit.Must(t, last.Start())
	awaitHealth(t, metrics)
	testkit.Eventually(t, "the last window", func() bool {
		return bytes.Contains(readFile(t, dir, "live.csv"), fmt.Appendf(nil, "\n%d,", kills*periodsEach-3))
	})
	testkit.Must(t, last.Process.Signal(os.Interrupt))
	testkit.Must(t, last.Wait())
	succeed(t, surmise(t, dir, "export", "--store", "live", "totals", "--out", "stored.csv"))
	for _, name := range []string{"live.csv", "stored.csv"} {
		if got := readFile(t, dir, name); !bytes.HasPrefix(got, want) {
			t.Errorf("%s differs from an uninterrupted run's", name)
		}
	}
}

func awaitHealth(t *testing.T, address string) {
	get := func(path string) (status int, body string) {
		response, err := http.Get("http://" + address + path)
		testkit.Must(t, err)
		text, err := io.ReadAll(response.Body)
		testkit.Must(t, errors.Join(err, response.Body.Close()))
		return response.StatusCode, string(text)
	}
	testkit.AwaitListener(t, address)
	testkit.Eventually(t, "a healthy run", func() bool {
		_, metrics := get("/metrics")
		status, _ := get("/healthz")
		return status == http.StatusOK && strings.Contains(metrics, `surmise_source_connected{stream="reads"} 1`)
	})
}
