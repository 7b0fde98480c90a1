package operators

import (
	"github.com/surmise-spe/surmise/runtime"
)

// timers holds items that wait for a period. Many wait for the same one, so only
// the different periods are kept in order.
type timers[T any] struct {
	periods runtime.PeriodHeap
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
		t.periods.Push(period)
	}
	return t.waiting[period]
}

// next returns the first period that anything waits for, or [runtime.Never].
func (t *timers[T]) next() int64 { return t.periods.First() }

// pop removes and returns the items that wait for the next period. They are valid until the next add.
func (t *timers[T]) pop() []T {
	period := t.periods.Pop()
	items := *t.waiting[period]
	delete(t.waiting, period)
	t.latest = nil
	t.spare = items
	return items
}
