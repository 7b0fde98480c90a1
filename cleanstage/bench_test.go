package cleanstage_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/probops"
	"github.com/surmise-spe/surmise/runtime"
)

// A loop runs the clean stage alone, on batches that have been merged already.
type loop struct {
	*rig
	step   runtime.Step
	inputs []runtime.ID
}

func newLoop(b *testing.B, text string) *loop {
	l := &loop{rig: newRig(b, strings.ReplaceAll(text, ", q prob", ""))}
	node := l.graph.Clean[len(l.graph.Clean)-1]
	l.stage = node.Plan.Start(runtime.Env{Clock: l.graph.Clock, Dict: l.dict})
	l.inputs = node.Inputs
	l.step = runtime.Step{Context: context.Background(), Mint: new(probops.Mint)}
	return l
}

// prepare returns the stage's inputs. The rows must have distinct keys.
func (l *loop) prepare(inputs data) (in []*tuple.Batch) {
	p := l.period(0, inputs)
	for _, id := range l.inputs {
		for _, merge := range l.graph.Clean {
			if merge.Outputs[0] == id {
				id = merge.Inputs[0]
			}
		}
		in = append(in, p.Batches[id])
	}
	return in
}

func (l *loop) run(in []*tuple.Batch) {
	l.step.Period++
	l.step.Start = l.graph.Clock.Start(l.step.Period)
	for _, batch := range in {
		if batch.Len > 0 && batch.Schema[0].Type.IsTime() {
			for row := range batch.Cols[0] {
				batch.Cols[0][row] = l.step.Start
			}
		}
	}
	if _, err := l.stage.Step(&l.step, in); err != nil {
		l.t.Fatal(err)
	}
}

// shelving returns a library in which 7 books in 10 are read, and some of them
// from the next shelf as well.
func shelving(books, shelves int) (inputs data, readings int) {
	random := rand.New(rand.NewPCG(1, 1))
	var seen strings.Builder
	for book := range books {
		for next, chance := range []float64{0.7, 0.14} {
			if random.Float64() < chance {
				fmt.Fprintf(&seen, "0,S%d,b%d ", (book+next)%shelves, book)
				readings++
			}
		}
	}
	shelf := fmt.Sprintf("S%%d,%d", books/shelves*11/10)
	return data{"seen": seen.String(), "books": series("b%d", 0, books-1), "shelves": series(shelf, 0, shelves-1)}, readings
}

func BenchmarkLibrary(b *testing.B) {
	const stays = `constraint stays: FORALL seen S WHERE S.t = now() - 1
		CHECK COUNT(SELECT * FROM seen T WHERE T.bid = S.bid AND T.sid = S.sid AND T.t = now()) >= 1 CONFIDENCE 0.3`
	for _, c := range []struct {
		name, constraints string
		books, shelves    int
	}{
		{"exclusions", onePlace + capacity, 100_000, 1000},
		{"capacity", capacity, 100_000, 1000},
		{"stays", onePlace + stays, 100_000, 1000},
		{"fix-ups", onShelves + onePlace + capacity + somewhere, 2000, 40},
	} {
		b.Run(c.name, func(b *testing.B) {
			l := newLoop(b, libraryWith(c.constraints))
			inputs, readings := shelving(c.books, c.shelves)
			in := l.prepare(inputs)
			l.run(in)
			b.ReportAllocs()
			for b.Loop() {
				l.run(in)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*readings), "ns/reading")
		})
	}
}

// BenchmarkHistory times a period of 100 readings after a short and a long history.
func BenchmarkHistory(b *testing.B) {
	const perPeriod = 1000
	distinct := func(period int) data {
		return data{"lent": series("0,b%d", period*perPeriod, (period+1)*perPeriod-1)}
	}
	repeated := func(int) data { return distinct(0) }
	returned := func(period int) data {
		return data{"lent": distinct(period)["lent"], "seen": series("0,desk,b%d", period*perPeriod+1, (period+1)*perPeriod-1)}
	}
	const wasLent = `constraint c: FORALL seen S WHERE S.t = now()
		CHECK COUNT(SELECT * FROM lent L WHERE L.bid = S.bid AND L.t < S.t) >= 1`
	const stillLent = `constraint c: FORALL lent L
		WHERE NOT EXISTS (SELECT * FROM seen D WHERE D.bid = L.bid AND D.sid = "desk" AND D.t >= L.t)
		CHECK COUNT(SELECT * FROM seen S WHERE S.bid = L.bid AND S.t = now()) <= 0`
	for _, c := range []struct {
		name, constraint string
		past             func(period int) data
	}{
		{"premise", isAbsent, distinct},
		{"premise with long keys", isAbsent, repeated},
		{"counted", wasLent, distinct},
		{"counted with long keys", wasLent, repeated},
		{"not exists", stillLent, distinct},
		{"retired", stillLent, returned},
	} {
		for _, size := range []int{10_000, 1_000_000} {
			b.Run(fmt.Sprint(c.name, "/", size), func(b *testing.B) {
				l := newLoop(b, libraryWith(c.constraint))
				in := l.prepare(data{"seen": series("0,S1,b%d", 1, 100)})
				for period := range size / perPeriod {
					l.run(l.prepare(c.past(period)))
				}
				l.run(in)
				for b.Loop() {
					l.run(in)
				}
			})
		}
	}
}

// BenchmarkHindsight times a period of 100 readings, each of which looks for another
// of its tag. The time should not grow with how far it may look.
func BenchmarkHindsight(b *testing.B) {
	for _, span := range []int{10, 100, 1000, 10_000} {
		b.Run(fmt.Sprint(span), func(b *testing.B) {
			r := newRig(b, fmt.Sprintf(`period 1 hindsight %[1]d
				stream seen(t time, tag int) from "-"
				clean { constraint c: FORALL seen A WHERE A.t = now() CHECK COUNT(
					SELECT * FROM Raw(seen) B WHERE B.tag = A.tag AND abs(B.t - A.t) <= %[1]d AND B.t <> A.t) >= 1 }
				output seen`, span))
			period := 0
			step := func() {
				r.step(int64(period), data{"seen": series(fmt.Sprint(period+span, ",%d"), 1, 100)})
				period++
			}
			for period < 2*span {
				step()
			}
			for b.Loop() {
				step()
			}
		})
	}
}

func BenchmarkEmptyPeriod(b *testing.B) {
	l := newLoop(b, river("", passed+"ELSE INSERT"))
	l.run(l.prepare(data{"parents": "up,low", "seen": series("0,f%d,up", 1, 1000)}))
	in := l.prepare(nil)
	b.ReportAllocs()
	for b.Loop() {
		l.run(in)
	}
}
