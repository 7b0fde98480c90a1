package main

import (
	"bytes"
	"fmt"
	"math/rand/v2"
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
	broker := testkit.StartMosquitto(t)
	s := newSite(t, summingDiagram)
	dir := s.dir
	topic := "mqtt://" + broker.Plain + "/reads"
	flags := []string{"--in", "reads=" + topic, "--store", "live", "--out", "totals=live.csv"}

	// The broker keeps messages only for a session that it has met.
	s.start(flags...).awaitHealth().kill()

	random := rand.New(rand.NewPCG(6, 6))
	all := "t,tag,n\n"
	for round := range kills {
		var rows strings.Builder
		for i := range periodsEach * tags {
			fmt.Fprintf(&rows, "%d,tag%d,%d\n", round*periodsEach+i/tags, random.IntN(tags), random.IntN(1000))
		}
		all += rows.String()
		s.write("some.csv", "t,tag,n\n"+rows.String())
		run := s.start(flags...)
		succeed(t, surmise(t, dir, "run", "d.qd", "--in", "reads=some.csv", "--show", "totals", "--out", "reads="+topic))
		if round == kills/2 {
			broker.Restart()
		}
		time.Sleep(time.Duration(random.ExpFloat64() * float64(10*time.Millisecond)))
		run.kill()
	}

	s.write("reads.csv", all)
	succeed(t, surmise(t, dir, "run", "d.qd", "--store", "whole", "--out", "totals=whole.csv"))
	// A live run leaves its last windows open.
	want, _, _ := bytes.Cut(readFile(t, dir, "whole.csv"), fmt.Appendf(nil, "\n%d,", kills*periodsEach-1))
	last := s.start(flags...).awaitHealth()
	testkit.Eventually(t, "the last window", func() bool {
		return bytes.Contains(readFile(t, dir, "live.csv"), fmt.Appendf(nil, "\n%d,", kills*periodsEach-3))
	})
	last.finish()
	succeed(t, surmise(t, dir, "export", "--store", "live", "totals", "--out", "stored.csv"))
	for _, name := range []string{"live.csv", "stored.csv"} {
		if got := readFile(t, dir, name); !bytes.HasPrefix(got, want) {
			t.Errorf("%s differs from an uninterrupted run's", name)
		}
	}
}
