package runtime

import "container/heap"

// A PeriodHeap holds periods, with the earliest at hand.
type PeriodHeap []int64

// First returns the earliest period, or [Never].
func (h PeriodHeap) First() int64 {
	if len(h) == 0 {
		return Never
	}
	return h[0]
}

// Push adds a period.
func (h *PeriodHeap) Push(period int64) { heap.Push((*minHeap)(h), period) }

// Pop removes and returns the earliest period.
func (h *PeriodHeap) Pop() int64 {
	first := h.First()
	heap.Pop((*minHeap)(h))
	return first
}

type minHeap []int64

func (h minHeap) Len() int           { return len(h) }
func (h minHeap) Less(i, j int) bool { return h[i] < h[j] }
func (h minHeap) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *minHeap) Push(period any)   { *h = append(*h, period.(int64)) }

func (h *minHeap) Pop() any {
	*h = (*h)[:len(*h)-1]
	return nil
}
