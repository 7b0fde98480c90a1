package replay

import (
	"context"
	"fmt"
	"math"
	"strconv"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/provenance/internal/store"
	"github.com/surmise-spe/surmise/runtime"
)

const (
	// rounding is the relative error allowed in a replayed figure. One machine gives
	// the same bits again, but another may fuse multiplications with additions.
	rounding = 1e-9
	// maxChecked is how many bundles a cursor remembers having checked.
	maxChecked = 1 << 16
)

// A Difference is the first way in which a replay departs from the store, in one
// relation, somewhere in the periods from First to Last.
type Difference struct {
	Relation    runtime.ID
	First, Last int64
	Detail      string
}

// NoDigests tells a person what cannot be verified in the periods that format 1 wrote.
const NoDigests = "these periods were stored before stores had digests, so only their outputs and numbers of tuples could be checked"

// IsUndigested reports whether NoDigests holds for some of a relation's periods in [from, to).
func (a *Archive) IsUndigested(id runtime.ID, from, to int64) bool {
	for summary, err := range a.Summaries(from, to) {
		e := a.At(summary.Number)
		if err != nil || e.Format != 1 || e.Maker(id) == nil {
			return false
		}
		cursor := a.Store.NewCursor()
		return cursor.Find(summary.Number) == nil && !cursor.Bundle.Keeps(e.own[id])
	}
	return false
}

// A Verdict counts what [Archive.Verify] compared.
type Verdict struct {
	Periods, Tuples, Differences int
	// Undigested counts the periods for which NoDigests holds.
	Undigested int
}

// Verify recomputes the periods in [from, to) in one go, heeding no snapshot
// within an epoch, and reports each difference.
func (a *Archive) Verify(ctx context.Context, from, to int64, report func(Difference)) (Verdict, error) {
	var verdict Verdict
	cursor := a.NewCursor(func(d Difference) {
		if d.Last >= from && d.First < to {
			verdict.Differences++
			report(d)
		}
	})
	for summary, err := range a.Summaries(from, to) {
		if err == nil && verdict.Periods == 0 {
			err = cursor.Seek(ctx, summary.Number)
		}
		if err == nil {
			_, err = cursor.Step(ctx, false)
		}
		if err != nil {
			return verdict, err
		}
		e := a.At(summary.Number)
		verdict.Periods++
		if e.Format == 1 {
			verdict.Undigested++
		}
		for id, rows := range summary.Rows {
			if e.Maker(runtime.ID(id)) != nil {
				verdict.Tuples += rows
			}
		}
	}
	err := cursor.Finish(ctx)
	return verdict, err
}

// A checker compares each replayed period with the store. Replays begin where
// bundles do, so it sees a bundle's periods from the first.
type checker struct {
	report func(Difference)
	// bundle is the one whose digests are being computed, or nil.
	bundle   *store.Bundle
	digester store.Digester
	// differing has the relations in which it has found a difference already.
	differing map[runtime.ID]bool
	// checked has the Next of each bundle that has been replayed to its end.
	checked map[int64]bool
}

func (c *checker) isPending() bool {
	return c.bundle != nil && c.bundle.Digests != nil && !c.checked[c.bundle.Next()]
}

func (c *checker) check(e *Epoch, stored *store.Cursor, p *runtime.Period) error {
	if c.report == nil {
		return nil
	}
	bundle := stored.Bundle
	if p.Number == bundle.Periods[0].Number {
		c.bundle = bundle
		c.digester.Reset(e.Graph)
		c.differing = map[runtime.ID]bool{}
	}
	for _, r := range e.Graph.Relations {
		detail, err := compare(e.Graph, stored, r, p)
		if err != nil {
			return err
		}
		if detail != "" {
			c.differing[r.ID] = true
			c.report(Difference{Relation: e.listed[r.ID], First: p.Number, Last: p.Number, Detail: detail})
		}
	}
	if !c.isPending() {
		return nil
	}
	c.digester.Add(e.Graph, p, bundle.Keeps)
	if p.Number == bundle.Next()-1 {
		c.compareDigests(e)
	}
	return nil
}

func (c *checker) compareDigests(e *Epoch) {
	first := c.bundle.Periods[0].Number
	last := c.bundle.Next() - 1
	when := "at " + e.Graph.Clock.Text(first)
	if last > first {
		when = fmt.Sprintf("from %s to %s", e.Graph.Clock.Text(first), e.Graph.Clock.Text(last))
	}
	for _, r := range e.Graph.Relations {
		if !c.differing[r.ID] && !c.digester.Digests[r.ID].Matches(c.bundle.Digests[r.ID]) {
			detail := fmt.Sprintf("%s had other tuples %s than the replay gives", r.Name, when)
			c.report(Difference{Relation: e.listed[r.ID], First: first, Last: last, Detail: detail})
		}
	}
	if len(c.checked) == maxChecked {
		clear(c.checked)
	}
	c.checked[c.bundle.Next()] = true
}

// compare describes how a relation's size, or its tuples if they are stored, differ from a replay's.
func compare(g *runtime.Graph, stored *store.Cursor, r runtime.Relation, p *runtime.Period) (string, error) {
	replayed := p.Batches[r.ID]
	if rows := stored.Summary().Rows[r.ID]; rows != replayed.Len {
		return fmt.Sprintf("%s had %d tuples at %s, but the replay gives %d", r.Name, rows, g.Clock.Text(p.Number), replayed.Len), nil
	}
	if g.IsInput(r.ID) {
		return "", nil
	}
	batch, err := stored.Batch(r.ID)
	if batch == nil {
		return "", err
	}
	return compareBatches(g, runtime.Ref{Relation: r.ID, Period: p.Number}, batch, replayed), nil
}

// compareBatches describes the first cell in which two batches differ, if any.
// They have the same length and the same dictionary.
func compareBatches(g *runtime.Graph, at runtime.Ref, stored, replayed *tuple.Batch) string {
	describe := func(row int, column, was, is string) string {
		at.Row = int32(row)
		return fmt.Sprintf("%s was stored with %s=%s, but the replay gives %s", g.TupleID(at), column, was, is)
	}
	quoted := func(b *tuple.Batch, row, col int) string { return strconv.Quote(b.Text(row, col, g.Clock.Zone)) }
	for row := range stored.Len {
		for c, column := range stored.Schema {
			if !agree(column.Type, stored.Cols[c][row], replayed.Cols[c][row]) {
				return describe(row, column.Name, quoted(stored, row, c), quoted(replayed, row, c))
			}
		}
		if !near(stored.Events.P(row), replayed.Events.P(row)) {
			return describe(row, "p", fmt.Sprint(stored.Events.P(row)), fmt.Sprint(replayed.Events.P(row)))
		}
	}
	return ""
}

func agree(t tuple.Type, a, b tuple.Value) bool {
	return a == b || t == tuple.Float && a != tuple.Null && b != tuple.Null && near(a.Float(), b.Float())
}

func near(a, b float64) bool { return math.Abs(a-b) <= rounding*max(math.Abs(a), math.Abs(b)) }
