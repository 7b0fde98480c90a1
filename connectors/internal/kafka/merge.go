package kafka

// Partitions are fetched at different speeds, and each has only some of the times. Read
// one after another, they would seem to leap ahead and fall back. So a record waits
// until every partition with a backlog has got as far, and they go on in order of time.

import (
	"cmp"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/surmise-spe/surmise/connectors/internal/live"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// mostWaiting is how many records and rows a partition may hold before it is paused.
const mostWaiting = 1 << 16

type partition struct {
	// next is the offset after the last record that was fetched.
	next, end int64
	// hollowUntil is an offset before which no more records are to be had.
	hollowUntil int64
	// time is that of the last reading that was fetched, or null.
	time tuple.Value
	// stalled means that it was behind at the last survey, and has given nothing since.
	stalled bool
	waiting []record
	paused  bool
}

// A record has been fetched and decoded.
type record struct {
	offset int64
	// Its readings are the rows from first up to end, of a batch that it shares.
	readings   *tuple.Batch
	first, end int
	rejected   []endpoint.Rejection
	// turn is the earliest time in this record or a later one of its partition. So a
	// partition keeps its order, and a wild time holds up nothing behind it.
	turn tuple.Value
}

func (p *partition) isBehind() bool { return max(p.next, p.hollowUntil) < p.end }

func (p *partition) add(fetched []*kgo.Record, rows *live.Gatherer) {
	arrival := time.Now()
	for _, r := range fetched {
		before := rows.Gathered()
		first := before.Readings.Len
		isTombstone := r.Value == nil
		if !r.Attrs.IsControl() && !isTombstone {
			rows.Add(endpoint.Origin{Topic: r.Topic, Key: r.Key, Arrival: arrival}, r.Value)
		}
		after := rows.Gathered()
		p.waiting = append(p.waiting, record{
			offset: r.Offset, readings: after.Readings, first: first, end: after.Readings.Len, rejected: after.Rejected[len(before.Rejected):],
		})
		p.next = r.Offset + 1
	}
	if all := rows.Take(nil).Readings; all.Len > 0 {
		p.time = all.Cols[0][all.Len-1]
	}
	turn := p.time
	for i, r := range slices.Backward(p.waiting) {
		for _, t := range r.readings.Cols[0][r.first:r.end] {
			turn = min(turn, t)
		}
		p.waiting[i].turn = turn
	}
}

// backlog returns the earliest time of the partitions that have more to fetch, or nil.
func (s *source) backlog() (earliest *tuple.Value) {
	for _, p := range s.partitions {
		if p.isBehind() && (earliest == nil || p.time < *earliest) {
			earliest = new(p.time)
		}
	}
	return earliest
}

// merge takes the records whose turn has come, and moves the saved offsets past them.
func (s *source) merge() endpoint.Delivery {
	backlog := s.backlog()
	var due []record
	for number, p := range s.partitions {
		for len(p.waiting) > 0 && (backlog == nil || p.waiting[0].turn <= *backlog) {
			due = append(due, p.waiting[0])
			s.saved.Offsets[number] = p.waiting[0].offset + 1
			p.waiting[0] = record{} // which frees its batch
			p.waiting = p.waiting[1:]
		}
		s.throttle(number, p)
	}
	slices.SortStableFunc(due, func(a, b record) int { return cmp.Compare(a.turn, b.turn) })
	all := tuple.NewBatch(s.schema, s.receiver.Dictionary())
	delivery := endpoint.Delivery{Readings: all, Backlog: backlog}
	for _, r := range due {
		*r.readings = *r.readings.In(all.Dict)
		for c, column := range r.readings.Cols {
			all.Cols[c] = append(all.Cols[c], column[r.first:r.end]...)
		}
		all.Len += r.end - r.first
		delivery.Rejected = append(delivery.Rejected, r.rejected...)
	}
	return delivery
}

// throttle stops fetching a partition while it is far ahead of the others.
func (s *source) throttle(number int32, p *partition) {
	size := len(p.waiting)
	for _, r := range p.waiting {
		size += r.end - r.first + len(r.rejected)
	}
	isFull := size > mostWaiting
	if isFull == p.paused {
		return
	}
	p.paused = isFull
	which := map[string][]int32{s.saved.Topic: {number}}
	if isFull {
		s.client.PauseFetchPartitions(which)
	} else {
		s.client.ResumeFetchPartitions(which)
	}
}
