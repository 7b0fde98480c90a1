package intake

import (
	"sync/atomic"
	"time"

	"github.com/surmise-spe/surmise/runtime"
)

// A parcel holds every relation of its periods until the sinks are done with it,
// so it is cut at about parcelTuples tuples. Small periods share one, to spread
// the cost of a message and of a commit.
const (
	parcelTuples = 1 << 16
	// periodTuples is what an empty period costs, in tuples.
	periodTuples = 32
)

// A packer gathers periods into parcels.
type packer struct {
	send    func(*runtime.Parcel)
	periods []*runtime.Period
	tuples  int
	closed  time.Time
	// Cleaning can make many tuples of few readings. So a period is expected to be
	// as large as the last with readings, or as the last to reach the sinks; and
	// until those are known, parcels start small and double.
	lastReadings int
	lastResult   atomic.Int64
	emitted      int
}

// Observe tells the intake how large the periods turn out to be. It may be called
// from any goroutine.
func (in *Intake) Observe(parcel *runtime.Parcel) {
	largest := 0
	for _, p := range parcel.Periods {
		for id, batch := range p.Batches {
			if in.graph.Relations[id].Kind != runtime.Table {
				largest = max(largest, batch.Len)
			}
		}
	}
	if len(parcel.Periods) > 0 {
		in.packer.lastResult.Store(int64(largest))
		in.strings.settle(parcel.Periods[len(parcel.Periods)-1].Dict)
	}
}

func (in *Intake) emit(p *runtime.Period, readings int) {
	for _, t := range in.tables {
		t.batch = t.batch.In(p.Dict)
		p.Batches[t.input.Relation] = t.batch
	}
	p.Notes = append(p.Notes, in.refusals.take()...)
	k := &in.packer
	if readings > 0 {
		k.lastReadings = readings
	}
	k.periods = append(k.periods, p)
	k.tuples += max(periodTuples, k.lastReadings, int(k.lastResult.Load()))
	if k.emitted++; k.tuples >= parcelTuples || len(k.periods) > k.emitted/4 {
		in.flush()
	}
}

func (in *Intake) flush() {
	k := &in.packer
	parcel := &runtime.Parcel{Periods: k.periods, Progress: in.sequencer.Progress(), Closed: k.closed}
	k.periods, k.tuples = nil, 0
	if in.Store != nil {
		parcel.Positions = map[string][]byte{}
		for _, file := range in.files {
			parcel.Positions[file.input.Name] = file.digest.bytes()
		}
		for _, t := range in.tables {
			if len(parcel.Periods) > 0 {
				parcel.Positions[t.input.Name] = t.digest
			}
		}
		if in.Store.SnapshotDue(parcel) {
			parcel.State = new(runtime.State)
		}
	}
	if parcel.State != nil && in.IsLive() {
		// Someone is waiting for these results, so the snapshot follows on its own.
		snapshot := &runtime.Parcel{Progress: parcel.Progress, State: parcel.State}
		parcel.State = nil
		defer k.send(snapshot)
	}
	k.send(parcel)
}
