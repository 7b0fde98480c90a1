package lineage

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/provenance/internal/store"
	"github.com/surmise-spe/surmise/runtime"
)

// A builder holds what Why and Impact share.
type builder struct {
	*Graph
	ctx    context.Context
	status store.Status
	// tuples has a map for each relation, by period and row. links goes by period
	// and position in the trace.
	tuples []sparse[Tuple]
	links  sparse[Link]
	// versions gives, for a table in a period, the period that names its rows.
	versions map[runtime.Ref]int64
	// replayed has the periods from which anything was recomputed.
	replayed map[int64]bool
	// err is the first fault. Work goes on harmlessly until it is checked.
	err error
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
			a.Graph.TupleID(root), a.Graph.Relations[root.Relation].Name, a.Graph.Clock.Text(root.Period), rows)
	}
	b := &builder{
		Graph: &Graph{Archive: a, Notes: summary.Notes}, ctx: ctx, status: status,
		tuples: make([]sparse[Tuple], len(a.Graph.Relations)), versions: make(map[runtime.Ref]int64), replayed: make(map[int64]bool),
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
	b.Warn(fmt.Sprintf("part of the lineage lay before %s, and retention has removed it", b.Archive.Graph.Clock.Text(b.status.First)))
}

func (b *builder) kind(ref runtime.Ref) runtime.Kind { return b.Archive.Kind(ref) }

// canonical gives a table's row one name, in however many periods it was looked up.
func (b *builder) canonical(ref runtime.Ref) runtime.Ref {
	if b.kind(ref) != runtime.Table {
		return ref
	}
	key := runtime.Ref{Relation: ref.Relation, Period: ref.Period}
	since, known := b.versions[key]
	if !known {
		since = ref.Period
		if first, err := b.Archive.tableSince(ref.Relation, ref.Period); b.ok(err) {
			since = max(first, b.status.First)
		}
		b.versions[key] = since
	}
	ref.Period = since
	return ref
}

// add returns the graph's tuple for a Ref, and whether it is new.
func (b *builder) add(ref runtime.Ref) (*Tuple, bool) {
	ref = b.canonical(ref)
	t := b.tuples[ref.Relation].at(ref.Period, ref.Row)
	if *t != nil {
		return *t, false
	}
	*t = &Tuple{Ref: ref}
	b.Tuples = append(b.Tuples, *t)
	return *t, true
}

// isFull reports whether the graph may grow no more, and records that as a gap.
func (b *builder) isFull() bool {
	full := len(b.Tuples) >= b.Archive.maxTuples
	if full {
		b.Warn(
			"the lineage has more than " + humanize.Comma(
				int64(b.Archive.maxTuples),
			) + " tuples, so the rest is left out; ask about one of them to go on",
		)
	}
	return full
}

// find returns the graph's tuple for a Ref, or nil.
func (b *builder) find(ref runtime.Ref) *Tuple {
	ref = b.canonical(ref)
	return b.tuples[ref.Relation].get(ref.Period, ref.Row)
}

func (b *builder) addLink(from runtime.Link) *Link {
	link := &Link{Role: from.Role, Rule: from.Rule, Detail: from.Detail}
	b.Links = append(b.Links, link)
	return link
}

func (l *Link) addOutput(t *Tuple) {
	l.Outputs = append(l.Outputs, t)
	t.Causes = append(t.Causes, l)
}

// trace replays a period for the links of windows of up to the given size.
// It returns nil after a fault.
func (b *builder) trace(period, window int64) *replayed {
	if b.isUnstored(period) {
		return nil
	}
	r, err := b.Archive.trace(b.ctx, period, max(period-window+1, b.status.First))
	if !b.ok(err) {
		return nil
	}
	b.replayed[period] = true
	return r
}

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
	if b.isUnstored(t.Period) {
		return
	}
	if batch, err := b.Archive.batch(b.ctx, t.Relation, t.Period); b.ok(err) {
		t.takeFrom(batch)
		b.replayed[t.Period] = b.replayed[t.Period] || b.Archive.Maker(t.Ref) != nil
	}
}

// isUnstored reports whether a period has been seen only ahead, under hindsight, and records that as a gap.
func (b *builder) isUnstored(period int64) bool {
	if period >= b.status.Next {
		b.Warn(
			"the clean stage looked ahead to readings after " + b.Archive.Graph.Clock.Text(
				b.status.Next-1,
			) + ", whose periods have not run yet",
		)
	}
	return period >= b.status.Next
}

// verify checks every period that was replayed against the store.
func (b *builder) verify() {
	for _, period := range slices.Sorted(maps.Keys(b.replayed)) {
		if b.replayed[period] && b.err == nil {
			b.ok(b.Archive.checkInto(b.ctx, period, &b.Findings))
		}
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
	b.verify()
	if b.err != nil {
		return nil, b.err
	}
	return b.Graph, nil
}
