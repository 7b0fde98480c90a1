package operators

import (
	"slices"

	"github.com/surmise-spe/surmise/internal/core/scalar"
	"github.com/surmise-spe/surmise/internal/core/snapshot"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// Sequence gives each tuple of its last step that follows a tuple of each earlier
// step, at rising times. Its inputs are the steps, in order, and then perhaps one
// of which no tuple may lie strictly between the first step and the last. Null
// matches nothing.
type Sequence struct {
	// Steps is at least 2.
	Steps int
	// By lists, for each input, the columns to match.
	By [][]int
	// Within is the most by which the first step may come before the last.
	Within Span
	// Where may be nil. Its sources are the steps.
	Where     *scalar.Expr
	Arguments []runtime.Parameter

	keying
}

func (s Sequence) last() int { return s.Steps - 1 }

// unless returns the number of the input after the steps, whether or not there is one.
func (s Sequence) unless() int { return s.Steps }

// Spec implements [runtime.Plan].
func (s Sequence) Spec() runtime.Spec {
	windows := slices.Repeat([]runtime.Extent{lastPeriods(s.Within.Periods + 1)}, len(s.By))
	return s.linkage.extend(eachPeriod("Sequence", runtime.ManyToMany, s.Arguments, windows...))
}

// Sources implements [Plan].
func (s Sequence) Sources(inputs []runtime.Relation) []Source { return copiedWhole(inputs, s.last()) }

// Partitioning implements [Plan].
func (s Sequence) Partitioning() Partitioning { return byColumns(s.By...) }

// Analyse implements [Plan].
func (s Sequence) Analyse(inputs []Dependence) (Plan, Dependence) {
	s.dependence = together(inputs)
	result := s.dependence.overTime(s.linkage)
	// The solver is asked about the tuples of one period that depend on each other.
	for _, in := range inputs {
		solved := in.uncertain && (s.linkage == nil || !in.own)
		result.estimated = result.estimated || solved && (in.rowsShare || s.conditions().searches)
	}
	return s, result
}

// Linking implements [Plan].
func (s Sequence) Linking() Linking {
	linking := s.linking(func(l *Linkage) Plan {
		s.linkage = l
		return s
	})
	linking.Singly = []int{s.last()}
	if s.conditions().searches {
		linking.With = nil
	}
	return linking
}

// EventMemory implements [Plan].
func (s Sequence) EventMemory() int64 { return s.Within.Periods }

// ReadsP implements [Plan].
func (s Sequence) ReadsP() bool { return readsP(s.Where) }

// Worlds implements [Plan].
func (s Sequence) Worlds() Worlds { return Worlds{Linkage: s.linkage} }

// Start implements [runtime.Plan].
func (s Sequence) Start(env runtime.Env) runtime.Operator {
	s.keys = s.By
	if s.Where != nil {
		return start(env, newComparer(s, env))
	}
	w := &sequencer{plan: s, inputs: env.Inputs[:len(s.By)]}
	w.keyed = newKeyed(w, s.keying, env)
	return start(env, w)
}

// advance adds a moment to a span. The automaton's state is the most steps that have
// been matched, for a match that is further on can do all that the others can. A tuple
// of the next step moves it on by one. A tuple of unless sends it back to the start,
// from which a first step at that same moment may move it on.
func (s Sequence) advance(f *firing, span *moments, m moment) {
	states := s.Steps
	unless := m.tuples.of(s.unless()).some(f.solver, m.hypotheses)
	first := m.tuples.of(0).some(f.solver, m.hypotheses)
	step := newMatrix(m.hypotheses*states, m.hypotheses*states)
	for state := range states {
		var next arrivals
		if state < s.last() {
			next = m.tuples.of(state)
		}
		for h, matched := range next.some(f.solver, m.hypotheses) {
			start := h * states
			from := start + state
			step.add(from, from, matched.not().and(unless[h].not(), f.solver))
			step.add(start, from, first[h].not().and(unless[h], f.solver))
			step.add(start+1, from, first[h].and(unless[h], f.solver))
			if state < s.last() {
				step.add(from+1, from, matched.and(unless[h].not(), f.solver))
			}
		}
	}
	if allAre(unless, sure()) || states == 2 && allAre(first, sure()) {
		span.clear() // the state after this moment does not depend on any before
	}
	span.add(f, m.position, transferOf(step, m.cluster, m.margin))
}

// A moment is the tuples of a group that have one time.
type moment struct {
	position   int64
	tuples     arrivals
	hypotheses int
	cluster    int64
	margin     float64
}

// completes returns the transfer for a tuple of the last step, after the moments
// before it. The match is complete if that reaches the last state.
func (s Sequence) completes(f *firing, span *moments, a arrival, m moment) transfer {
	var exists []weight
	for _, w := range (arrivals{a}).some(f.solver, m.hypotheses) {
		for range s.Steps {
			exists = append(exists, w)
		}
	}
	return span.since(f, a.position-s.Within.Length).then(f, transferOf(diagonal(exists), m.cluster, arrivals{a}.margin(f)))
}

// leads reports whether a moment has a tuple that later ones can depend on.
func (s Sequence) leads(tuples arrivals) bool {
	return slices.ContainsFunc(tuples, func(a arrival) bool { return int(a.input) != s.last() })
}

// role returns how the tuples of an input bear on a result.
func (s Sequence) role(input int) runtime.Role {
	if input == s.unless() {
		return runtime.Absent
	}
	return runtime.Input
}

// progress is how far a group has come in a [Sequence].
type progress struct {
	span     moments    // a pane is a position
	evidence []evidence // by input; nil until it is traced
}

// A sequencer runs a Sequence that has no Where.
type sequencer struct {
	*keyed[progress]
	plan   Sequence
	inputs []runtime.Relation
}

func (w *sequencer) Visit(f *firing, g *group[progress], tuples arrivals) error {
	if slices.Contains(g.key, tuple.Null) {
		return nil
	}
	s := &g.state
	m := moment{hypotheses: w.hypotheses(g), cluster: tuples.cluster(f, w.dependence)}
	for m.position, m.tuples = range tuples.eachMoment() {
		m.margin = m.tuples.margin(f)
		oldest := m.position - w.plan.Within.Length
		s.span.forget(f, oldest)
		for i := range s.evidence {
			s.evidence[i].forget(oldest)
		}
		if !s.span.empty() {
			w.complete(f, g, m)
		}
		// Until there is a first step, the others are of no use.
		if w.plan.leads(m.tuples) && (!s.span.empty() || len(m.tuples.of(0)) > 0) {
			w.plan.advance(f, &s.span, m)
			w.remember(f, s, m)
			g.until = f.Period + w.plan.Within.Periods
		}
	}
	return nil
}

func (w *sequencer) complete(f *firing, g *group[progress], m moment) {
	for _, a := range m.tuples.of(w.plan.last()) {
		match := w.plan.completes(f, &g.state.span, a, m)
		row, ok := w.emit(g, a.values(f), w.event(f, g, match.reaches(w.plan.Steps)), match.margin)
		if !ok || f.Trace == nil {
			continue
		}
		f.link(runtime.Input, []runtime.Ref{a.ref(f)}, row)
		for input, evidence := range g.state.evidence {
			f.link(w.plan.role(input), slices.Clip(evidence.refs), row)
		}
		w.linkThing(f, g, row)
	}
}

func (w *sequencer) remember(f *firing, s *progress, m moment) {
	if f.Trace == nil {
		return
	}
	if s.evidence == nil {
		s.evidence = make([]evidence, len(w.inputs))
	}
	for input := range s.evidence {
		if input != w.plan.last() {
			s.evidence[input].add(f, m.position, m.tuples.of(input))
		}
	}
}

func (w *sequencer) Follow(f *firing, g *group[progress], k kernel) {
	g.state.span.follow(f, w.begin(f.Period), k, w.plan.Steps)
}

func (w *sequencer) Encode(e *snapshot.Encoder, s *progress) {
	s.span.encode(e)
	e.Bool(s.evidence != nil)
	for _, evidence := range s.evidence {
		evidence.encode(e)
	}
}

func (w *sequencer) Decode(d *snapshot.Decoder, s *progress) {
	s.span.decode(d)
	if d.Bool() {
		s.evidence = make([]evidence, len(w.inputs))
	}
	for input := range s.evidence {
		s.evidence[input].decode(d, w.inputs[input].ID)
	}
}
