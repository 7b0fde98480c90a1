package web

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/provenance/internal/lineage"
	"github.com/surmise-spe/surmise/provenance/internal/replay"
	"github.com/surmise-spe/surmise/runtime"
)

// A tupleAnswer has its values as text, since JavaScript would round a long integer.
type tupleAnswer struct {
	ID     string    `json:"id"`
	Values []*string `json:"values"`
	P      float64   `json:"p"`
	FixUp  bool      `json:"fix_up,omitempty"`
	Margin float64   `json:"margin,omitempty"`
	// Absent lists the values that are null only because an edit has since added their columns.
	Absent []int `json:"absent,omitempty"`
}

func (s *scene) tuple(t *lineage.Tuple) tupleAnswer {
	a := tupleAnswer{ID: s.graph.TupleID(t.Ref)}
	if t.Batch == nil {
		return a
	}
	a.P = t.P()
	a.FixUp = t.IsFixUp()
	// A lineage has its tuples under the columns of their own epochs, and an answer under the latest.
	latest := s.graph.Relations[t.Relation].Schema
	a.Absent = s.absent(t.Relation, t.Period, latest)
	a.Values = make([]*string, len(latest))
	lacking := replay.Lacking(t.Batch.Schema, latest)
	for c, column := range latest {
		from := max(0, t.Batch.Schema.Index(column.Name)) // only the time is found under another name
		if !slices.Contains(lacking, c) && t.Batch.Cols[from][t.Row] != tuple.Null {
			a.Values[c] = new(t.Batch.Text(int(t.Row), from, s.graph.Clock.Zone))
		}
	}
	if t.Batch.Margins != nil {
		a.Margin = t.Batch.Margins[t.Row]
	}
	return a
}

// A slice is one period of a relation.
type slice struct {
	*tuple.Batch
	relation runtime.ID
	period   int64
}

// slice gives the tuples under the columns that the relation r has.
func (s *scene) slice(ctx context.Context, q *query, r runtime.Relation, period int64) (slice, error) {
	batch, err := s.archive.CheckedBatch(ctx, r.ID, period, &q.found)
	if err != nil {
		return slice{}, err
	}
	return slice{replay.Conform(batch, r.Schema, s.graph.Clock), r.ID, period}, nil
}

func (b slice) ref(row int32) runtime.Ref {
	return runtime.Ref{Relation: b.relation, Period: b.period, Row: row}
}

func (b slice) tuple(row int32) *lineage.Tuple {
	return &lineage.Tuple{Ref: b.ref(row), Batch: b.Batch}
}

type tuplesAnswer struct {
	moment
	warned
	Total   int           `json:"total"`
	Matches int           `json:"matches"`
	Tuples  []tupleAnswer `json:"tuples"`
	// Unlikely counts those that would match but for their probability.
	Unlikely int `json:"unlikely"`
	// Earlier and Later are the nearest periods with tuples, if this one has none.
	Earlier *moment `json:"earlier,omitempty"`
	Later   *moment `json:"later,omitempty"`
}

func (s *scene) tuples(ctx context.Context, q *query) (a tuplesAnswer, err error) {
	paging := q.paging()
	o, err := s.timeline.now(ctx)
	if err != nil {
		return a, err
	}
	l, err := s.listing(ctx, q, o)
	if err != nil {
		return a, err
	}
	a = tuplesAnswer{moment: *s.moment(l.period), warned: warningsOf(q.found), Total: l.total, Matches: len(l.entries), Unlikely: l.unlikely}
	a.Tuples = each(pageOf(l.entries, paging), func(e entry) tupleAnswer { return s.tuple(e.tuple(e.row)) })
	if l.total > 0 {
		return a, nil
	}
	if a.Earlier, err = s.nearest(o, l.relation.ID, l.period, backwards); err != nil {
		return a, err
	}
	a.Later, err = s.nearest(o, l.relation.ID, l.period, forwards)
	return a, err
}

func (s *scene) nearest(o outline, id runtime.ID, from int64, way direction) (*moment, error) {
	found, err := o.seek(id, from, way, 1)
	if len(found) == 0 {
		return nil, err
	}
	return s.moment(found[0]), nil
}

// output reads the relation of a route that covers many periods. Only outputs are
// stored, and any other would need the whole run to be replayed.
func (s *scene) output(q *query) runtime.Relation {
	r := s.relation(q)
	if !s.isOutput(r.ID) {
		_ = q.blame(fmt.Errorf("%s is not an output of the diagram", r.Name))
	}
	return r
}

// results gives an output's latest tuples up to a period, newest period first. It may begin at any row of that period.
func (s *scene) results(ctx context.Context, q *query) ([]tupleAnswer, error) {
	o, err := s.timeline.now(ctx)
	r := s.output(q)
	upTo := q.period(o.status.Next - 1)
	limit := q.limit()
	first := int(q.number("row", 0, 0, runtime.MaxTuples))
	if err = cmp.Or(err, q.fault); err != nil {
		return nil, err
	}
	periods, err := o.seek(r.ID, upTo, backwards, limit)
	results := []tupleAnswer{}
	for _, period := range periods {
		b, err := s.slice(ctx, q, r, period)
		if err != nil {
			return nil, err
		}
		for i := range min(b.Len, limit-len(results)) {
			results = append(results, s.tuple(b.tuple(int32((first+i)%b.Len))))
		}
		first = 0
		if len(results) == limit {
			break
		}
	}
	return results, err
}
