package runtime

import (
	"math"
	"sync/atomic"
)

// A snapshot is due once the work since the last one has earned its bytes. A
// reading earns bytesPerReading, before compression, and a period as much as
// periodReadings do. Snapshots thus add about a byte a reading to a store at most,
// and a replay costs a fixed multiple of loading the state, however long the run.
const (
	bytesPerReading = 2
	periodReadings  = 4
	// cheapState is how many bytes are free when the run is at rest.
	cheapState = 512
	// busyState is the least that a snapshot costs in the middle of a bundle.
	busyState = bytesPerReading * bundleTuples / 2
)

// A snapshotPace decides when snapshots are due.
type snapshotPace struct {
	earned int64
	// size is that of the last snapshot, which another goroutine measures.
	size atomic.Int64
}

// dueAfter counts a period, and reports whether a snapshot should follow it.
func (p *snapshotPace) dueAfter(readings int) bool {
	p.earned += bytesPerReading * int64(periodReadings+readings)
	return p.spend(max(busyState, p.size.Load()))
}

// dueAtRest reports whether one should be taken now that a bundle has ended.
func (p *snapshotPace) dueAtRest() bool { return p.spend(max(1, p.size.Load()-cheapState)) }

func (p *snapshotPace) spend(cost int64) bool {
	if p.earned < cost {
		return false
	}
	p.earned = 0
	// No second one is asked for until the first has been measured.
	p.size.CompareAndSwap(0, math.MaxInt64)
	return true
}

func (p *snapshotPace) measured(size int) { p.size.Store(int64(size)) }
