package operators

import (
	"slices"

	"github.com/surmise-spe/surmise/internal/core/snapshot"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// Sustained gives, in each period, the groups that had a tuple in every one of the
// last few. Null is a value like any other.
type Sustained struct {
	By []int
	// For is how many periods, at least 1.
	For       int64
	Arguments []runtime.Parameter

	keying
}

// Schema returns the time and the By columns.
func (s Sustained) Schema(in tuple.Schema) tuple.Schema { return slices.Concat(in[:1], pick(in, s.By)) }

// Spec implements [runtime.Plan].
func (s Sustained) Spec() runtime.Spec {
	return s.linkage.extend(eachPeriod("Sustained", runtime.ManyToOne, s.Arguments, lastPeriods(s.For)))
}

// Sources implements [Plan].
func (s Sustained) Sources([]runtime.Relation) []Source {
	return append([]Source{derived(0, 0)}, copied(0, s.By...)...)
}

// Partitioning implements [Plan].
func (s Sustained) Partitioning() Partitioning { return byColumns(s.By) }

// Analyse implements [Plan].
func (s Sustained) Analyse(inputs []Dependence) (Plan, Dependence) {
	s.dependence = inputs[0]
	return s, inputs[0].overTime(s.linkage)
}

// Linking implements [Plan].
func (s Sustained) Linking() Linking {
	return s.linking(func(l *Linkage) Plan {
		s.linkage = l
		return s
	})
}

// EventMemory implements [Plan].
func (s Sustained) EventMemory() int64 { return s.For }

// ReadsP implements [Plan].
func (Sustained) ReadsP() bool { return false }

// Worlds implements [Plan].
func (s Sustained) Worlds() Worlds { return Worlds{Linkage: s.linkage} }

// Start implements [runtime.Plan].
func (s Sustained) Start(env runtime.Env) runtime.Operator {
	w := &sustainer{periods: s.For, source: env.Inputs[0].ID}
	s.keys = [][]int{s.By}
	w.keyed = newKeyed(w, s.keying, env)
	return start(env, w)
}

// A streak is a run of periods, up to the last, in which a group may have had a tuple.
type streak struct {
	length   int64
	moments  moments // a pane is a period
	evidence evidence
}

type sustainer struct {
	*keyed[streak]
	periods int64
	source  runtime.ID
}

func (w *sustainer) Visit(f *firing, g *group[streak], tuples arrivals) error {
	s := &g.state
	g.until = f.Period + 1
	s.length++
	first := f.Period - w.periods + 1
	s.moments.require(f, f.Period, tuples.some(f.solver, w.hypotheses(g)), w.periodCluster(), tuples.margin(f))
	s.evidence.add(f, f.Period, tuples)
	s.evidence.forget(first)
	if s.length < w.periods {
		return nil
	}
	span := s.moments.since(f, first)
	row, ok := w.emit(g, append([]tuple.Value{f.Start}, g.key...), w.event(f, g, span.holds()), span.margin)
	if ok && f.Trace != nil {
		f.link(runtime.Input, s.evidence.since(first), row)
		w.linkThing(f, g, row)
	}
	return nil
}

func (w *sustainer) Follow(f *firing, g *group[streak], k kernel) {
	g.state.moments.follow(f, f.Period, k, 1)
}

func (w *sustainer) Encode(e *snapshot.Encoder, s *streak) {
	e.Int(s.length)
	s.moments.encode(e)
	s.evidence.encode(e)
}

func (w *sustainer) Decode(d *snapshot.Decoder, s *streak) {
	s.length = d.Int()
	s.moments.decode(d)
	s.evidence.decode(d, w.source)
}
