package lineage

import (
	"context"
	"slices"
	"sync"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/provenance/store"
	"github.com/surmise-spe/surmise/runtime"
)

// The cache holds replays up to a total weight of about 200 MB, and always the
// last two. A tuple weighs 1.
const (
	cacheWeight  = 4 << 20
	linkWeight   = 4
	periodWeight = 64
)

// A replay is a period that has been run again.
type replay struct {
	*runtime.Period
	// since is the period from which tracing had been on. A time window keeps no
	// Refs of earlier ones.
	since int64
	// differences says how the period departs from the store.
	differences []Difference
	// causes and effects find the links that have one of the period's tuples among
	// their outputs, and among their inputs.
	causes, effects func() *linkIndex
}

func (r *replay) weight() int {
	weight := periodWeight
	for _, b := range r.Batches {
		weight += b.Len
	}
	if r.Trace != nil {
		weight += linkWeight * len(r.Trace.Links)
	}
	return weight
}

// A replayer runs periods again and keeps the latest.
type replayer struct {
	graph  *runtime.Graph
	cursor *store.Cursor
	// If tracing, the cursor has traced every period from since to before next.
	tracing     bool
	since, next int64

	cache  map[int64]*replay
	order  []*replay
	weight int
}

func (r *replayer) plain(ctx context.Context, period int64) (*replay, error) {
	if cached := r.cache[period]; cached != nil {
		return cached, nil
	}
	r.tracing = false
	p, err := r.cursor.Replay(ctx, period)
	if err != nil {
		return nil, err
	}
	return r.keep(p)
}

func (r *replayer) traced(ctx context.Context, period, since int64) (*replay, error) {
	if cached := r.cache[period]; cached != nil && cached.Trace != nil && cached.since <= since {
		return cached, nil
	}
	if _, err := r.cursor.Summary(period); err != nil {
		return nil, err
	}
	onTheWay := r.tracing && r.since <= since && since <= r.next && r.next <= period
	r.tracing = false
	if !onTheWay {
		if err := r.cursor.Seek(ctx, since); err != nil {
			return nil, err
		}
		r.since = since
	}
	for {
		p, err := r.cursor.Step(ctx, &runtime.Trace{})
		if err != nil {
			return nil, err
		}
		if kept, err := r.keep(p); err != nil || p.Number >= period {
			r.tracing, r.next = true, p.Number+1
			return kept, err
		}
	}
}

func (r *replayer) keep(p *runtime.Period) (*replay, error) {
	differences, err := compare(r.cursor, r.graph, p)
	if err != nil {
		return nil, err
	}
	kept := &replay{Period: p, since: r.since, differences: differences}
	kept.causes = sync.OnceValue(func() *linkIndex { return newLinkIndex(p, func(l runtime.Link) []runtime.Ref { return l.Outputs }) })
	kept.effects = sync.OnceValue(func() *linkIndex { return newLinkIndex(p, func(l runtime.Link) []runtime.Ref { return l.Inputs }) })
	r.cache[p.Number], r.order, r.weight = kept, append(r.order, kept), r.weight+kept.weight()
	for r.weight > cacheWeight && len(r.order) > 2 {
		oldest := r.order[0]
		r.order[0], r.order, r.weight = nil, r.order[1:], r.weight-oldest.weight()
		if r.cache[oldest.Number] == oldest {
			delete(r.cache, oldest.Number)
		}
	}
	return kept, nil
}

// A linkIndex finds links by the tuples at one of their ends.
type linkIndex struct {
	// The period's tuples are numbered relation by relation, from these starts.
	starts []int32
	// groups lists, for each tuple, positions in links.
	groups tuple.Groups
	links  []int32
}

func newLinkIndex(p *runtime.Period, end func(runtime.Link) []runtime.Ref) *linkIndex {
	x := &linkIndex{starts: make([]int32, len(p.Batches)+1)}
	for id, b := range p.Batches {
		x.starts[id+1] = x.starts[id] + int32(b.Len)
	}
	var tuples []int32
	for i, link := range p.Trace.Links {
		for _, ref := range end(link) {
			if ref.Period == p.Number && x.holds(ref) {
				tuples, x.links = append(tuples, x.starts[ref.Relation]+ref.Row), append(x.links, int32(i))
			}
		}
	}
	x.groups.Fill(tuples, int(x.starts[len(p.Batches)]))
	return x
}

func (x *linkIndex) holds(ref runtime.Ref) bool {
	return ref.Row >= 0 && ref.Row < x.starts[ref.Relation+1]-x.starts[ref.Relation]
}

// of returns the positions in the trace of a tuple's links.
func (x *linkIndex) of(ref runtime.Ref) []int32 {
	if !x.holds(ref) {
		return nil
	}
	return slices.Compact(tuple.Gather(x.links, x.groups.Of(x.starts[ref.Relation]+ref.Row)))
}
