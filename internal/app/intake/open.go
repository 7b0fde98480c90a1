package intake

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/surmise-spe/surmise/diagrams"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/provenance/store"
	"github.com/surmise-spe/surmise/runtime"
)

// maxHeld is the most readings that a live stream may have in open periods.
const maxHeld = runtime.MaxTuples

type listenFunc func(context.Context, endpoint.Source, endpoint.Receiver) error

// A liveStream holds the open periods of a live source.
type liveStream struct {
	input    diagrams.Input
	readings runtime.Relation
	listen   listenFunc
	mark     watermark
	ended    bool

	open    map[int64]*tuple.Batch
	numbers []int64 // of the open periods, in order
	held    int
}

func (in *Intake) addLive(input diagrams.Input, listen listenFunc) {
	s := &liveStream{input: input, readings: in.graph.Relations[input.Relation], listen: listen, open: map[int64]*tuple.Batch{}}
	s.mark = newWatermark(in.graph.Clock, in.Diagram.Lateness, input.Source.Options.Duration("idle", defaultPatience))
	if progress := in.Resumed.Progress; progress.Started {
		s.mark.frontier, s.mark.committed = int64(in.graph.Clock.Start(progress.LastTuple)), true
	}
	in.live, in.supplies = append(in.live, s), append(in.supplies, s)
}

func (s *liveStream) relation() runtime.Relation { return s.readings }

func (s *liveStream) next() (int64, bool) {
	if len(s.numbers) == 0 {
		return 0, false
	}
	return s.numbers[0], true
}

func (s *liveStream) take(period int64, dict *tuple.Dictionary) (*tuple.Batch, error) {
	batch := s.open[period]
	delete(s.open, period)
	s.numbers, s.held = s.numbers[1:], s.held-batch.Len
	return batch.In(dict), nil
}

// hold copies one reading into its period.
func (s *liveStream) hold(period int64, from *tuple.Batch, row int) {
	batch := s.open[period]
	if batch == nil {
		batch = tuple.NewBatch(from.Schema, from.Dict)
		at, _ := slices.BinarySearch(s.numbers, period)
		s.open[period], s.numbers = batch, slices.Insert(s.numbers, at, period)
	} else if batch.Dict != from.Dict {
		batch = batch.In(from.Dict)
		s.open[period] = batch
	}
	for c, column := range from.Cols {
		batch.Cols[c] = append(batch.Cols[c], column[row])
	}
	batch.Len++
	s.held++
}

// admit puts a delivery's readings in their periods, reports those that it cannot
// take, and returns the rest for the store.
func (in *Intake) admit(s *liveStream, delivery endpoint.Delivery, now time.Time) (store.Arrival, error) {
	arrival := store.Arrival{Stream: s.readings.ID, Last: never, Position: delivery.Position}
	s.mark.backlog = delivery.Backlog
	var late []endpoint.Rejection
	rejected := delivery.Rejected
	if delivery.Readings != nil {
		readings, clock := delivery.Readings.In(in.strings.current()), in.graph.Clock
		var admitted []int32
		for row, t := range readings.Cols[0] {
			period := in.arrivalPeriod(now)
			if !in.Diagram.ByArrival {
				period = clock.Period(t)
				s.mark.observe(int64(t), now)
			}
			switch {
			case in.sequencer.Passed(period):
				late = append(late, in.refusal(s, readings, row, "is late: the periods before "+clock.Text(in.sequencer.Progress().Next)+" had closed; see `lateness` and `idle`"))
			case !in.Diagram.ByArrival && s.mark.isWild(int64(t), now):
				rejected = append(rejected, in.refusal(s, readings, row, futureDated))
			case s.held >= maxHeld:
				rejected = append(rejected, in.refusal(s, readings, row, fmt.Sprintf("found the open periods at their limit of %d readings", maxHeld)))
			default:
				s.hold(period, readings, row)
				admitted, arrival.Last = append(admitted, int32(row)), max(arrival.Last, period)
			}
		}
		if in.Resumable {
			arrival.Readings = readings.Gather(admitted)
		}
	}
	return arrival, errors.Join(in.refuse(s.input.Name, runtime.Late, late), in.refuse(s.input.Name, runtime.Rejected, rejected))
}

const futureDated = "is more than an hour in the future"

// arrivalPeriod is the period of what arrives now, even if the wall clock has
// been set back.
func (in *Intake) arrivalPeriod(now time.Time) int64 {
	period := in.graph.Clock.Period(tuple.Value(now.UnixNano()))
	if in.sequencer.Passed(period) {
		return in.sequencer.Progress().Next
	}
	return period
}

func (in *Intake) refusal(s *liveStream, readings *tuple.Batch, row int, reason string) endpoint.Rejection {
	values := make([]string, len(readings.Schema))
	for c := range values {
		values[c] = readings.Text(row, c, in.graph.Clock.Zone)
	}
	return endpoint.Rejection{
		File: endpoint.Redact(s.input.Source.Location), Column: readings.Schema[0].Name, Value: values[0],
		Reason: reason, Text: strings.Join(values, ","),
	}
}

// restoreOpen takes back the open periods of a run that is resuming.
func (in *Intake) restoreOpen(now time.Time) error {
	if in.Store == nil {
		return nil
	}
	pending, err := in.Store.Pending(in.strings.current())
	if err != nil {
		return err
	}
	for _, arrival := range pending {
		i := slices.IndexFunc(in.live, func(s *liveStream) bool { return s.readings.ID == arrival.Stream })
		if i < 0 {
			return fmt.Errorf("the store holds unfinished live readings of %s; resume it with the same source", in.graph.Relations[arrival.Stream].Name)
		}
		for row, t := range arrival.Readings.Cols[0] {
			period := arrival.Last
			if !in.Diagram.ByArrival {
				period = in.graph.Clock.Period(t)
				in.live[i].mark.observe(int64(t), now)
			}
			if !in.sequencer.Passed(period) {
				in.live[i].hold(period, arrival.Readings, row)
			}
		}
	}
	return nil
}

// refuseHeld rejects readings that were taken before the stream's time was known,
// and have turned out to be far from it.
func (in *Intake) refuseHeld(s *liveStream, kind runtime.NoteKind, reason string, isFar func(int64, time.Time) bool) error {
	var rows []endpoint.Rejection
	now := time.Now()
	s.numbers = slices.DeleteFunc(s.numbers, func(period int64) bool {
		if !isFar(int64(in.graph.Clock.Start(period)), now) {
			return false
		}
		batch := s.open[period]
		for row := range batch.Len {
			rows = append(rows, in.refusal(s, batch, row, reason))
		}
		delete(s.open, period)
		s.held -= batch.Len
		return true
	})
	return in.refuse(s.input.Name, kind, rows)
}

// refuseStuck keeps a reader whose clock says 1972 from deciding where a run starts.
func (in *Intake) refuseStuck() (err error) {
	for _, s := range in.live {
		if !in.sequencer.Progress().Started {
			err = errors.Join(err, in.refuseHeld(s, runtime.Late, "is late: it is over a year behind the other readings", s.mark.isStuck))
		}
	}
	return err
}

// refuseWild keeps a wild first reading from being drained.
func (in *Intake) refuseWild() (err error) {
	for _, s := range in.live {
		err = errors.Join(err, in.refuseHeld(s, runtime.Rejected, futureDated, s.mark.isWild))
	}
	return err
}
