package surmise_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/surmise-spe/surmise/internal/testkit/chaintest"
)

// Two kinds of reader, whose readings merge, and the one stream that they come to. The
// wand sorts last, so that a tracker meets the antennas in one order.
const (
	twoReaders = `
		stream fixed(t time, site string key, rx string key, tag string key, rssi int) from "fixed.csv"
		stream hand(t time, site string key, tag string key, loss float max, q prob) from "hand.csv"
		table gains(rx string key, gain int, works bool) from "gains.csv"
		seen = Union(
			Map(Filter(Read(fixed, gains), works), site, rx, tag, signal: rssi + gain),
			Map(hand, site, rx: "wand", tag, signal: -loss))`
	oneReader = `
		stream seen(t time, site string key, rx string key, tag string key, signal float, q prob) from "seen.csv"`
)

// readerFiles returns the files of both diagrams. Those of the second are worked out here.
func readerFiles(seed uint64) map[string][]string {
	files := map[string][]string{
		"fixed": {"t,site,rx,tag,rssi"},
		"hand":  {"t,site,tag,loss,q"},
		"gains": {"rx,gain,works", "r0,0,true", "r1,7,true", "r2,3,false"},
		"seen":  {"t,site,rx,tag,signal,q"},
	}
	add := func(name, format string, values ...any) {
		files[name] = append(files[name], fmt.Sprintf(format, values...))
	}
	random := rand.New(rand.NewPCG(seed, 0))
	for i := range 400 {
		at := float64(i) / 20
		site := random.IntN(2)
		tag := random.IntN(2)
		// The losses of a period rise, so that the greatest is also the last.
		loss := 40 + i%20
		rx := random.IntN(4)
		if rx == 3 {
			q := []float64{0.25, 0.5, 1}[random.IntN(3)]
			add("hand", "%g,s%d,x%d,%d,%g", at, site, tag, loss, q)
			add("seen", "%g,s%d,wand,x%d,%d,%g", at, site, tag, -loss, q)
			continue
		}
		rssi := -40 - random.IntN(30)
		add("fixed", "%g,s%d,r%d,x%d,%d", at, site, rx, tag, rssi)
		if rx < 2 {
			add("seen", "%g,s%d,r%d,x%d,%d,1", at, site, rx, tag, rssi+7*rx)
		}
	}
	return files
}

// cleanedRows returns the tuples of "seen", sorted.
func cleanedRows(t *testing.T, text string, files map[string][]string) (rows []string) {
	d := chaintest.Compile(t, text)
	seen, _ := d.Graph.Find("seen")
	for _, p := range chaintest.Run(t, d, files) {
		b := p.Batches[seen.ID]
		for row := range b.Len {
			var cells []string
			for col := range b.Schema {
				cells = append(cells, b.Text(row, col, nil))
			}
			rows = append(rows, fmt.Sprintf("%s %.5f", strings.Join(cells, ","), b.Events.P(row)))
		}
	}
	slices.Sort(rows)
	return rows
}

func TestANodeIsCleanedAsTheStreamThatItComesTo(t *testing.T) {
	rules := map[string]string{
		"a tracker":       "track seen by tag at rx",
		"with its signal": "track seen by tag at rx signal signal",
		"a smoother":      "smooth seen.signal by site, tag sensor rx",
		"exact times": `constraint first: FORALL seen A WHERE A.t = now()
			CHECK COUNT(SELECT * FROM Raw(seen) B WHERE B.site = A.site AND B.tag = A.tag AND B.t > A.t + 0.5 AND B.t < A.t + 1.2) <= 1`,
		"fix-ups": `constraint all: FORALL seen A WHERE A.t = now() - 1
			CHECK COUNT(SELECT * FROM seen B WHERE B.t = now() AND B.site = A.site AND B.tag = A.tag) >= 2`,
	}
	for name, rule := range rules {
		for seed, settings := range []string{"", "hindsight 2", "start 5", "partition by site hindsight 1 start 3"} {
			t.Run(name+" "+settings, func(t *testing.T) {
				files := readerFiles(uint64(seed))
				rest := fmt.Sprintf("\nperiod 1 %s clean { %s }", settings, rule)
				want := cleanedRows(t, oneReader+rest, files)
				if len(want) < 30 {
					t.Fatalf("only %d tuples", len(want))
				}
				if diff := cmp.Diff(want, cleanedRows(t, twoReaders+rest, files)); diff != "" {
					t.Errorf("(-stream +node):\n%s", diff)
				}
			})
		}
	}
}
