package lineage

import (
	"context"
	"fmt"
	"math"
	"strconv"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/provenance/store"
	"github.com/surmise-spe/surmise/runtime"
)

// rounding is the relative error allowed in a replayed figure. One machine gives
// the same bits again, but another may fuse multiplications with additions.
const rounding = 1e-9

// A Difference is the first way in which a replay departs from the store, in one
// period of one relation.
type Difference struct {
	Relation runtime.ID
	Period   int64
	Detail   string
}

// A Verdict counts what [Archive.Verify] compared.
type Verdict struct {
	Periods, Tuples, Differences int
}

// Verify recomputes the periods in [from, to) in one go, heeding no snapshot
// among them. It compares the stored outputs and every relation's size, and
// reports each difference.
func (a *Archive) Verify(ctx context.Context, from, to int64, report func(Difference)) (Verdict, error) {
	var verdict Verdict
	cursor := a.NewCursor()
	for summary, err := range a.Summaries(from, to) {
		if err == nil && verdict.Periods == 0 {
			err = cursor.Seek(ctx, summary.Number)
		}
		if err != nil {
			return verdict, err
		}
		p, err := cursor.Step(ctx, nil)
		if err != nil {
			return verdict, err
		}
		differences, err := compare(cursor, a.Graph, p)
		if err != nil {
			return verdict, err
		}
		for _, d := range differences {
			report(d)
		}
		verdict.Periods++
		verdict.Differences += len(differences)
		for id, rows := range summary.Rows {
			if a.Maker(runtime.ID(id)) != nil {
				verdict.Tuples += rows
			}
		}
	}
	return verdict, nil
}

// compare checks a replayed period against the store.
func compare(cursor *store.Cursor, g *runtime.Graph, p *runtime.Period) ([]Difference, error) {
	summary, err := cursor.Summary(p.Number)
	if err != nil {
		return nil, err
	}
	var differences []Difference
	for _, r := range g.Relations {
		stored, err := cursor.Stored(p.Number, r.ID)
		if err != nil {
			return nil, err
		}
		replayed, detail := p.Batches[r.ID], ""
		if rows := summary.Rows[r.ID]; rows != replayed.Len {
			detail = fmt.Sprintf("%s had %d tuples at %s, but the replay gives %d", r.Name, rows, g.Clock.Text(p.Number), replayed.Len)
		} else if stored != nil && stored != replayed {
			detail = compareBatches(g, runtime.Ref{Relation: r.ID, Period: p.Number}, stored, replayed)
		}
		if detail != "" {
			differences = append(differences, Difference{Relation: r.ID, Period: p.Number, Detail: detail})
		}
	}
	return differences, nil
}

// compareBatches describes the first cell in which two batches differ, if any.
// They have the same length and the same dictionary.
func compareBatches(g *runtime.Graph, at runtime.Ref, stored, replayed *tuple.Batch) string {
	describe := func(row int, column, was, is string) string {
		at.Row = int32(row)
		return fmt.Sprintf("%s was stored with %s=%s, but the replay gives %s", ID(g, at), column, was, is)
	}
	for row := range stored.Len {
		for c, column := range stored.Schema {
			was, is := stored.Cols[c][row], replayed.Cols[c][row]
			numbers := column.Type == tuple.Float && was != tuple.Null && is != tuple.Null
			if was != is && (!numbers || !near(was.Float(), is.Float())) {
				return describe(row, column.Name, strconv.Quote(stored.Text(row, c, g.Clock.Zone)), strconv.Quote(replayed.Text(row, c, g.Clock.Zone)))
			}
		}
		if was, is := stored.Events.P(row), replayed.Events.P(row); !near(was, is) {
			return describe(row, "p", fmt.Sprint(was), fmt.Sprint(is))
		}
	}
	return ""
}

func near(a, b float64) bool { return math.Abs(a-b) <= rounding*max(math.Abs(a), math.Abs(b)) }
