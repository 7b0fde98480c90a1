package cleanstage

import (
	"slices"

	"github.com/surmise-spe/surmise/internal/core/snapshot"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// Snapshot implements [runtime.Operator].
func (st *stage) Snapshot(e *snapshot.Encoder) { e.Parts(st.parts()) }

// Restore implements [runtime.Operator].
func (st *stage) Restore(d *snapshot.Decoder) { d.Parts(st.parts()) }

// parts lists the stage's state, in the order that format 1 has it. Each part
// outlives an edit of the others.
func (st *stage) parts() (parts []snapshot.Part) {
	arithmetic := st.config.Arithmetic
	for _, s := range st.streams {
		if s.model != nil {
			parts = append(parts, snapshot.Part{Name: s.modelKeyword() + " " + s.Name, Version: s.modelVersion(), State: s.model})
		}
		parts = append(parts, snapshot.Part{Name: "values of " + s.Name, Version: arithmetic.Constraints, State: domainsOf{s}})
	}
	for _, r := range st.rules {
		parts = append(parts, snapshot.Part{Name: "constraint " + r.Name, Version: arithmetic.Constraints, State: r.matcher})
	}
	for _, s := range st.streams {
		if st.watchesLosses() {
			parts = append(parts, snapshot.Part{Name: "losses of " + s.Name, Version: arithmetic.Constraints, State: &s.losses})
		}
	}
	return parts
}

// Model returns the keyword of the statement that gives the stream its priors, or
// "". The model's state holds for as long as the given columns stay the same.
func (s Stream) Model() (kind string, columns tuple.Schema) {
	switch {
	case s.Track != nil:
		return "track", s.columns(append(slices.Clone(s.Track.By), s.Track.At))
	case s.Smooth != nil:
		// The time parts the columns of a thing's name from the rest, and stands in for a sensor.
		return "smooth", s.columns(append(slices.Clone(s.Smooth.By), 0, s.Smooth.Column, s.Smooth.Sensor))
	}
	return "", nil
}

func (s Stream) columns(positions []int) (columns tuple.Schema) {
	for _, c := range positions {
		columns = append(columns, s.Raw.Schema[c])
	}
	return columns
}

func (s Stream) modelKeyword() string {
	kind, _ := s.Model()
	return kind
}

func (s *stream) modelVersion() int {
	if s.Smooth != nil {
		return s.stage.config.Arithmetic.Smoother
	}
	return s.stage.config.Arithmetic.Tracker
}

// Reach returns how many earlier periods a constraint can see, and whether it can
// see further back than any number.
func (p *Plan) Reach(constraint string) (periods int64, open bool) {
	for _, r := range p.prototype.rules {
		if r.Name == constraint {
			periods = max(periods, r.timer.Longest())
			open = open || r.matcher.IsUnbounded()
		}
	}
	return periods, open
}

// domainsOf is the values that a stream's columns have been seen to take.
type domainsOf struct {
	*stream
}

func (s domainsOf) Snapshot(e *snapshot.Encoder) { s.snapshotDomains(e) }

func (s domainsOf) Restore(d *snapshot.Decoder) { s.restoreDomains(d) }
