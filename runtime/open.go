package runtime

import (
	"slices"

	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// openPeriods holds readings in memory until their periods close.
type openPeriods struct {
	// batches has, for each period, the readings of each stream.
	batches map[int64]map[ID]*tuple.Batch
	numbers PeriodHeap
	// rows counts each stream's readings.
	rows map[ID]int
}

func newOpenPeriods() openPeriods {
	return openPeriods{batches: map[int64]map[ID]*tuple.Batch{}, rows: map[ID]int{}}
}

// first returns the earliest period, or Never.
func (o *openPeriods) first() int64 { return o.numbers.First() }

// open returns a period's readings, and makes the period if it is new.
func (o *openPeriods) open(period int64) map[ID]*tuple.Batch {
	if o.batches[period] == nil {
		o.batches[period] = map[ID]*tuple.Batch{}
		o.numbers.Push(period)
	}
	return o.batches[period]
}

// add copies readings into a period.
func (o *openPeriods) add(period int64, stream ID, readings *tuple.Batch) {
	streams := o.open(period)
	if streams[stream] == nil {
		streams[stream] = tuple.NewBatch(readings.Schema, readings.Dict)
	}
	streams[stream] = streams[stream].In(readings.Dict)
	streams[stream].Append(readings)
	o.rows[stream] += readings.Len
}

// takeFirst removes the earliest period.
func (o *openPeriods) takeFirst() map[ID]*tuple.Batch {
	period := o.numbers.Pop()
	streams := o.batches[period]
	delete(o.batches, period)
	for stream, readings := range streams {
		o.rows[stream] -= readings.Len
	}
	return streams
}

// withdraw removes a stream's readings of the chosen periods, and returns them in order.
func (o *openPeriods) withdraw(stream ID, chosen func(period int64) bool) (withdrawn []*tuple.Batch) {
	slices.Sort(o.numbers) // which leaves a heap
	o.numbers = slices.DeleteFunc(o.numbers, func(period int64) bool {
		streams := o.batches[period]
		if streams[stream] == nil || !chosen(period) {
			return false
		}
		withdrawn = append(withdrawn, streams[stream])
		o.rows[stream] -= streams[stream].Len
		delete(streams, stream)
		if len(streams) > 0 {
			return false
		}
		delete(o.batches, period)
		return true
	})
	return withdrawn
}

// eachPeriod calls visit with each run of adjacent readings that share a period.
func (c Clock) eachPeriod(readings *tuple.Batch, visit func(period int64, part *tuple.Batch)) {
	times := readings.Cols[0][:readings.Len]
	for first := 0; first < len(times); {
		period := c.Period(times[first])
		end := first + 1
		for end < len(times) && (times[end] == times[end-1] || c.Period(times[end]) == period) {
			end++
		}
		part := tuple.NewBatch(readings.Schema, readings.Dict)
		part.Len = end - first
		for col, column := range readings.Cols {
			part.Cols[col] = column[first:end:end]
		}
		visit(period, part)
		first = end
	}
}
