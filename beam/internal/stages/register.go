package stages

// Every partition numbers its blocks of source events from 0, so the combiner
// has to give them numbers of its own. A block keeps its number for as long as
// it can come again, as it may in the next window of a Distinct. A partition's
// numbers only rise, so those that one message brings for the first time form a
// range, and one offset serves for all of it.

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
	next uint64
	// spans holds each partition's ranges in order. Each begins where the last ends.
	spans map[string][]span
}

type span struct {
	end, offset uint64
	period      int64 // of its message
}

func newRegister() *register { return &register{spans: make(map[string][]span)} }

// renamer returns the renaming for one message, which must be read before the
// next is. No block comes again after more than memory periods.
func (r *register) renamer(partition string, period, memory int64) func(uint64) uint64 {
	spans := r.spans[partition]
	for len(spans) > 1 && period-spans[0].period > memory {
		spans = spans[1:]
	}
	r.spans[partition] = spans
	isOpen := false
	return func(block uint64) uint64 {
		i, _ := slices.BinarySearchFunc(spans, block+1, func(s span, end uint64) int { return cmp.Compare(s.end, end) })
		if i < len(spans) {
			return block + spans[i].offset
		}
		if !isOpen {
			var begin uint64
			if i > 0 {
				begin = spans[i-1].end
			}
			spans, isOpen = append(spans, span{offset: r.next - begin, period: period}), true
			r.spans[partition] = spans
		}
		open := &spans[len(spans)-1]
		open.end, r.next = block+1, block+1+open.offset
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
	e.Uint(r.next)
	e.Len(len(r.spans))
	for _, partition := range slices.Sorted(maps.Keys(r.spans)) {
		e.Bytes([]byte(partition))
		e.Len(len(r.spans[partition]))
		for _, s := range r.spans[partition] {
			e.Uint(s.end)
			e.Uint(s.offset)
			e.Int(s.period)
		}
	}
}

func (r *register) restore(d *snapshot.Decoder) {
	r.next = d.Uint()
	for range d.Len() {
		partition := string(d.Bytes())
		for range d.Len() {
			r.spans[partition] = append(r.spans[partition], span{d.Uint(), d.Uint(), d.Int()})
		}
	}
}
