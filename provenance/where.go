package provenance

import (
	"context"

	"github.com/surmise-spe/surmise/runtime"
)

// Whereabouts are the answer to [Store.Where].
type Whereabouts struct {
	checked
	// Positions has each thing's together, with the likeliest first.
	Positions []Position
}

// A Position is one place where a thing may be.
type Position struct {
	Stream string `json:"stream"`
	// Thing has the columns that name it, as in "bid=b34".
	Thing string `json:"thing"`
	// Time is that of the last period, up to the one asked about, in which it was anywhere.
	Time  string  `json:"time"`
	Place string  `json:"place"`
	P     float64 `json:"p"`
	// Since says from when this has been its likeliest place. It is empty for the other
	// places, and in a stream that is not tracked.
	Since string `json:"since,omitempty"`
	ID    string `json:"_id"`
}

// Where says where the things that a value names were in the period that holds a time, or
// in the last if that is empty. A stream has things if it is tracked or exclusive, or if
// a constraint allows each of them one place.
func (s *Store) Where(ctx context.Context, value, at string) (*Whereabouts, error) {
	upTo, err := s.archive.ParsePeriod(at, runtime.Never)
	if err != nil {
		return nil, err
	}
	answer := &Whereabouts{checked: newChecked()}
	things, err := s.archive.Where(ctx, value, upTo, answer.found)
	if err != nil {
		return nil, err
	}
	g := s.archive.Graph
	for _, w := range things {
		for i, place := range w.Places {
			position := Position{
				Stream: w.Stream, Thing: w.Label, Time: g.Clock.Text(w.Period), Place: place.Name, P: place.P(), ID: g.TupleID(place.Ref),
			}
			if i == 0 && w.Since != nil {
				position.Since = g.Clock.Text(*w.Since)
			}
			answer.Positions = append(answer.Positions, position)
		}
	}
	return answer, nil
}

// A History is the answer to [Store.History].
type History struct {
	checked
	// Stays has each thing's together, in order of time.
	Stays []Stay
}

// A Stay is a stretch of periods in which one place was a thing's likeliest.
type Stay struct {
	Stream string `json:"stream"`
	Thing  string `json:"thing"`
	Place  string `json:"place"`
	// From and To are the times of its first and last periods.
	From string `json:"from"`
	To   string `json:"to"`
	// Peak is the highest probability that it reached, rounded down to a tenth or to 0.99.
	Peak float64 `json:"peak"`
}

// History says where the things that a value names have been. For a tracked stream it
// reads an index, and replays nothing but the first period that retention has left.
func (s *Store) History(ctx context.Context, value string, span Span) (*History, error) {
	answer := &History{checked: newChecked()}
	from, to, err := s.periods(span, answer.found)
	if err != nil {
		return nil, err
	}
	histories, err := s.archive.Histories(ctx, value, from, to, answer.found)
	if err != nil {
		return nil, err
	}
	clock := s.archive.Graph.Clock
	for _, h := range histories {
		for _, stay := range h.Stays {
			answer.Stays = append(answer.Stays, Stay{
				Stream: h.Stream, Thing: h.Label, Place: stay.Place,
				From: clock.Text(stay.First), To: clock.Text(stay.Last), Peak: float64(stay.Percent) / 100,
			})
		}
	}
	return answer, nil
}
