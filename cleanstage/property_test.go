package cleanstage_test

import (
	"flag"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/surmise-spe/surmise/runtime"
)

var seeds = flag.Uint64("seeds", 150, "the number of random clean blocks to try")

const periodsPerSeed = 7

func TestRandomConstraintsMatchNestedLoops(t *testing.T) {
	var moved, rivals int
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			g := generate(seed)
			b := newRig(t, g.text.String())
			log := b.diagram.Text
			for range periodsPerSeed {
				inputs := g.nextPeriod()
				log += fmt.Sprintln(g.now, inputs)
				p := b.step(int64(g.now), inputs)
				if g.now < g.start {
					continue
				}
				fault := compareWithOracle(b, p, &g.world)
				if fault != "" {
					t.Fatalf("%s\n%s", fault, log)
				}
				moved += len(p.Notes)
			}
			rivals += g.rivals
		})
	}
	if moved == 0 || rivals == 0 {
		t.Errorf("there were %d notes and %d rivals", moved, rivals)
	}
}

// compareWithOracle describes a difference, if there is one. The oracle then takes
// the stage's figures as its history, so that rounding cannot build up.
func compareWithOracle(b *rig, p *runtime.Period, w *world) string {
	hasConflict, err := w.clean()
	if err != nil {
		return err.Error()
	}
	if hasConflict && !slices.ContainsFunc(p.Notes, func(n runtime.Note) bool { return n.Kind == runtime.Conflicts }) {
		return "a conflict was not reported"
	}
	for _, s := range w.streams {
		batch := b.batch(p, s.name)
		got := make(map[string]float64)
		groups := make(map[int][]string)
		for row := range batch.Len {
			got[label(batch, row)] = batch.Events.P(row)
		}
		for _, f := range s.current() {
			// In a conflict, equations that others imply still have a say in the compromise.
			if !hasConflict && math.Abs(got[f.label()]-f.p) > 1e-4 {
				return fmt.Sprintf("%s(%s) should have p = %g, in %s", s.name, f.label(), f.p, b.show(p, s.name))
			}
			f.p = got[f.label()]
			f.isFixed = true
			if f.p > 0 && f.group > 0 {
				groups[f.group] = append(groups[f.group], f.label())
			}
			delete(got, f.label())
		}
		if len(got) > 0 {
			return fmt.Sprintf("%s should not have %v", s.name, got)
		}
		want := showGroups(slices.Collect(maps.Values(groups)))
		if b.alternatives(p, s.name) != want {
			return fmt.Sprintf("%s has the alternatives %q, not %q", s.name, b.alternatives(p, s.name), want)
		}
		s.facts = slices.DeleteFunc(s.facts, func(f *fact) bool { return f.p == 0 })
	}
	return ""
}

func TestResumingAndTracingChangeNothing(t *testing.T) {
	for seed := range *seeds / 2 {
		g := generate(seed)
		plain := newRig(t, g.text.String())
		traced := newRig(t, g.text.String())
		traced.traces = true
		resumed := newRig(t, g.text.String())
		resumed.traces = true
		resumed.resumes = true
		for range 2 * periodsPerSeed {
			inputs := g.nextPeriod()
			p := plain.step(int64(g.now), inputs)
			q := traced.step(int64(g.now), inputs)
			r := resumed.step(int64(g.now), inputs)
			for _, s := range g.streams {
				got := resumed.show(r, s.name)
				want := plain.show(p, s.name)
				if got != want || !reflect.DeepEqual(plain.batch(p, s.name).Events, resumed.batch(r, s.name).Events) {
					t.Fatalf("seed %d, period %d: %s is %s, but resumed %s\n%s", seed, g.now, s.name, want, got, &g.text)
				}
			}
			if !reflect.DeepEqual(p.Notes, r.Notes) || !reflect.DeepEqual(q.Trace, r.Trace) {
				t.Fatalf("seed %d, period %d: the notes or the links differ after resuming\n%s", seed, g.now, &g.text)
			}
			if g.now >= g.start {
				checkEveryTupleIsLinked(t, traced, q)
			}
		}
	}
}

// checkEveryTupleIsLinked wants a link to each cleaned tuple and from each raw one.
func checkEveryTupleIsLinked(t *testing.T, b *rig, p *runtime.Period) {
	t.Helper()
	made := make(map[runtime.Ref]bool)
	used := make(map[runtime.Ref]bool)
	for _, link := range p.Trace.Links {
		for _, ref := range link.Outputs {
			made[ref] = true
		}
		for _, ref := range link.Inputs {
			used[ref] = used[ref] || link.Role == runtime.Input
		}
	}
	for _, cleaned := range b.graph.OfKind(runtime.Cleaned) {
		raw, _ := b.graph.Find("Raw(" + cleaned.Name + ")")
		for id, linked := range map[runtime.ID]map[runtime.Ref]bool{cleaned.ID: made, raw.ID: used} {
			for row := range p.Batches[id].Len {
				if !linked[runtime.Ref{Relation: id, Period: p.Number, Row: int32(row)}] {
					t.Fatalf("row %d of %s has no link\n%s", row, b.graph.Relations[id].Name, b.diagram.Text)
				}
			}
		}
	}
}
