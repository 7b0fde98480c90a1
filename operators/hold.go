package operators

import (
	"slices"

	"github.com/surmise-spe/surmise/internal/core/snapshot"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// Hold passes its tuples on. In a period where a group has none, it gives the
// group's latest again, with that period's start as its time. Null is a value like
// any other.
type Hold struct {
	By []int
	// For is the most periods, after its own, in which a tuple is given again.
	For       int64
	Arguments []runtime.Parameter

	keying
}

// Spec implements [runtime.Plan].
func (h Hold) Spec() runtime.Spec {
	spec := eachPeriod("Hold", runtime.ManyToMany, h.Arguments, lastPeriods(h.For+1))
	spec.Timeout = h.For
	return h.linkage.extend(spec)
}

// Sources implements [Plan].
func (Hold) Sources(inputs []runtime.Relation) []Source {
	return append([]Source{derived(0, 0)}, copiedWhole(inputs, 0)[1:]...)
}

// Partitioning implements [Plan].
func (h Hold) Partitioning() Partitioning {
	p := byColumns(h.By)
	p.Ordered = true
	return p
}

// Analyse implements [Plan].
func (h Hold) Analyse(inputs []Dependence) (Plan, Dependence) {
	h.dependence = inputs[0]
	result := inputs[0].overTime(h.linkage)
	result.tangled = result.summarised
	return h, result
}

// Linking implements [Plan].
func (h Hold) Linking() Linking {
	return h.linking(func(l *Linkage) Plan {
		h.linkage = l
		return h
	})
}

// EventMemory implements [Plan].
func (h Hold) EventMemory() int64 { return h.For }

// ReadsP implements [Plan].
func (Hold) ReadsP() bool { return false }

// Worlds implements [Plan].
func (h Hold) Worlds() Worlds { return Worlds{Linkage: h.linkage} }

// Start implements [runtime.Plan].
func (h Hold) Start(env runtime.Env) runtime.Operator {
	w := &holder{periods: h.For, source: env.Inputs[0]}
	h.keys = [][]int{h.By}
	w.keyed = newKeyed(w, h.keying, env)
	return start(env, w)
}

// holdings are the tuples of a group that may be its latest. A later tuple that is
// certain drops them all, and uncertain ones make them fade.
type holdings struct {
	values []heldValues
	later  evidence // a position is a period
}

// heldValues are tuples that differ only in time, and so make one result.
type heldValues struct {
	values []tuple.Value
	tuples []heldTuple
}

type heldTuple struct {
	ref runtime.Ref
	// latest is that it existed, and that no tuple has since.
	latest transfer
}

type holder struct {
	*keyed[holdings]
	periods int64
	source  runtime.Relation
}

func (w *holder) Visit(f *firing, g *group[holdings], tuples arrivals) error {
	s := &g.state
	s.later.add(f, f.Period, tuples)
	s.later.forget(f.Period - w.periods)
	var nothing transfer
	if len(tuples) > 0 {
		nothing = transferOf(diagonal(tuples.none(f.solver, w.hypotheses(g))), w.periodCluster(), tuples.margin(f))
	}
	for i := range s.values {
		w.repeat(f, g, &s.values[i], nothing)
	}
	s.values = slices.DeleteFunc(s.values, func(held heldValues) bool { return len(held.tuples) == 0 })
	for _, a := range tuples {
		row, ok := w.emit(g, a.values(f), a.event, arrivals{a}.margin(f))
		if ok && f.Trace != nil {
			f.link(runtime.Input, []runtime.Ref{a.ref(f)}, row)
		}
	}
	if len(tuples) > 0 {
		w.hold(f, g, tuples)
		g.until = f.Period + w.periods
	}
	if len(s.values) > 0 && f.Period < g.until {
		w.wakeBy(g, f.Period+1)
	}
	return nil
}

// repeat gives some values again, as far as this period has nothing either.
func (w *holder) repeat(f *firing, g *group[holdings], held *heldValues, nothing transfer) {
	total := make([]weight, w.hypotheses(g))
	margin := 0.0
	kept := held.tuples[:0]
	for _, t := range held.tuples {
		t.latest = t.latest.then(f, nothing)
		weights := t.latest.holds()
		if f.Period-t.ref.Period > w.periods || allFaint(weights) {
			continue
		}
		for h, chance := range weights {
			total[h] = total[h].or(chance)
		}
		margin = max(margin, t.latest.margin)
		kept = append(kept, t)
	}
	held.tuples = kept
	if f.Phase != runtime.Running {
		return // the end of the input is no silence
	}
	held.values[0] = f.Start
	row, ok := w.emit(g, held.values, w.event(f, g, total), margin)
	if !ok || f.Trace == nil {
		return
	}
	var refs []runtime.Ref
	for _, t := range kept {
		refs = append(refs, t.ref)
	}
	others := slices.DeleteFunc(slices.Clone(g.state.later.since(refs[0].Period)), func(ref runtime.Ref) bool {
		return slices.Contains(refs, ref) || ref.Period == refs[0].Period && ref.Row < refs[0].Row
	})
	f.link(runtime.Input, refs, row)
	f.link(runtime.Absent, others, row)
	w.linkThing(f, g, row)
}

// hold keeps those of the period's tuples that may be the last.
func (w *holder) hold(f *firing, g *group[holdings], tuples arrivals) {
	var latest []transfer // from the last tuple back
	for i := range slices.Backward(tuples) {
		weights := tuples[i+1:].none(f.solver, w.hypotheses(g))
		if allFaint(weights) {
			break
		}
		for h, exists := range tuples[i:i+1].some(f.solver, len(weights)) {
			weights[h] = exists.and(weights[h], f.solver)
		}
		latest = append(latest, transferOf(diagonal(weights), w.periodCluster(), tuples[i:].margin(f)))
	}
	for back, t := range slices.Backward(latest) {
		a := tuples[len(tuples)-1-back]
		held := g.state.find(a.values(f))
		held.tuples = append(held.tuples, heldTuple{a.ref(f), t})
	}
}

// find returns the entry for some values, which it adds if need be.
func (s *holdings) find(values []tuple.Value) *heldValues {
	for i, held := range s.values {
		if slices.Equal(held.values[1:], values[1:]) {
			return &s.values[i]
		}
	}
	s.values = append(s.values, heldValues{values: values})
	return &s.values[len(s.values)-1]
}

func (w *holder) Follow(f *firing, g *group[holdings], k kernel) {
	links := k.transfer(1)
	for _, held := range g.state.values {
		for i, t := range held.tuples {
			held.tuples[i].latest = t.latest.then(f, links)
		}
	}
}

func (w *holder) Encode(e *snapshot.Encoder, s *holdings) {
	e.Len(len(s.values))
	for _, held := range s.values {
		encodeValues(e, w.source.Schema, held.values)
		e.Len(len(held.tuples))
		for _, t := range held.tuples {
			encodeRef(e, t.ref)
			transfers{}.Encode(e, t.latest)
		}
	}
	s.later.encode(e)
}

func (w *holder) Decode(d *snapshot.Decoder, s *holdings) {
	for range d.Len() {
		held := heldValues{values: decodeValues(d, w.source.Schema)}
		for range d.Len() {
			held.tuples = append(held.tuples, heldTuple{decodeRef(d, w.source.ID), transfers{}.Decode(d)})
		}
		s.values = append(s.values, held)
	}
	s.later.decode(d, w.source.ID)
}
