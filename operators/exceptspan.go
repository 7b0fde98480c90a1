package operators

import (
	"slices"

	"github.com/surmise-spe/surmise/internal/core/snapshot"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// ExceptInSpan is [Except] over a span of time. A tuple of the first stream exists
// as far as no tuple of the second matches it, from Before earlier to After later.
//
// With After, the result comes at that deadline, and has it as its time. A deadline
// that is after the end of the input gives nothing.
type ExceptInSpan struct {
	By            [2][]int
	Before, After Span
	Arguments     []runtime.Parameter

	keying
}

func (e ExceptInSpan) waits() bool { return e.After.Length > 0 }

// Schema returns the first input's columns. With After, the tuple's own time follows as "since".
func (e ExceptInSpan) Schema(first tuple.Schema) tuple.Schema {
	if e.waits() {
		return append(slices.Clip(first), tuple.Column{Name: "since", Type: first[0].Type})
	}
	return first
}

// Spec implements [runtime.Plan].
func (e ExceptInSpan) Spec() runtime.Spec {
	reach := lastPeriods(e.EventMemory() + 1)
	spec := eachPeriod("Except", runtime.ManyToMany, e.Arguments, reach, reach)
	spec.Timeout = e.After.Periods
	return e.linkage.extend(spec)
}

// Sources implements [Plan].
func (e ExceptInSpan) Sources(inputs []runtime.Relation) []Source {
	sources := copiedWhole(inputs, 0)
	if e.waits() {
		sources = append(sources, sources[0])
		sources[0] = derived(0, 0)
	}
	return sources
}

// Partitioning implements [Plan].
func (e ExceptInSpan) Partitioning() Partitioning { return byColumns(e.By[:]...) }

// Analyse implements [Plan].
func (e ExceptInSpan) Analyse(inputs []Dependence) (Plan, Dependence) {
	e.dependence = together(inputs)
	result := e.dependence.overTime(e.linkage)
	result.tangled = result.tangled || result.summarised && e.waits()
	return e, result
}

// Linking implements [Plan].
func (e ExceptInSpan) Linking() Linking {
	linking := e.linking(func(l *Linkage) Plan {
		e.linkage = l
		return e
	})
	linking.Singly = []int{0}
	return linking
}

// EventMemory implements [Plan].
func (e ExceptInSpan) EventMemory() int64 { return e.Before.Periods + e.After.Periods }

// ReadsP implements [Plan].
func (ExceptInSpan) ReadsP() bool { return false }

// Worlds implements [Plan].
func (e ExceptInSpan) Worlds() Worlds { return Worlds{Linkage: e.linkage} }

// Start implements [runtime.Plan].
func (e ExceptInSpan) Start(env runtime.Env) runtime.Operator {
	w := &spanExcepter{plan: e, inputs: env.Inputs}
	e.keys = e.By[:]
	w.keyed = newKeyed(w, e.keying, env)
	return start(env, w)
}

// matches is what one key's tuples of the second input say. Both of its spans ask
// whether there was none, and a pane is a position.
type matches struct {
	// before slides with the time of the first input's tuples, and after with their deadlines.
	before, after moments
	waiting       []candidate
	evidence      evidence
}

// A candidate is a tuple of the first input.
type candidate struct {
	values   []tuple.Value
	ref      runtime.Ref
	position int64
	// alone is that it exists, and has no match so far.
	alone transfer
}

type spanExcepter struct {
	*keyed[matches]
	plan   ExceptInSpan
	inputs []runtime.Relation
}

func (w *spanExcepter) Visit(f *firing, g *group[matches], tuples arrivals) error {
	s := &g.state
	if slices.Contains(g.key, tuple.Null) {
		tuples = tuples.of(0)
	}
	cluster := tuples.cluster(f, w.dependence)
	for position, moment := range tuples.eachMoment() {
		w.decideBefore(f, g, position)
		s.before.forget(f, position-w.plan.Before.Length)
		w.addMatches(f, g, moment.of(1), cluster)
		for _, a := range moment.of(0) {
			w.addCandidate(f, g, a, cluster)
		}
	}
	if f.Phase == runtime.Running {
		w.decideBefore(f, g, w.end(f.Period))
	}
	g.until = f.Period + w.plan.Before.Periods
	oldest := w.end(f.Period)
	if len(s.waiting) > 0 {
		oldest = s.waiting[0].position
		g.until = runtime.Never
		w.wakeBy(g, w.periodAt(oldest+w.plan.After.Length))
	}
	s.evidence.forget(oldest - w.plan.Before.Length)
	return nil
}

func (w *spanExcepter) addMatches(f *firing, g *group[matches], found arrivals, cluster int64) {
	if len(found) == 0 {
		return
	}
	s := &g.state
	position := found[0].position
	none := found.none(f.solver, w.hypotheses(g))
	s.before.require(f, position, none, cluster, found.margin(f))
	if len(s.waiting) > 0 {
		s.after.require(f, position, none, cluster, found.margin(f))
	}
	s.evidence.add(f, position, found)
}

func (w *spanExcepter) addCandidate(f *firing, g *group[matches], a arrival, cluster int64) {
	s := &g.state
	exists := transferOf(diagonal(arrivals{a}.some(f.solver, w.hypotheses(g))), cluster, arrivals{a}.margin(f))
	c := candidate{values: a.values(f), ref: a.ref(f), position: a.position}
	c.alone = s.before.since(f, a.position-w.plan.Before.Length).then(f, exists)
	switch {
	case !w.plan.waits():
		w.give(f, g, c)
	case !allAre(c.alone.holds(), weight{}):
		s.waiting = append(s.waiting, c)
	}
}

// decideBefore gives the candidates whose deadlines are before a position.
func (w *spanExcepter) decideBefore(f *firing, g *group[matches], position int64) {
	s := &g.state
	for len(s.waiting) > 0 && s.waiting[0].position+w.plan.After.Length < position {
		c := s.waiting[0]
		s.waiting[0] = candidate{}
		s.waiting = s.waiting[1:]
		c.alone = c.alone.then(f, s.after.since(f, c.position+1))
		c.values = append(c.values, c.values[0])
		c.values[0] = w.timeNow(f, c.position+w.plan.After.Length)
		if f.Phase == runtime.Running {
			w.give(f, g, c)
		}
	}
	if len(s.waiting) == 0 {
		s.after.clear()
	}
}

func (w *spanExcepter) give(f *firing, g *group[matches], c candidate) {
	row, ok := w.emit(g, c.values, w.event(f, g, c.alone.holds()), c.alone.margin)
	if ok && f.Trace != nil {
		f.link(runtime.Input, []runtime.Ref{c.ref}, row)
		f.link(runtime.Absent, g.state.evidence.since(c.position-w.plan.Before.Length), row)
		w.linkThing(f, g, row)
	}
}

func (w *spanExcepter) Follow(f *firing, g *group[matches], k kernel) {
	s := &g.state
	s.before.forget(f, w.begin(f.Period)-w.plan.Before.Length)
	s.before.follow(f, w.begin(f.Period), k, 1)
	if len(s.waiting) > 0 {
		s.after.add(f, w.begin(f.Period), k.transfer(1))
	}
}

func (w *spanExcepter) Encode(e *snapshot.Encoder, s *matches) {
	s.before.encode(e)
	s.after.encode(e)
	s.evidence.encode(e)
	e.Len(len(s.waiting))
	for _, c := range s.waiting {
		encodeValues(e, w.inputs[0].Schema, c.values)
		encodeRef(e, c.ref)
		e.Int(c.position)
		transfers{}.Encode(e, c.alone)
	}
}

func (w *spanExcepter) Decode(d *snapshot.Decoder, s *matches) {
	s.before.decode(d)
	s.after.decode(d)
	s.evidence.decode(d, w.inputs[1].ID)
	for range d.Len() {
		c := candidate{values: decodeValues(d, w.inputs[0].Schema), ref: decodeRef(d, w.inputs[0].ID), position: d.Int()}
		c.alone = transfers{}.Decode(d)
		s.waiting = append(s.waiting, c)
	}
}
