package operators

import (
	"container/heap"

	"github.com/surmise-spe/surmise/runtime"
)

// timers holds items that wait for a period. Many wait for the same one, so only
// the different periods are kept in order.
type timers[T any] struct {
	periods periodHeap
	waiting map[int64]*[]T
	// latest is the list that was last added to, which the next item usually joins.
	latest       *[]T
	latestPeriod int64
	// spare is the memory of the list that was last popped.
	spare []T
}

func (t *timers[T]) add(period int64, item T) {
	if t.latest == nil || t.latestPeriod != period {
		t.latest = t.list(period)
		t.latestPeriod = period
	}
	*t.latest = append(*t.latest, item)
}

func (t *timers[T]) list(period int64) *[]T {
	if t.waiting == nil {
		t.waiting = make(map[int64]*[]T)
	}
	if t.waiting[period] == nil {
		t.waiting[period] = new(t.spare[:0])
		t.spare = nil
		heap.Push(&t.periods, period)
	}
	return t.waiting[period]
}

// next returns the first period that anything waits for, or [runtime.Never].
func (t *timers[T]) next() int64 {
	if len(t.periods) == 0 {
		return runtime.Never
	}
	return t.periods[0]
}

// pop removes and returns the items that wait for the next period. They are valid until the next add.
func (t *timers[T]) pop() []T {
	period := t.next()
	items := *t.waiting[period]
	heap.Pop(&t.periods)
	delete(t.waiting, period)
	t.latest = nil
	t.spare = items
	return items
}

type periodHeap []int64

func (h periodHeap) Len() int           { return len(h) }
func (h periodHeap) Less(i, j int) bool { return h[i] < h[j] }
func (h periodHeap) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *periodHeap) Push(period any)   { *h = append(*h, period.(int64)) }

func (h *periodHeap) Pop() any {
	*h = (*h)[:len(*h)-1]
	return nil
}
