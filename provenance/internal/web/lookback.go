package web

import (
	"context"

	"github.com/surmise-spe/surmise/runtime"
)

// A search goes back through a run until it has read this many periods or tuples.
const (
	mostPeriodsSearched = 5000
	mostTuplesSearched  = 2_000_000
	// longestStride is how many periods it reads before it checks again.
	longestStride = 256
)

// lookBack gives visit a relation's periods up to one, in strides that go back in time, though
// each is read forwards, as replays go. It ends when isEnough says so. If it reaches its
// limits before that and before the store's beginning, it returns how far back it got.
func (s *scene) lookBack(
	ctx context.Context, q *query, r runtime.Relation, upTo int64, visit func(slice), isEnough func() bool,
) (reached *moment, _ error) {
	o, err := s.timeline.now(ctx)
	if err != nil {
		return nil, err
	}
	var periodsRead, tuplesRead int
	count := func(b slice) {
		periodsRead++
		tuplesRead += b.Len
		visit(b)
	}
	for stride := 1; !isEnough(); stride = min(2*stride, longestStride) {
		periods, err := o.seek(r.ID, upTo, backwards, stride)
		if err != nil || len(periods) == 0 {
			return nil, err
		}
		if periodsRead >= mostPeriodsSearched || tuplesRead >= mostTuplesSearched {
			return s.moment(upTo + 1), nil
		}
		from := periods[len(periods)-1]
		if err := s.eachSlice(ctx, q, r, from, upTo+1, count); err != nil {
			return nil, err
		}
		upTo = from - 1
	}
	return nil, nil
}

// eachSlice gives visit the periods in [from, to) in which a relation has tuples.
func (s *scene) eachSlice(ctx context.Context, q *query, r runtime.Relation, from, to int64, visit func(slice)) error {
	q.found.Undigested = q.found.Undigested || s.archive.IsUndigested(r.ID, from, to)
	for one, err := range s.archive.Slices(ctx, r, from, to, q.found.Report) {
		if err != nil {
			return err
		}
		visit(slice{one.Batch, r.ID, one.Period})
	}
	return nil
}

// readingsOf returns what is behind a cleaned stream: its readings, or the node that was cleaned.
func readingsOf(g *runtime.Graph, r runtime.Relation) runtime.Relation {
	if readings, ok := g.Find("Readings(" + r.Name + ")"); ok {
		return readings
	}
	return rawOf(g, r)
}
