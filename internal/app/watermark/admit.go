package watermark

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

const futureDated = "is more than an hour in the future"

// Admit gives the driver a delivery's readings, and reports those that it cannot
// take. It returns the rest, for the store.
func (s *Stream) Admit(delivery endpoint.Delivery, now time.Time) (runtime.Arrival, error) {
	g := s.gate
	g.attend(now)
	s.mark.vouch(now)
	s.mark.backlog = delivery.Backlog
	arrival := runtime.Arrival{Stream: s.readings, Last: never, Position: delivery.Position}
	if delivery.Readings == nil {
		return arrival, s.refuse(runtime.Rejected, delivery.Rejected)
	}
	readings := delivery.Readings
	if g.byArrival {
		readings = withTime(readings, g.arrivalTime(now))
	}
	var late []endpoint.Rejection
	rejected := delivery.Rejected
	admitted := make([]int32, 0, readings.Len)
	room := maxHeld - g.driver.Held(s.readings)
	for row, t := range readings.Cols[0][:readings.Len] {
		period := g.clock.Period(t)
		switch {
		case g.driver.Closed(period):
			s.mark.observeLate(int64(t), now)
			late = append(late, s.refusal(readings, row, s.whyLate(now)))
		case s.mark.isWild(int64(t), now):
			rejected = append(rejected, s.refusal(readings, row, futureDated))
		case len(admitted) >= room:
			s.mark.observe(int64(t), now)
			rejected = append(
				rejected, s.refusal(readings, row, fmt.Sprintf("found the open periods at their limit of %d readings", maxHeld)),
			)
		default:
			s.mark.observe(int64(t), now)
			admitted = append(admitted, int32(row))
			arrival.Last = max(arrival.Last, period)
		}
	}
	arrival.Readings = readings
	if len(admitted) < readings.Len {
		arrival.Readings = readings.Gather(admitted)
	}
	g.driver.Add(s.readings, arrival.Readings)
	return arrival, errors.Join(s.refuse(runtime.Late, late), s.refuse(runtime.Rejected, rejected))
}

func (s *Stream) whyLate(now time.Time) string {
	closed := s.gate.driver.Progress().Closed
	reason := "is late: the periods before " + s.gate.clock.Text(closed) + " had closed; "
	if s.mark.timestamps() && int64(s.gate.clock.Start(closed-1)) > s.mark.present(now)+nearNow {
		return reason + "a wrong clock took the run into the future, so start it again, after `surmise rewind` if it has a store"
	}
	return reason + "see `lateness` and `idle`"
}

func withTime(readings *tuple.Batch, t tuple.Value) *tuple.Batch {
	stamped := *readings
	stamped.Cols = slices.Clone(readings.Cols)
	stamped.Cols[0] = tuple.Repeat(t, readings.Len)
	return &stamped
}

// Restore takes back the open periods of a run that is resuming.
func (g *Gate) Restore(resumed *runtime.Resumption, now time.Time) error {
	for _, s := range g.streams {
		s.restoreOffset(resumed.Positions)
	}
	for _, arrival := range resumed.Pending {
		readings := arrival.Readings
		// Format 1 kept a reading's own time, and the period of its arrival beside it.
		if g.byArrival && slices.ContainsFunc(readings.Cols[0], func(t tuple.Value) bool { return g.clock.Period(t) != arrival.Last }) {
			readings = withTime(readings, g.clock.Start(arrival.Last))
		}
		readings = g.driver.Reopen(arrival.Stream, readings)
		i := slices.IndexFunc(g.streams, func(s *Stream) bool { return s.readings == arrival.Stream })
		for _, t := range readings.Cols[0] {
			if i >= 0 {
				g.streams[i].mark.observe(int64(t), now)
			} else if !g.driver.Closed(g.clock.Period(t)) {
				name := g.driver.Graph().Relations[arrival.Stream].Name
				return fmt.Errorf("the store holds unfinished live readings, in %s; resume it with the same source", name)
			}
		}
	}
	return nil
}

func (s *Stream) refusal(readings *tuple.Batch, row int, reason string) endpoint.Rejection {
	values := make([]string, len(readings.Schema))
	for c := range values {
		values[c] = readings.Text(row, c, s.gate.clock.Zone)
	}
	return endpoint.Rejection{
		File:   s.origin,
		Column: readings.Schema[0].Name,
		Value:  values[0],
		Reason: reason,
		Text:   strings.Join(values, ","),
	}
}

func (s *Stream) refuse(kind runtime.NoteKind, rows []endpoint.Rejection) error {
	if len(rows) == 0 {
		return nil
	}
	return s.gate.listener.Refused(s.name, kind, rows)
}

// refuseHeld leaves out readings that were admitted before the stream's time was
// known, and have turned out to be far from it.
func (s *Stream) refuseHeld(kind runtime.NoteKind, reason string, isFar func(t int64) bool) error {
	g := s.gate
	var rows []endpoint.Rejection
	for _, batch := range g.driver.Withdraw(s.readings, func(period int64) bool { return isFar(int64(g.clock.Start(period))) }) {
		for row := range batch.Len {
			rows = append(rows, s.refusal(batch, row, reason))
		}
	}
	return s.refuse(kind, rows)
}

// refuseStuck keeps a reader whose clock says 1972 from deciding where a run starts.
func (g *Gate) refuseStuck(now time.Time) (err error) {
	first := g.driver.NextReadings()
	if g.driver.Progress().Started || first == runtime.Never {
		return nil
	}
	for _, s := range g.streams {
		isStuck := func(t int64) bool { return s.mark.isStuck(t, now) }
		if isStuck(int64(g.clock.Start(first))) {
			err = errors.Join(err, s.refuseHeld(runtime.Late, "is late: it is over a year behind the other readings", isStuck))
		}
	}
	return err
}

// refuseOutliers keeps a wild first reading from being run as the streams end.
func (g *Gate) refuseOutliers(now time.Time) error {
	err := g.refuseStuck(now)
	for _, s := range g.streams {
		isWild := func(t int64) bool { return s.mark.isWild(t, now) }
		err = errors.Join(err, s.refuseHeld(runtime.Rejected, futureDated, isWild))
	}
	return err
}
