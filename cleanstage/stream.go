package cleanstage

import (
	"slices"

	"github.com/surmise-spe/surmise/cleanstage/internal/prior"
	"github.com/surmise-spe/surmise/internal/core/reuse"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// A stream is one period of a stream on its way through the stage: its readings
// (or the tracker's tuples), and then its fix-ups.
type stream struct {
	relation
	Stream
	stage *stage
	// model is nil unless the priors come from one.
	model   prior.Model
	domains []*domain
	// needsExactTimes means that a constraint compares its times other than by
	// period, and isBackdated that ELSE INSERT can add tuples with earlier times.
	needsExactTimes, isBackdated bool
	empty                        *tuple.Batch

	modelled   prior.Result
	readings   int32
	fixUps     []fixUp
	identities identities
	// base is the solver's number for the first tuple.
	base int32
	// highest holds the most that each probability can become. It is empty while
	// no inclusion can raise any.
	highest []float64
	alternatives
	remainders
	// outRows holds each tuple's row in the output, or -1. It is nil if none was dropped.
	outRows []int32
}

func (st *stage) newStream(config Stream) *stream {
	s := &stream{Stream: config, stage: st, identities: newIdentities(config.Raw), empty: tuple.NewBatch(config.Cleaned.Schema, st.dict)}
	s.relation = relation{Relation: config.Raw, stream: s}
	s.Name, s.exclusiveBy = config.Cleaned.Name, config.Exclusive
	if t := config.Track; t != nil {
		s.model = s.newTracker()
		s.exclusiveBy = t.By
	}
	s.blocks = tuple.NewKeys(len(s.exclusiveBy))
	return s
}

// begin takes a period's tuples as read.
func (s *stream) begin(raw *tuple.Batch) (err error) {
	if s.model == nil {
		s.load(raw, raw.Events.Probabilities())
	} else {
		if s.modelled, err = s.model.Step(s.stage.step, s.stage.inputs); err != nil {
			return err
		}
		s.load(s.modelled.Batch, s.modelled.Priors)
	}
	s.readings, s.fixUps, s.identities.isBuilt = int32(s.n), s.fixUps[:0], false
	s.highest, s.group, s.groups, s.outRows = s.highest[:0], s.group[:0], 0, nil
	for _, d := range s.domains {
		d.update(raw)
	}
	if s.needsExactTimes && s.n > 0 && raw.Origin != nil {
		s.cols[0] = slices.Clone(s.cols[0])
		for row := range s.readings {
			if rawRow := s.rawRow(row); rawRow >= 0 {
				first, _ := raw.Origin.Span(int(rawRow))
				s.cols[0][row] = raw.Origin.Readings.Cols[0][first]
			}
		}
	}
	return nil
}

// rawRow returns the row in which a tuple was read, or -1.
func (s *stream) rawRow(row int32) int32 {
	switch {
	case row >= s.readings:
		return -1
	case s.model != nil:
		return s.modelled.Sources[row]
	}
	return row
}

func (s *stream) outRow(row int32) int32 {
	if s.outRows == nil {
		return row
	}
	return s.outRows[row]
}

// lastingRef returns the name by which later periods know a tuple. A history
// period has no output, so that is the tuple as read, with row -1 if it was not.
func (s *stream) lastingRef(row int32) runtime.Ref {
	step := s.stage.step
	ref := runtime.Ref{Relation: s.Cleaned.ID, Period: step.Period, Row: s.outRow(row)}
	if step.Phase == runtime.History {
		ref.Relation, ref.Row = s.Raw.ID, s.rawRow(row)
	}
	if s.stage.rename != nil {
		return s.stage.rename(ref)
	}
	return ref
}

// mayRise records that an inclusion can raise some of the stream's variables.
func (s *stream) mayRise(variables []int32) {
	if len(s.highest) == 0 && len(variables) > 0 {
		s.highest = append(s.highest, s.p...)
	}
	for _, v := range variables {
		s.highest[v-s.base] = 1
	}
}

// ceilings returns the most that each probability can become. An upper bound
// that allows those needs no equation.
func (s *stream) ceilings() []float64 {
	if len(s.highest) == 0 {
		return s.p
	}
	return s.highest
}

// output returns the solved tuples that are not negligible.
func (s *stream) output() *tuple.Batch {
	if s.n == 0 {
		return s.empty
	}
	step := s.stage.step
	out := &tuple.Batch{Schema: s.Cleaned.Schema, Dict: s.stage.dict, Len: s.n, Cols: slices.Clone(s.cols)}
	out.Cols[0] = s.batch.Cols[0][:s.readings:s.readings]
	if len(s.fixUps) > 0 {
		out.Cols[0] = append(out.Cols[0], tuple.Repeat(step.Start, len(s.fixUps))...)
		out.FixUps = make([]bool, s.n)
		reuse.Filled(out.FixUps[s.readings:], len(s.fixUps), true)
	}
	if !slices.ContainsFunc(s.p, func(p float64) bool { return p < 1 }) {
		return out
	}
	p, groups := slices.Clone(s.p), s.group
	if slices.ContainsFunc(p, func(p float64) bool { return p < negligible }) {
		rows, marks := s.dropNegligible(), out.FixUps
		out, p, groups = out.Gather(rows), gather(p, p, rows), gather(nil, groups, rows)
		if len(rows) > 0 && rows[len(rows)-1] >= s.readings {
			out.FixUps = tuple.Gather(marks, rows)
		}
	}
	if len(groups) == 0 {
		groups = nil
	}
	out.Events = step.Mint.Events(p, groups)
	return out
}

// dropNegligible numbers the tuples that stay, and returns their rows.
func (s *stream) dropNegligible() []int32 {
	rows := make([]int32, 0, s.n)
	s.outRows = make([]int32, s.n)
	for row, p := range s.p {
		if s.outRows[row] = -1; p >= negligible {
			s.outRows[row], rows = int32(len(rows)), append(rows, int32(row))
		}
	}
	return rows
}
