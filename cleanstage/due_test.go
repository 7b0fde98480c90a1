package cleanstage_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/surmise-spe/surmise/runtime"
)

// outcome is all that a period gave.
func outcome(b *rig, p *runtime.Period) (tuples []string, notes []runtime.Note) {
	for _, cleaned := range b.graph.OfKind(runtime.Cleaned) {
		if p.Batches[cleaned.ID].Len > 0 {
			tuples = append(tuples, cleaned.Name, b.show(p, cleaned.Name), b.alternatives(p, cleaned.Name))
		}
	}
	return tuples, p.Notes
}

func TestPeriodsThatAreNotDueChangeNothing(t *testing.T) {
	var passedOver, eventful int
	for seed := range 3 * *seeds {
		g := generate(seed)
		g.gaps = []int{1, 1, 2, 5, 12}
		every := newRig(t, g.text.String())
		sparing := newRig(t, g.text.String())
		step := func(period int64, inputs data) {
			wantTuples, wantNotes := outcome(every, every.step(period, inputs))
			var gotTuples []string
			var gotNotes []runtime.Note
			switch {
			case inputs != nil:
				gotTuples, gotNotes = outcome(sparing, sparing.step(period, inputs))
			case period == sparing.graph.Start || sparing.stage.Due(period, runtime.Running) == period:
				gotTuples, gotNotes = outcome(sparing, sparing.step(period, nil))
				eventful += len(gotNotes)
			default:
				passedOver++
			}
			if !slices.Equal(gotTuples, wantTuples) || !reflect.DeepEqual(gotNotes, wantNotes) {
				t.Fatalf("seed %d, period %d: got %q %v, want %q %v\n%s",
					seed, period, gotTuples, gotNotes, wantTuples, wantNotes, &g.text)
			}
		}
		for range periodsPerSeed {
			inputs := g.nextPeriod()
			step(int64(g.now), inputs)
			for idle := g.now + 1; idle < g.coming[0].period; idle++ {
				step(int64(idle), g.inSightAt(idle))
			}
		}
	}
	if passedOver == 0 || eventful == 0 {
		t.Errorf("%d periods were passed over, and those that were due had %d notes", passedOver, eventful)
	}
}

func TestAConstraintIsDueNoSoonerThanItMustBe(t *testing.T) {
	const heard = `FORALL books B CHECK COUNT(SELECT * FROM seen S WHERE S.bid = B.bid AND S.t >= now() - 1000) >= 1`
	const returned = `FORALL lent L WHERE L.t <= now() - 500
		CHECK COUNT(SELECT * FROM seen S WHERE S.bid = L.bid AND S.t > L.t) >= 1`
	const stays = `FORALL seen S WHERE S.t = now() - 1 CHECK COUNT(SELECT * FROM seen T WHERE T.t < now()) >= 1`
	for _, c := range []struct {
		constraint string
		// stepped lists the periods that run after the readings of period 0, up to the first that is noted.
		stepped []int64
		timeout int64
	}{
		{heard, []int64{1, 1001}, 1000},
		{returned, []int64{1, 500}, 500},
		{strings.Replace(returned, "<=", "<", 1), []int64{1, 501}, 501},
		{stays, []int64{1}, 1},
		{`FORALL seen S WHERE S.t = now() CHECK COUNT(SELECT * FROM lent L WHERE L.t >= now() - 7) >= 1`, nil, 7},
		{`FORALL lent L CHECK COUNT(SELECT * FROM seen S WHERE S.t = now()) <= 0`, nil, 0},
	} {
		b := newRig(t, libraryWith("constraint c: "+c.constraint))
		b.step(0, data{"books": "a", "seen": "0,S1,a", "lent": "0,a"})
		var stepped []int64
		for due := b.stage.Due(1, runtime.Running); due != runtime.Never; due = b.stage.Due(due+1, runtime.Running) {
			stepped = append(stepped, due)
			if len(b.step(due, nil).Notes) > 0 || len(stepped) > 10 {
				break
			}
		}
		wantStory(t, []string{fmt.Sprint(stepped, b.plan().Spec().Timeout)}, fmt.Sprint(c.stepped, c.timeout))
	}
}
