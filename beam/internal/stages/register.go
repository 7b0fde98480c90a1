package stages

// Every partition numbers its blocks of source events from 0, so the combiner
// has to give them numbers of its own. A block keeps its number for as long as
// it can come again, as it may in the next window of a Distinct. A partition's
// numbers only rise, so those that one message brings for the first time form a
// range, and one offset serves for all of it. That holds of the clean stage's
// numbers and of the operators' apart, so each of the two is a series of its own.

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/surmise-spe/surmise/internal/core/snapshot"
	"github.com/surmise-spe/surmise/operators"
	"github.com/surmise-spe/surmise/runtime"
)

// A register numbers the blocks of all partitions.
type register struct {
	nextCleaned, nextQueried uint64
	// spans holds each series' ranges in order. Each begins where the last ends.
	spans map[string][]span
}

type span struct {
	end, offset uint64
	period      int64 // of its message
}

// newRegister shares out the numbers below those of the combiner's own operators.
func newRegister() *register {
	return &register{nextQueried: runtime.QueryBlocks / 2, spans: make(map[string][]span)}
}

// renamer returns the renaming for one message, which must be read before the
// next is. No block comes again after more than memory periods.
func (r *register) renamer(partition string, period, memory int64) func(uint64) uint64 {
	cleaned := r.seriesRenamer("clean "+partition, &r.nextCleaned, period, memory)
	queried := r.seriesRenamer("query "+partition, &r.nextQueried, period, memory)
	return func(block uint64) uint64 {
		if block >= runtime.QueryBlocks {
			return queried(block - runtime.QueryBlocks)
		}
		return cleaned(block)
	}
}

func (r *register) seriesRenamer(series string, next *uint64, period, memory int64) func(uint64) uint64 {
	for len(r.spans[series]) > 1 && period-r.spans[series][0].period > memory {
		r.spans[series] = r.spans[series][1:]
	}
	isOpen := false
	return func(block uint64) uint64 {
		spans := r.spans[series]
		i, _ := slices.BinarySearchFunc(spans, block+1, func(s span, end uint64) int { return cmp.Compare(s.end, end) })
		if i < len(spans) {
			return block + spans[i].offset
		}
		if !isOpen {
			var begin uint64
			if i > 0 {
				begin = spans[i-1].end
			}
			spans = append(spans, span{offset: *next - begin, period: period})
			r.spans[series] = spans
			isOpen = true
		}
		open := &spans[len(spans)-1]
		open.end = block + 1
		*next = block + 1 + open.offset
		return block + open.offset
	}
}

// eventMemory bounds the periods for which some operators can hold an event
// before they pass it on.
func eventMemory(nodes []runtime.Node) (periods int64) {
	const forever = math.MaxInt64 / 2
	for _, node := range nodes {
		plan, ok := node.Plan.(operators.Plan)
		if !ok {
			return forever
		}
		periods = min(periods+plan.EventMemory(), forever)
	}
	return periods
}

func (r *register) snapshot(e *snapshot.Encoder) {
	e.Uint(r.nextCleaned)
	e.Uint(r.nextQueried)
	e.Len(len(r.spans))
	for _, series := range slices.Sorted(maps.Keys(r.spans)) {
		e.Bytes([]byte(series))
		e.Len(len(r.spans[series]))
		for _, s := range r.spans[series] {
			e.Uint(s.end)
			e.Uint(s.offset)
			e.Int(s.period)
		}
	}
}

func (r *register) restore(d *snapshot.Decoder) {
	r.nextCleaned = d.Uint()
	r.nextQueried = d.Uint()
	for range d.Len() {
		series := string(d.Bytes())
		for range d.Len() {
			r.spans[series] = append(r.spans[series], span{d.Uint(), d.Uint(), d.Int()})
		}
	}
}
