package provenance

import (
	"context"
	"errors"

	"github.com/surmise-spe/surmise"
	"github.com/surmise-spe/surmise/internal/app/embedded"
	"github.com/surmise-spe/surmise/provenance/internal/replay"
)

var errNoPeriods = errors.New("there are no periods to replay")

// A Verdict counts what [Store.Replay] compared.
type Verdict struct {
	Periods, Tuples, Differences int
	// Unverifiable counts the periods of which [Unverifiable] holds.
	Unverifiable int
	// Warnings says what could not be replayed.
	Warnings []string
}

// Replay recomputes a span in one go, and describes each way in which that departs from
// the store to differs.
func (s *Store) Replay(ctx context.Context, span Span, differs func(description string)) (Verdict, error) {
	var found findings
	from, to, err := s.periods(span, &found)
	if err != nil {
		return Verdict{}, err
	}
	v, err := s.archive.Verify(ctx, from, to, func(d replay.Difference) { differs(d.Detail) })
	if err == nil && v.Periods == 0 {
		err = errNoPeriods
	}
	return Verdict{v.Periods, v.Tuples, v.Differences, v.Undigested, found.Warnings()}, err
}

// A Change is a tuple of an output that another diagram would add, or else take away.
type Change struct {
	Output string
	Added  bool
	// Tuple has its values, as text for a person.
	Tuple string
}

// An Outcome counts the tuples of one output of either diagram.
type Outcome struct {
	Output               string
	Same, Added, Removed int
}

// A Trial is the answer to [Store.Try].
type Trial struct {
	checked
	Outcomes []Outcome
}

// Try runs another diagram over the stored readings and tables of a span, as if it had
// taken over there, and gives changed each way in which the outputs would differ. It
// writes nothing.
func (s *Store) Try(ctx context.Context, diagram *surmise.Diagram, span Span, changed func(Change)) (*Trial, error) {
	trial := &Trial{checked: newChecked()}
	from, to, err := s.periods(span, trial.found)
	if err != nil {
		return nil, err
	}
	if from >= to {
		return nil, errNoPeriods
	}
	inside := embedded.Inside(diagram)
	outcomes, err := s.archive.Try(ctx, replay.Trial{
		Diagram: inside.Diagram, From: from, To: to, Table: inside.ReadTable, Findings: trial.found,
		Changed: func(change replay.Change) { changed(Change(change)) },
	})
	if err != nil {
		return nil, err
	}
	for _, outcome := range outcomes {
		trial.Outcomes = append(trial.Outcomes, Outcome(outcome))
	}
	return trial, nil
}
