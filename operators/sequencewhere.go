package operators

import (
	"slices"

	"github.com/surmise-spe/surmise/internal/core/scalar"
	"github.com/surmise-spe/surmise/internal/core/snapshot"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// With a where, which of the earlier tuples count depends on the last one. So a group
// logs its moments, and runs the automaton over the log for each question: each set
// of values that where reads from a last tuple. It keeps a few questions, and brings
// one up to date only when it is asked again.
//
// If where ties two earlier steps to each other, no small automaton can follow it, and
// the log is searched instead.

// maxQuestions is how many a group keeps.
const maxQuestions = 8

// conditions is the where of a Sequence, split by the earliest step that each part reads.
type conditions struct {
	// byStep has nil for a step with none.
	byStep []*scalar.Expr
	// asked lists the last step's columns that are compared with earlier steps.
	asked    []int
	searches bool
}

func (s Sequence) conditions() conditions {
	parts := make([][]*scalar.Expr, s.Steps)
	var c conditions
	for _, part := range s.Where.Conjuncts() {
		earlier := slices.DeleteFunc(part.Sources(), func(step int) bool { return step == s.last() })
		step := s.last()
		if len(earlier) > 0 {
			step = earlier[0]
			c.asked = append(c.asked, part.Columns(s.last())...)
			c.searches = c.searches || len(earlier) > 1 || part.Uses(scalar.Prob) || part.Uses(scalar.Now)
		}
		parts[step] = append(parts[step], part)
	}
	for _, conjuncts := range parts {
		c.byStep = append(c.byStep, scalar.Conjoin(conjuncts...))
	}
	return c
}

// A logbook holds a group's moments in the span.
type logbook struct {
	entries []logEntry
	// first is the number of the first entry, counting those that have gone.
	first int64
	// questions has the one that was asked last at the end.
	questions []*question
}

// A logEntry is a moment, or else a period's links.
type logEntry struct {
	moment
	rows  []loggedRow // one for each of its tuples
	links transfer
}

type loggedRow struct {
	values []tuple.Value
	ref    runtime.Ref
	p      float64
}

type question struct {
	values []tuple.Value
	// next is the number of the first entry that it has not seen.
	next int64
	span moments
}

// A comparer runs a Sequence that has a Where.
type comparer struct {
	*keyed[logbook]
	plan   Sequence
	inputs []runtime.Relation
	conditions
	tests []expression
	// chosen holds a tuple for each step, as the sources of the tests.
	chosen []scalar.Source
}

func newComparer(s Sequence, env runtime.Env) *comparer {
	w := &comparer{plan: s, inputs: env.Inputs, conditions: s.conditions(), tests: make([]expression, s.Steps)}
	for step, condition := range w.byStep {
		if condition != nil {
			w.tests[step] = newExpression(condition)
		}
		w.chosen = append(w.chosen, scalar.Source{Batch: tuple.NewBatch(env.Inputs[step].Schema, env.Dict), P: []float64{1}})
	}
	w.keyed = newKeyed(w, s.keying, env)
	return w
}

// choose takes a tuple for a step, and reports whether it suits those chosen for the
// later steps. Any tuple of unless does.
func (w *comparer) choose(f *firing, step int, row loggedRow) (bool, error) {
	if step == w.plan.unless() {
		return true, nil
	}
	source := w.chosen[step]
	source.Batch.Reset(f.env.Dict)
	source.Batch.AppendRow(row.values...)
	source.P[0] = row.p
	if w.byStep[step] == nil {
		return true, nil
	}
	verdict, err := w.tests[step].Borrow(scalar.Input{Sources: w.chosen, Len: 1, Now: f.Period, Dict: f.env.Dict})
	return err == nil && verdict[0] == tuple.True, err
}

func (w *comparer) Visit(f *firing, g *group[logbook], tuples arrivals) error {
	if slices.Contains(g.key, tuple.Null) {
		return nil
	}
	log := &g.state
	m := moment{hypotheses: w.hypotheses(g), cluster: tuples.cluster(f, w.dependence)}
	for m.position, m.tuples = range tuples.eachMoment() {
		log.forget(m.position - w.plan.Within.Length)
		for _, a := range m.tuples.of(w.plan.last()) {
			if err := w.complete(f, g, a, m); err != nil {
				return err
			}
		}
		if w.plan.leads(m.tuples) {
			w.record(f, log, m)
			g.until = f.Period + w.plan.Within.Periods
		}
	}
	return nil
}

func (w *comparer) record(f *firing, log *logbook, m moment) {
	entry := logEntry{moment: m}
	entry.margin = m.tuples.margin(f)
	entry.tuples = slices.DeleteFunc(slices.Clone(m.tuples), func(a arrival) bool { return int(a.input) == w.plan.last() })
	for _, a := range entry.tuples {
		entry.rows = append(entry.rows, a.logged(f))
	}
	if entry.tuples.of(w.plan.unless()).someUntracked(f.solver).P() == 1 {
		log.forget(m.position)
	}
	log.entries = append(log.entries, entry)
}

func (a arrival) logged(f *firing) loggedRow { return loggedRow{a.values(f), a.ref(f), a.event.P()} }

func (log *logbook) forget(before int64) {
	for len(log.entries) > 0 && log.entries[0].position < before {
		log.entries[0] = logEntry{}
		log.entries = log.entries[1:]
		log.first++
	}
	log.questions = slices.DeleteFunc(log.questions, func(q *question) bool { return q.next <= log.first })
}

// complete gives the result for a tuple of the last step.
func (w *comparer) complete(f *firing, g *group[logbook], a arrival, m moment) error {
	last := a.logged(f)
	suits, err := w.choose(f, w.plan.last(), last)
	if !suits || len(g.state.entries) == 0 {
		return err
	}
	if w.searches {
		return w.search(f, g, a, last)
	}
	q := g.state.question(pick(last.values, w.asked))
	if err := w.catchUp(f, &g.state, q); err != nil {
		return err
	}
	match := w.plan.completes(f, &q.span, a, m)
	row, ok := w.emit(g, last.values, w.event(f, g, match.reaches(w.plan.Steps)), match.margin)
	if !ok || f.Trace == nil {
		return nil
	}
	f.link(runtime.Input, []runtime.Ref{last.ref}, row)
	w.linkThing(f, g, row)
	return w.linkSuitable(f, &g.state, row)
}

func (log *logbook) question(values []tuple.Value) *question {
	q := &question{values: values, next: log.first}
	i := slices.IndexFunc(log.questions, func(q *question) bool { return slices.Equal(q.values, values) })
	if i >= 0 {
		q = log.questions[i]
		log.questions = slices.Delete(log.questions, i, i+1)
	} else if len(log.questions) == maxQuestions {
		log.questions = slices.Delete(log.questions, 0, 1)
	}
	log.questions = append(log.questions, q)
	return q
}

// catchUp runs a question's automaton over the entries that it has not seen.
func (w *comparer) catchUp(f *firing, log *logbook, q *question) error {
	for _, entry := range log.entries[q.next-log.first:] {
		q.next++
		if entry.tuples == nil {
			if !q.span.empty() {
				q.span.add(f, entry.position, entry.links)
			}
			continue
		}
		m := entry.moment
		m.tuples = nil
		err := w.eachSuitable(f, entry, func(a arrival, _ loggedRow) { m.tuples = append(m.tuples, a) })
		if err != nil {
			return err
		}
		if m.tuples != nil {
			w.plan.advance(f, &q.span, m)
		}
	}
	return nil
}

func (w *comparer) eachSuitable(f *firing, entry logEntry, take func(arrival, loggedRow)) error {
	for i, a := range entry.tuples {
		suits, err := w.choose(f, int(a.input), entry.rows[i])
		if err != nil {
			return err
		}
		if suits {
			take(a, entry.rows[i])
		}
	}
	return nil
}

func (w *comparer) linkSuitable(f *firing, log *logbook, row int32) error {
	refs := make([][]runtime.Ref, len(w.plan.By))
	for _, entry := range log.entries {
		err := w.eachSuitable(f, entry, func(a arrival, r loggedRow) { refs[a.input] = append(refs[a.input], r.ref) })
		if err != nil {
			return err
		}
	}
	for input := range refs {
		f.link(w.plan.role(input), refs[input], row)
	}
	return nil
}

func (w *comparer) Follow(f *firing, g *group[logbook], k kernel) {
	log := &g.state
	if len(log.entries) > 0 {
		entry := logEntry{links: k.transfer(w.plan.Steps)}
		entry.position = w.begin(f.Period)
		log.entries = append(log.entries, entry)
	}
}

func (w *comparer) Encode(e *snapshot.Encoder, log *logbook) {
	e.Int(log.first)
	e.Len(len(log.entries))
	for _, entry := range log.entries {
		w.encodeEntry(e, entry)
	}
	e.Len(len(log.questions))
	for _, q := range log.questions {
		encodeValues(e, pick(w.inputs[w.plan.last()].Schema, w.asked), q.values)
		e.Int(q.next)
		q.span.encode(e)
	}
}

func (w *comparer) encodeEntry(e *snapshot.Encoder, entry logEntry) {
	e.Int(entry.position)
	e.Len(len(entry.tuples))
	if entry.tuples == nil {
		transfers{}.Encode(e, entry.links)
		return
	}
	e.Uint(uint64(entry.hypotheses))
	e.Int(entry.cluster - noCluster)
	e.Float(entry.margin)
	for i, a := range entry.tuples {
		e.Uint(uint64(a.input))
		e.Uint(uint64(a.hypothesis))
		e.Event(a.event)
		encodeValues(e, w.inputs[a.input].Schema, entry.rows[i].values)
		encodeRef(e, entry.rows[i].ref)
	}
}

func (w *comparer) Decode(d *snapshot.Decoder, log *logbook) {
	log.first = d.Int()
	for range d.Len() {
		log.entries = append(log.entries, w.decodeEntry(d))
	}
	for range d.Len() {
		q := &question{values: decodeValues(d, pick(w.inputs[w.plan.last()].Schema, w.asked)), next: d.Int()}
		q.span.decode(d)
		log.questions = append(log.questions, q)
	}
}

func (w *comparer) decodeEntry(d *snapshot.Decoder) (entry logEntry) {
	entry.position = d.Int()
	tuples := d.Len()
	if tuples == 0 {
		entry.links = transfers{}.Decode(d)
		return entry
	}
	entry.hypotheses = int(d.Uint())
	entry.cluster = d.Int() + noCluster
	entry.margin = d.Float()
	for range tuples {
		a := arrival{input: int32(d.Uint()), hypothesis: int32(d.Uint()), position: entry.position, event: d.Event()}
		in := w.inputs[a.input]
		entry.tuples = append(entry.tuples, a)
		entry.rows = append(entry.rows, loggedRow{decodeValues(d, in.Schema), decodeRef(d, in.ID), a.event.P()})
	}
	return entry
}
