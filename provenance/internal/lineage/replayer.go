package lineage

import (
	"context"
	"slices"
	"sync"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/provenance/internal/replay"
	"github.com/surmise-spe/surmise/runtime"
)

// The cache holds replays up to a total weight of about 200 MB, and always the
// last two. A tuple weighs 1.
const (
	cacheWeight  = 4 << 20
	linkWeight   = 4
	periodWeight = 64
)

// maxRemembered is how many differences a replayer keeps.
const maxRemembered = 1000

// A replayed is a period that has been run again.
type replayed struct {
	*runtime.Period
	// since is the period from which tracing had been on. A time window keeps no
	// Refs of earlier ones.
	since int64
	// causes and effects find the links that have one of the period's tuples among
	// their outputs, and among their inputs.
	causes, effects func() *linkIndex
}

func (r *replayed) weight() int {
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
	cursor      *replay.Cursor
	differences []replay.Difference
	// If tracing, the cursor has traced every period from since to before next.
	tracing     bool
	since, next int64

	cache  map[int64]*replayed
	order  []*replayed
	weight int
}

func newReplayer(archive *replay.Archive) *replayer {
	r := &replayer{cache: make(map[int64]*replayed)}
	r.cursor = archive.NewCursor(r.remember)
	return r
}

func (r *replayer) remember(d replay.Difference) {
	switch {
	case slices.Contains(r.differences, d):
	case len(r.differences) < maxRemembered:
		r.differences = append(r.differences, d)
	default: // the last stands for all the rest
		last := &r.differences[maxRemembered-1]
		last.First = min(last.First, d.First)
		last.Last = max(last.Last, d.Last)
	}
}

func (r *replayer) check(ctx context.Context, period int64) (differences []replay.Difference, digested bool, err error) {
	r.tracing = false
	digested, err = r.cursor.Check(ctx, period)
	for _, d := range r.differences {
		if d.First <= period && period <= d.Last {
			differences = append(differences, d)
		}
	}
	return differences, digested, err
}

func (r *replayer) plain(ctx context.Context, period int64) (*replayed, error) {
	if cached := r.cache[period]; cached != nil {
		return cached, nil
	}
	r.tracing = false
	p, err := r.cursor.Replay(ctx, period)
	if err != nil {
		return nil, err
	}
	return r.keep(p), nil
}

func (r *replayer) traced(ctx context.Context, period, since int64) (*replayed, error) {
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
		p, err := r.cursor.Step(ctx, true)
		if err != nil {
			return nil, err
		}
		kept := r.keep(p)
		if p.Number >= period {
			r.tracing = true
			r.next = p.Number + 1
			return kept, nil
		}
	}
}

func (r *replayer) keep(p *runtime.Period) *replayed {
	kept := &replayed{Period: p, since: r.since}
	kept.causes = sync.OnceValue(func() *linkIndex { return newLinkIndex(p, func(l runtime.Link) []runtime.Ref { return l.Outputs }) })
	kept.effects = sync.OnceValue(func() *linkIndex { return newLinkIndex(p, func(l runtime.Link) []runtime.Ref { return l.Inputs }) })
	r.cache[p.Number] = kept
	r.order = append(r.order, kept)
	r.weight += kept.weight()
	for r.weight > cacheWeight && len(r.order) > 2 {
		oldest := r.order[0]
		r.order[0] = nil
		r.order = r.order[1:]
		r.weight -= oldest.weight()
		if r.cache[oldest.Number] == oldest {
			delete(r.cache, oldest.Number)
		}
	}
	return kept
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
				tuples = append(tuples, x.starts[ref.Relation]+ref.Row)
				x.links = append(x.links, int32(i))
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
