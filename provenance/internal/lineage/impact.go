package lineage

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/surmise-spe/surmise/provenance/internal/specs"
	"github.com/surmise-spe/surmise/runtime"
)

// Impact returns the tuples that a tuple bore on. The specs bound how long it can
// do so through time windows. Through carried state, row windows or a table there
// is no bound, so the search goes on for at most patience more periods with readings.
func (a *Archive) Impact(ctx context.Context, ref runtime.Ref, patience int) (*Graph, error) {
	b, err := a.newBuilder(ctx, ref)
	if err != nil {
		return nil, err
	}
	b.Forward = true
	m := &impact{
		builder:  b,
		patience: patience,
		reaches:  map[runtime.ID]specs.Reach{},
		start:    math.MaxInt64,
		next:     math.MaxInt64,
		until:    math.MinInt64,
		window:   1,
	}
	for _, e := range a.Epochs[a.At(ref.Period).Number:] {
		if e.Fault == nil {
			m.allowFor(e.View)
		}
	}
	m.seed(ref)
	m.cross(b.Tuples[0])
	for m.err == nil && m.scan() {
	}
	return b.finish()
}

type impact struct {
	*builder
	// reaches and hindsight are the greatest in the epochs from the first tuple's on.
	reaches   map[runtime.ID]specs.Reach
	hindsight int64
	// window is the size of the longest time window, and start the first period
	// with a tuple that was touched. Nothing before either needs tracing.
	window, start int64
	// The periods from next to until are yet to be searched. If open, so are
	// patience more.
	next, until int64
	open        bool
	patience    int
}

func (m *impact) allowFor(view *runtime.Graph) {
	for _, node := range view.Query {
		m.window = max(m.window, specs.Window(node))
	}
	for id, reach := range specs.Everything(view) {
		m.reaches[id] = m.reaches[id].Widen(reach)
	}
	m.hindsight = max(m.hindsight, view.Hindsight)
}

// seed widens the search to all that a tuple can reach.
func (m *impact) seed(ref runtime.Ref) {
	reach := m.reaches[ref.Relation]
	m.goBackTo(ref.Period)
	m.until = max(m.until, ref.Period+reach.Periods)
	m.open = m.open || reach.Open || m.kind(ref) == runtime.Table
}

func (m *impact) goBackTo(period int64) {
	m.start = min(m.start, period)
	m.next = min(m.next, period)
}

// scan searches periods in order. It stops, and returns true, if hindsight or another
// program's step has led back to a period that it has passed.
func (m *impact) scan() bool {
	for summary, err := range m.Archive.Summaries(m.next, m.status.Next) {
		if !m.ok(err) || m.isFull() || summary.Number > m.until && !m.goOn(summary.Number, summary.Rows) {
			return false
		}
		m.next = summary.Number + 1
		r := m.trace(summary.Number, min(m.window, summary.Number-m.start+1))
		if r == nil {
			return false
		}
		m.search(r)
		if m.next <= summary.Number {
			return true
		}
	}
	return false
}

// goOn decides whether to search a period that no time window reaches.
func (m *impact) goOn(period int64, rows []int) bool {
	if !m.open {
		return false
	}
	g := m.Archive.Graph
	if slices.ContainsFunc(g.Relations, func(r runtime.Relation) bool { return r.Kind == runtime.Readings && rows[r.ID] > 0 }) {
		m.patience--
	}
	if m.patience < 0 {
		m.Warn(fmt.Sprintf("the search stopped before %s, and later results may be touched too", g.Clock.Text(period)))
	}
	return m.patience >= 0
}

// search follows the links of one period that start at tuples already touched.
func (m *impact) search(r *replayed) {
	touched := func(ref runtime.Ref) bool { return m.find(ref) != nil }
	var queue, followed []int32
	for position, link := range r.Trace.Links {
		if slices.ContainsFunc(link.Inputs, touched) {
			queue = append(queue, int32(position))
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		link := m.links.at(r.Number, queue[0])
		from := r.Trace.Links[queue[0]]
		if *link != nil {
			continue
		}
		*link = m.addLink(from)
		followed = append(followed, queue[0])
		for _, ref := range from.Outputs {
			t, isNew := m.add(ref)
			t.takeFrom(r.Batches[ref.Relation])
			(*link).addOutput(t)
			if isNew {
				queue = append(queue, r.effects().of(ref)...)
				m.cross(t)
			}
		}
	}
	for _, position := range followed {
		link := m.links.get(r.Number, position)
		for _, ref := range r.Trace.Links[position].Inputs {
			if t := m.find(ref); t != nil {
				link.Inputs = append(link.Inputs, t)
			}
		}
	}
}

// cross follows a tuple as read into the earlier periods that foresaw it, and the
// steps that other programs ran on it.
func (m *impact) cross(t *Tuple) {
	if m.kind(t.Ref) != runtime.Raw {
		return
	}
	if m.hindsight > 0 {
		m.goBackTo(t.Period - m.hindsight)
	}
	inferred, err := m.Archive.bridge.forward(m.ctx, t.Ref)
	m.ok(err)
	for _, from := range inferred {
		link := m.addLink(from)
		link.Inputs = []*Tuple{t}
		for _, ref := range from.Outputs {
			output, isNew := m.add(ref)
			link.addOutput(output)
			if isNew {
				m.seed(ref)
				m.cross(output)
			}
		}
	}
}
