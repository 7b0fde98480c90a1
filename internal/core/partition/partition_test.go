package partition_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/surmise-spe/surmise/diagrams"
	"github.com/surmise-spe/surmise/internal/core/partition"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/internal/testkit/chaintest"
	"github.com/surmise-spe/surmise/runtime"
)

// describe returns a tuple without its row, and without the site of an antenna,
// which only a partitioned diagram gives.
func describe(g *runtime.Graph, id runtime.ID, p *runtime.Period, row int) string {
	b, words := p.Batches[id], []string{g.Relations[id].Name}
	for c, column := range b.Schema {
		if v := b.Cols[c][row]; column.Type == tuple.Float && v != tuple.Null {
			words = append(words, fmt.Sprintf("%.9f", v.Float())) // sums round by their order
		} else if column.Name != "site" || !strings.HasPrefix(words[0], "Antennas") {
			words = append(words, b.Text(row, c, time.UTC))
		}
	}
	return fmt.Sprintf("%s %.6f %t", strings.Join(words, " "), b.Events.P(row), b.FixUps != nil && b.FixUps[row])
}

// tuples lists all that some relations hold.
func tuples(g *runtime.Graph, periods []*runtime.Period, relations []runtime.Relation) (all []string) {
	for _, p := range periods {
		for _, r := range relations {
			for row := range p.Batches[r.ID].Len {
				all = append(all, describe(g, r.ID, p, row))
			}
		}
	}
	return all
}

// replay steps the periods again with a trace, each from the last one's snapshot.
func replay(t *testing.T, g *runtime.Graph, periods []*runtime.Period) (again []*runtime.Period) {
	t.Helper()
	var state runtime.State
	for _, p := range periods {
		q := g.NewPeriod(p.Number, p.Phase, tuple.NewDictionary())
		for _, r := range slices.Concat(g.OfKind(runtime.Table), g.OfKind(runtime.Readings)) {
			q.Batches[r.ID] = p.Batches[r.ID].In(q.Dict)
		}
		q.Trace = new(runtime.Trace)
		engine := runtime.NewEngine(g, state)
		if err := engine.Step(t.Context(), q); err != nil {
			t.Fatal(err)
		}
		state = engine.Snapshot()
		again = append(again, q)
	}
	return again
}

// links lists the clean stage's links, with each tuple spelt out.
func links(g *runtime.Graph, periods []*runtime.Period) (all []string) {
	spell := func(refs []runtime.Ref) (spelt []string) {
		for _, ref := range refs {
			spelt = append(spelt, describe(g, ref.Relation, periods[ref.Period-periods[0].Number], int(ref.Row)))
		}
		return spelt
	}
	for _, p := range periods {
		for _, link := range p.Trace.Links {
			if len(link.Outputs) == 0 || g.Relations[link.Outputs[0].Relation].Kind == runtime.Cleaned {
				all = append(all, fmt.Sprint(p.Number, link.Role, link.Rule, spell(link.Outputs), spell(link.Inputs)))
			}
		}
	}
	return all
}

// whole returns a diagram without its "partition by".
func whole(t *testing.T, d *diagrams.Diagram) *diagrams.Diagram {
	t.Helper()
	return chaintest.Compile(t, strings.NewReplacer("partition by site", "", "by bid at", "by bid, site at").Replace(d.Text))
}

func sameInAnyOrder(t *testing.T, what string, want, got []string) {
	t.Helper()
	slices.Sort(want)
	slices.Sort(got)
	if diff := cmp.Diff(want, got); diff != "" || len(got) == 0 {
		t.Errorf("%d %s (-want +got):\n%s", len(got), what, diff)
	}
}

// This is the claim of the proof, for a diagram that learns nothing from its data.
func TestPartitioningChangesNoResult(t *testing.T) {
	d := chaintest.Diagram(t, "cleaned")
	plain := whole(t, d)
	want := chaintest.Run(t, plain, chaintest.Files())
	got := chaintest.Run(t, d, chaintest.Files())
	sameInAnyOrder(t, "tuples", tuples(plain.Graph, want, plain.Graph.Relations), tuples(d.Graph, got, d.Graph.Relations))
	sameInAnyOrder(t, "links", links(plain.Graph, replay(t, plain.Graph, want)), links(d.Graph, replay(t, d.Graph, got)))

	counts := func(periods []*runtime.Period) map[string]int {
		sums := make(map[string]int)
		for _, p := range periods {
			for _, note := range p.Notes {
				sums[fmt.Sprint(p.Number, note.Kind, note.Subject)] += note.Count
			}
		}
		return sums
	}
	if diff := cmp.Diff(counts(want), counts(got)); diff != "" {
		t.Errorf("notes (-want +got):\n%s", diff)
	}
	checkouts, _ := d.Graph.Find("checkouts")
	for _, p := range got {
		if !slices.IsSorted(p.Batches[checkouts.ID].Cols[0]) {
			t.Errorf("the checkouts of period %d are not in order of time", p.Number)
		}
	}
}

func TestEachSiteIsTrackedAsIfAlone(t *testing.T) {
	d := chaintest.Diagram(t, "tracked")
	files := chaintest.Files()
	plain := whole(t, d)
	without := func(site string) []string {
		return slices.DeleteFunc(slices.Clone(files["sightings"]), func(line string) bool { return strings.Contains(line, site) })
	}
	files["sightings"] = without("north") // which would end sooner alone
	var wantTuples, wantLinks []string
	for _, other := range []string{"east", "west"} {
		alone := maps.Clone(files)
		alone["sightings"] = without(other)
		periods := chaintest.Run(t, plain, alone)
		wantTuples = append(wantTuples, tuples(plain.Graph, periods, plain.Graph.OfKind(runtime.Cleaned))...)
		wantLinks = append(wantLinks, links(plain.Graph, replay(t, plain.Graph, periods[:18-periods[0].Number+1]))...)
	}
	got := chaintest.Run(t, d, files)
	sameInAnyOrder(t, "tuples", wantTuples, tuples(d.Graph, got, d.Graph.OfKind(runtime.Cleaned)))
	sameInAnyOrder(t, "links", wantLinks, links(d.Graph, replay(t, d.Graph, got[:18])))
}

func TestSnapshotsChangeNothing(t *testing.T) {
	for _, name := range []string{"cleaned", "tracked"} {
		d := chaintest.Diagram(t, name)
		g := d.Graph
		periods := chaintest.Run(t, d, chaintest.Files())
		if diff := cmp.Diff(tuples(g, periods, g.Relations), tuples(g, replay(t, g, periods), g.Relations)); diff != "" {
			t.Errorf("%s (-straight +resumed):\n%s", name, diff)
		}
	}
}

func TestFailuresNameTheirCause(t *testing.T) {
	g := chaintest.Compile(t, `period 1; partition by site
		stream s(t time, site int, tag int, place int); table doors(a int, b int, site int)
		clean { track s by tag at place paths doors }`).Graph
	step := func(sites int, door tuple.Value) error {
		p := g.NewPeriod(1, runtime.Running, tuple.NewDictionary())
		doors, _ := g.Find("doors")
		p.Batches[doors.ID] = tuple.NewBatch(doors.Schema, p.Dict)
		for site := range tuple.Value(sites) {
			p.Batches[doors.ID].AppendRow(1, max(door, tuple.Null+site%2), site)
		}
		return runtime.NewEngine(g, runtime.State{}).Step(t.Context(), p)
	}
	for want, err := range map[string]error{
		`site="0": track s: row 1 of the paths table has no b`:    step(4, tuple.Null),
		"site has more values than the limit of 10000 partitions": step(partition.Max+1, 2),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
