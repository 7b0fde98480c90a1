package model1

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/surmise-spe/surmise/cleanstage/internal/prior"
	"github.com/surmise-spe/surmise/internal/core/snapshot"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/internal/lab/simulate"
)

// A chaos is a site with no sense in it: any antenna may read any tag.
type chaos struct {
	*rand.Rand
	tags, antennas int
	density        float64
}

func newChaos(seed uint64) chaos {
	c := chaos{Rand: rand.New(rand.NewPCG(seed, 0))}
	c.tags, c.antennas, c.density = 1+c.IntN(8), 1+c.IntN(1<<c.IntN(7)), c.Float64()*c.Float64()
	return c
}

func (c chaos) config() Config {
	return Config{Signal: signalColumn * c.IntN(2), Move: []float64{0, 0, 0.999, 1e-9}[c.IntN(4)], Forget: c.Int64N(3) * 4, Portal: c.IntN(4) == 0}
}

func (c chaos) pairs() []string {
	var names []string
	for range 2 * c.IntN(20) {
		names = append(names, fmt.Sprint("A", c.IntN(c.antennas)))
	}
	return names
}

func (c chaos) reads() string {
	var text strings.Builder
	for range int(c.density * c.ExpFloat64() * c.ExpFloat64() * float64(c.tags*c.antennas)) {
		fmt.Fprintf(&text, "x%d@A%d:%v ", c.IntN(c.tags), c.IntN(c.antennas), []float64{-60, -70 + c.Float64(), 1e300, math.NaN()}[c.IntN(1+c.tags%4)])
	}
	return text.String()
}

// banSome stands in for constraints.
func banSome(result prior.Result) []float64 {
	solved := slices.Clone(result.Priors)
	for row := 0; row < len(solved); row += 7 {
		solved[row] *= float64(len(solved)%2) / 2
	}
	return solved
}

func describe(result prior.Result) string {
	var text strings.Builder
	for _, b := range []*tuple.Batch{result.Batch, result.Health} {
		for c := range b.Cols {
			for row := range b.Len {
				text.WriteString(b.Text(row, c, nil) + " ")
			}
		}
	}
	return fmt.Sprint(text.String(), result.Priors, result.Groups, result.Sources)
}

func TestAnyReadsGiveProbabilitiesThatSurviveARestart(t *testing.T) {
	for seed := range uint64(80) {
		c := newChaos(seed)
		config, paths := c.config(), c.pairs()
		straight, restarted := newRig(t, config), newRig(t, config)
		for _, r := range []*rig{straight, restarted} {
			r.tables.Paths = r.table(paths...)
			if seed%3 == 0 {
				r.solve = banSome
			}
		}
		for period := range 40 {
			reads := c.reads()
			result := straight.hear(1, reads)
			sums := make([]float64, c.tags)
			for row, p := range result.Priors {
				if sums[result.Groups[row]] += p; !(p > 0 && sums[result.Groups[row]] <= 1+1e-12) {
					t.Fatalf("seed %d, period %d: priors %v in groups %v", seed, period, result.Priors, result.Groups)
				}
			}
			restarted.restart()
			if want, got := describe(result), describe(restarted.hear(1, reads)); got != want {
				t.Fatalf("seed %d, period %d: a restart gives\n%s\nwant\n%s", seed, period, got, want)
			}
		}
	}
}

func TestATruncatedSnapshotIsRefused(t *testing.T) {
	r := newRig(t, Config{})
	r.hear(3, "x@A y@B x@B")
	saved := r.saved()
	for size := range saved {
		d := snapshot.NewDecoder(saved[:size], r.env.Dict)
		if New(r.config, r.env).Restore(d); d.Err() == nil {
			t.Fatalf("%d of %d bytes were accepted", size, len(saved))
		}
	}
}

// dense lays a belief out over every place.
func dense(b *belief) []float64 {
	p := slices.Repeat([]float64{b.share()}, b.places)
	for _, h := range b.at {
		p[h.place] = h.p
	}
	return p
}

// The oracle has a transition matrix, and a factor for every place and antenna.
func TestTheSparseFilterAgreesWithADenseOne(t *testing.T) {
	r := newRig(t, Config{})
	r.tables.Paths = r.table("A", "B", "B", "C", "C", "D", "D", "E")
	for n := range 60 {
		r.hear(1, shelf("A")+shelf("B")+shelf("C")+shelf("D")+fmt.Sprintf("B%d@C C%[1]d@B D%[1]d@E e@E", n%20))
	}
	r.hear(1, shelf("B")+shelf("C")+shelf("D")+"e@E") // A goes dark
	s, b := &r.site, &r.belief
	if len(s.antennas[1].overlaps) == 0 || !s.antennas[0].isDark() {
		t.Fatal("the site has no overlap, or no dark antenna")
	}
	const move = 0.2
	prior := []float64{0.3, 0.4, 0.1, 0.15, 0.05}
	reads := []read{{antenna: 1, weight: 1, strength: 1}, {antenna: 2, weight: 1, strength: 1}}

	want, total := make([]float64, len(prior)), 0.0
	for to := range int32(len(want)) {
		want[to] = prior[to] * (1 - move)
		for from, p := range s.places {
			if int32(from) != to {
				want[to] += prior[from] * move * p.anywhere / float64(len(prior)-1)
			}
			for _, exit := range p.exits {
				if exit.place == to {
					want[to] += prior[from] * move * exit.p
				}
			}
		}
		for i := range s.antennas {
			a := &s.antennas[i]
			rate := s.outside(a, to)
			if a.place == to {
				rate = a.rate
			}
			if rate *= 1 - a.dark; i != 1 && i != 2 {
				rate = 1 - rate
			}
			want[to] *= rate
		}
		total += want[to]
	}

	b.load(nil, 0, len(prior))
	for place, p := range prior {
		b.consider(int32(place)).p = p
	}
	r.predict(&tag{habits: habits{home: none}}, move)
	r.weighReads(reads)
	for place, p := range dense(b) {
		if math.Abs(p/(want[place]/total)-1) > 1e-9 {
			t.Errorf("place %d has %g, want %g", place, p, want[place]/total)
		}
	}
}

func TestTheShortcutsAgreeWithTheFilter(t *testing.T) {
	r := newRig(t, Config{})
	r.play(newLibrary(t, 300, 30, func(s *simulate.LibrarySettings) { s.Outage = 0 }), 100)
	var taken [2]int // by the number of reads
	for _, g := range r.tags {
		was := r.hypotheses[g.first : g.first+g.count]
		for _, reads := range [][]read{nil, {{antenna: g.lastAntenna, weight: 1, strength: 1}}} {
			quick, full, silent := g, g, int64(1-len(reads))
			if !r.shortcut(&quick, was, reads, silent) {
				continue
			}
			taken[len(reads)]++
			r.belief.load(was, g.rest, len(r.site.places))
			r.filter(&full, reads, silent)
			if got, want := r.hypotheses[len(r.hypotheses)-1], r.belief.at[0]; got.place != want.place || math.Abs(got.p-want.p) > 1e-3 {
				t.Errorf("after %d reads the shortcut gives %+v, want %+v", len(reads), got, want)
			}
		}
	}
	if min(taken[0], taken[1]) < 50 {
		t.Errorf("the shortcuts were taken only %v times", taken)
	}
}
