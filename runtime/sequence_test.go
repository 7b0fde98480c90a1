package runtime

import (
	"fmt"
	"strings"
	"testing"

	"github.com/surmise-spe/surmise/internal/core/tuple"
)

type windowPlan struct {
	Merge
	size, every int64
}

func (w windowPlan) Spec() Spec {
	return Spec{Windows: []Extent{{Periods, w.size}}, Trigger: Extent{Periods, w.every}, Ratio: ManyToOne}
}

// sequence describes the periods of a run, with neighbours of one phase joined.
func sequence(start int64, chain []windowPlan, readings ...int64) string {
	g := &Graph{Clock: Clock{Type: tuple.Tick, Length: tuple.TicksPerUnit}, Start: start}
	last := g.Add(Relation{})
	for _, window := range chain {
		next := g.Add(Relation{})
		g.Query, last = append(g.Query, Node{Plan: window, Inputs: []ID{last}, Outputs: []ID{next}}), next
	}
	var periods []*Period
	// Each call has a new sequencer, as if the run had been resumed there.
	var progress Progress
	step := func(next func(*Sequencer) *Period) bool {
		s := NewSequencer(g, progress)
		p := next(s)
		if progress = s.Progress(); p != nil {
			periods = append(periods, p)
		}
		return p != nil
	}
	for _, n := range readings {
		for step(func(s *Sequencer) *Period { return s.Idle(n, nil) }) {
		}
		step(func(s *Sequencer) *Period { return s.Take(n, nil) })
	}
	for step(func(s *Sequencer) *Period { return s.End(nil) }) {
	}
	var text strings.Builder
	for i, p := range periods {
		joins := func(j int) bool {
			return j >= 0 && j < len(periods) && periods[j].Phase == p.Phase && periods[j].Number-p.Number == int64(j-i)
		}
		if !joins(i - 1) {
			fmt.Fprintf(&text, " %s%s %d", strings.Repeat("warn ", len(p.Notes)), [...]string{"run", "history", "drain"}[p.Phase], p.Number)
		} else if !joins(i + 1) {
			fmt.Fprintf(&text, "..%d", p.Number)
		}
	}
	return strings.TrimSpace(text.String())
}

func TestSequence(t *testing.T) {
	sliding := windowPlan{size: 10, every: 5}
	for _, c := range []struct{ got, want string }{
		{sequence(NoStart, nil), ""},
		{sequence(NoStart, nil, -2, 4), "run -2..4"},
		{sequence(5, nil, 1, 3, 7), "history 1 history 3 run 5..7"},
		{sequence(5, nil, 7), "run 7"},
		{sequence(5, []windowPlan{sliding}, 3), "history 3"},
		{sequence(NoStart, nil, 0, 1001), "run 0..1001"},
		{sequence(NoStart, nil, 0, 1002), "run 0..1000 warn run 1002"},
		{sequence(NoStart, []windowPlan{sliding}, 3, 35), "run 3..35 drain 39 drain 44"},
		{sequence(NoStart, []windowPlan{sliding}, 34), "run 34 drain 39"},
		{sequence(NoStart, []windowPlan{sliding, {size: 20, every: 20}}, 35), "run 35 drain 39 drain 44 drain 59"},
		{sequence(NoStart, []windowPlan{{size: 5000, every: 5000}}, 0, 99_999), "run 0..4999 warn run 99999"},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}
