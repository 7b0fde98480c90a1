package lineage

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/surmise-spe/surmise/internal/store"
	"github.com/surmise-spe/surmise/internal/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// A Graph is the lineage of one tuple, backwards or forwards. Links may form
// cycles, since rivals bear on each other.
type Graph struct {
	Archive *Archive
	// Forward tells an answer of [Archive.Impact] from one of [Archive.Why].
	Forward bool
	// Tuples begins with the tuple that was asked about.
	Tuples []*Tuple
	Links  []*Link
	// Notes are those of the first tuple's period.
	Notes []runtime.Note
	// Differences is empty if the replay reproduced the store.
	Differences []Difference
	// Gaps says where and why the graph may be incomplete.
	Gaps []string
}

// A Tuple is a vertex of a [Graph].
type Tuple struct {
	// Ref names a table's row by the first stored period of the table's version.
	runtime.Ref
	// Batch holds the tuple at Row. It is nil if the tuple cannot be had, and the
	// graph's Gaps or Differences then say why.
	Batch *tuple.Batch
	// Causes are the graph's links that have the tuple among their outputs.
	Causes []*Link
	// Earlier marks a tuple that bore on the result through carried state, and
	// whose own causes were not followed.
	Earlier bool
}

// P returns the tuple's probability.
func (t *Tuple) P() float64 {
	if t.Batch == nil {
		return 1
	}
	return t.Batch.Events.P(int(t.Row))
}

// IsFixUp reports whether cleaning added the tuple, which was never read.
func (t *Tuple) IsFixUp() bool {
	return t.Batch != nil && t.Batch.FixUps != nil && t.Batch.FixUps[t.Row]
}

// A Link is a [runtime.Link] among the tuples of a graph. In an impact it may have
// no outputs, and then says why its input came to nothing.
type Link struct {
	Role            runtime.Role
	Rule, Detail    string
	Inputs, Outputs []*Tuple
}

// A builder holds what Why and Impact share.
type builder struct {
	*Graph
	ctx    context.Context
	status store.Status
	tuples map[runtime.Ref]*Tuple
	links  map[linkKey]*Link
	// versions gives, for a table in a period, the period that names its rows.
	versions map[runtime.Ref]int64
	// err is the first fault. Work goes on harmlessly until it is checked.
	err error
}

// A linkKey names a link by its period and its position in the trace.
type linkKey struct {
	period   int64
	position int32
}

// newBuilder starts a graph at a tuple, which must exist.
func (a *Archive) newBuilder(ctx context.Context, root runtime.Ref) (*builder, error) {
	status, err := a.Status()
	if err != nil {
		return nil, err
	}
	summary, err := a.Summary(root.Period)
	if err != nil {
		return nil, err
	}
	if rows := summary.Rows[root.Relation]; int(root.Row) >= rows {
		return nil, fmt.Errorf("there is no tuple %s: the number of tuples that %s has at %s is %d, and rows count from 0",
			ID(a.Graph, root), a.Graph.Relations[root.Relation].Name, a.Graph.Clock.Text(root.Period), rows)
	}
	b := &builder{
		Graph: &Graph{Archive: a, Notes: summary.Notes}, ctx: ctx, status: status,
		tuples: make(map[runtime.Ref]*Tuple), links: make(map[linkKey]*Link), versions: make(map[runtime.Ref]int64),
	}
	b.add(root)
	return b, b.err
}

// ok records a fault, or a gap if it is that a period has expired.
func (b *builder) ok(err error) bool {
	if errors.Is(err, store.ErrExpired) {
		b.expired()
	} else if b.err == nil {
		b.err = err
	}
	return err == nil
}

func (b *builder) expired() {
	b.gap(fmt.Sprintf("part of the lineage lay before %s, and retention has removed it", b.Archive.Graph.Clock.Text(b.status.First)))
}

func (b *builder) gap(text string) {
	if !slices.Contains(b.Gaps, text) {
		b.Gaps = append(b.Gaps, text)
	}
}

func (b *builder) kind(ref runtime.Ref) runtime.Kind {
	return b.Archive.Graph.Relations[ref.Relation].Kind
}

// canonical gives a table's row one name, in however many periods it was looked up.
func (b *builder) canonical(ref runtime.Ref) runtime.Ref {
	if b.kind(ref) != runtime.Table {
		return ref
	}
	key := runtime.Ref{Relation: ref.Relation, Period: ref.Period}
	since, known := b.versions[key]
	if !known {
		since = ref.Period
		if table, err := b.Archive.table(ref.Relation, ref.Period); b.ok(err) {
			since = max(table.Since, b.status.First)
		}
		b.versions[key] = since
	}
	ref.Period = since
	return ref
}

// add returns the graph's tuple for a Ref, and whether it is new.
func (b *builder) add(ref runtime.Ref) (*Tuple, bool) {
	ref = b.canonical(ref)
	if t := b.tuples[ref]; t != nil {
		return t, false
	}
	t := &Tuple{Ref: ref}
	b.tuples[ref], b.Tuples = t, append(b.Tuples, t)
	return t, true
}

func (b *builder) addLink(from runtime.Link) *Link {
	link := &Link{Role: from.Role, Rule: from.Rule, Detail: from.Detail}
	b.Links = append(b.Links, link)
	return link
}

func (l *Link) addOutput(t *Tuple) {
	l.Outputs, t.Causes = append(l.Outputs, t), append(t.Causes, l)
}

// trace replays a period for the links of windows of up to the given size, and
// notes how it differs from the store. It returns nil after a fault.
func (b *builder) trace(period, window int64) *replay {
	r, err := b.Archive.trace(b.ctx, period, max(period-window+1, b.status.First))
	if !b.ok(err) {
		return nil
	}
	for _, d := range r.differences {
		if len(b.Differences) < maxDifferences && !slices.Contains(b.Differences, d) {
			b.Differences = append(b.Differences, d)
		}
	}
	return r
}

// maxDifferences is how many a graph lists. [Archive.Verify] finds them all.
const maxDifferences = 10

func (t *Tuple) takeFrom(batch *tuple.Batch) {
	if t.Batch == nil && int(t.Row) < batch.Len {
		t.Batch = batch
	}
}

// load fetches a tuple's values without tracing.
func (b *builder) load(t *Tuple) {
	if t.Batch != nil {
		return
	}
	if batch, err := b.Archive.Batch(b.ctx, t.Relation, t.Period); b.ok(err) {
		t.takeFrom(batch)
	}
}

// finish fetches the values that no trace gave, in the order of time.
func (b *builder) finish() (*Graph, error) {
	lacking := slices.DeleteFunc(slices.Clone(b.Tuples), func(t *Tuple) bool { return t.Batch != nil })
	slices.SortFunc(lacking, byPeriod)
	for _, t := range lacking {
		if b.err == nil {
			b.load(t)
		}
	}
	if b.err != nil {
		return nil, b.err
	}
	return b.Graph, nil
}
