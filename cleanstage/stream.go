package cleanstage

import (
	"slices"

	"github.com/surmise-spe/surmise/cleanstage/internal/match"
	"github.com/surmise-spe/surmise/cleanstage/internal/prior"
	"github.com/surmise-spe/surmise/internal/core/reuse"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// A stream is one period of a stream on its way through the stage: its readings
// (or its model's tuples), and then its fix-ups.
type stream struct {
	match.Relation
	Stream
	stage  *stage
	asRead *match.RawStream
	// model is nil unless the priors come from one.
	model   prior.Model
	domains []*domain
	empty   *tuple.Batch

	// raw is the period as read.
	raw      *tuple.Batch
	modelled prior.Result
	// readings is the number of tuples before the fix-ups.
	readings   int32
	fixUps     []fixUp
	identities identities
	// highest holds the most that each probability can become. It is empty while
	// no inclusion can raise any.
	highest []float64
	alternatives
	remainders
	handover
	losses losses
	// outRows holds each tuple's row in the output, or -1. It is nil if none was dropped.
	outRows []int32
}

func (st *stage) newStream(config Stream) *stream {
	s := &stream{
		Stream:     config,
		stage:      st,
		asRead:     match.NewRawStream(&st.env, config.Raw, config.Keep, len(st.streams)),
		identities: newIdentities(config.Raw),
		losses:     newLosses(config.Raw),
		empty:      tuple.NewBatch(config.Cleaned.Schema, st.env.Dict),
	}
	s.Relation = match.Relation{
		Relation:    config.Cleaned,
		Keep:        config.Keep,
		IsBackdated: slices.ContainsFunc(st.config.Constraints, s.isBackdatedBy),
		Ref:         s.lastingRef,
	}
	s.exclusiveBy = config.Exclusive
	switch {
	case config.Track != nil:
		s.model = s.newTracker()
		s.exclusiveBy = config.Track.By
	case config.Smooth != nil:
		s.model = s.newSmoother()
		s.exclusiveBy = append([]int{}, config.Smooth.By...)
	}
	s.groupKeys = tuple.NewKeys(len(s.exclusiveBy))
	return s
}

// isBackdatedBy reports whether a constraint can add tuples with earlier times.
func (s *stream) isBackdatedBy(c Constraint) bool {
	isOwn := func(alias int) bool { return c.Sources[alias].Relation == s.Cleaned.ID }
	return c.ElseInsert && slices.ContainsFunc(c.Check.From, isOwn)
}

// carriesState reports whether a period can depend on all before it. Even a short
// reach does, since history holds solved probabilities.
func (s *stream) carriesState() bool {
	hasHistory := func(r *rule) bool {
		return r.matcher.HasHistoryOf(&s.Relation) || r.matcher.HasHistoryOf(&s.asRead.Relation)
	}
	return s.model != nil ||
		slices.ContainsFunc(s.stage.rules, hasHistory) ||
		slices.ContainsFunc(s.domains, (*domain).isLearned)
}

// begin takes a period's tuples as read.
func (s *stream) begin(raw *tuple.Batch) error {
	step := s.stage.env.Step
	s.raw = raw
	if s.model == nil {
		s.Load(raw, raw.Events.Probabilities())
	} else {
		modelled, err := s.model.Step(step, s.stage.inputs)
		if err != nil {
			return err
		}
		s.modelled = modelled
		s.Load(modelled.Batch, modelled.Priors)
	}
	s.UseExactTimes(raw, s.modelled.Sources)
	s.asRead.Advance(step, s.stage.inputs.Batches)
	for _, d := range s.domains {
		d.update(raw)
	}
	s.readings = int32(s.Len)
	s.fixUps = s.fixUps[:0]
	s.identities.isBuilt = false
	s.highest = s.highest[:0]
	s.ungroup()
	s.outRows = nil
	return nil
}

// settleModel tells the model what became of its tuples, and returns its health.
func (s *stream) settleModel() *tuple.Batch {
	env := &s.stage.env
	s.reportFixUps()
	s.model.Settle(env.Step, s.beliefs(), s.outRows[:min(len(s.outRows), int(s.readings))])
	if env.Step.Phase == runtime.History {
		return tuple.NewBatch(s.modelled.Health.Schema, env.Dict)
	}
	return s.modelled.Health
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
	env := &s.stage.env
	ref := runtime.Ref{Relation: s.Cleaned.ID, Period: env.Step.Period, Row: s.outRow(row)}
	if env.Step.Phase == runtime.History {
		ref.Relation = s.Raw.ID
		ref.Row = s.rawRow(row)
	}
	if env.Rename != nil {
		return env.Rename(ref)
	}
	return ref
}

// mayRise records that an inclusion can raise some of the stream's tuples.
func (s *stream) mayRise(rows []int32) {
	if len(s.highest) == 0 && len(rows) > 0 {
		s.highest = append(s.highest, s.P...)
	}
	for _, row := range rows {
		s.highest[row] = 1
	}
}

// hasInclusions reports whether any has added a tuple in this period, or can raise one.
func (s *stream) hasInclusions() bool { return len(s.highest) > 0 || len(s.fixUps) > 0 }

// ceilings returns the most that each probability can become. An upper bound
// that allows those needs no equation.
func (s *stream) ceilings() []float64 {
	if len(s.highest) == 0 {
		return s.P
	}
	return s.highest
}

// output returns the solved tuples that are not negligible.
func (s *stream) output() *tuple.Batch {
	if s.Len == 0 {
		return s.empty
	}
	out := s.allTuples()
	if !slices.ContainsFunc(s.P, func(p float64) bool { return p < 1 }) {
		return out
	}
	p := slices.Clone(s.P)
	groups := s.group
	if slices.ContainsFunc(p, func(p float64) bool { return p < match.Negligible }) {
		rows := s.dropNegligible()
		marks := out.FixUps
		out = out.Gather(rows)
		p = reuse.Gathered(p, p, rows)
		groups = reuse.Gathered(nil, groups, rows)
		if len(rows) > 0 && rows[len(rows)-1] >= s.readings {
			out.FixUps = tuple.Gather(marks, rows)
		}
	}
	if len(groups) == 0 {
		groups = nil
	}
	out.Events = s.stage.env.Step.Mint.Events(p, groups)
	return out
}

// allTuples returns the readings and the fix-ups, with the times that users see.
func (s *stream) allTuples() *tuple.Batch {
	env := &s.stage.env
	out := &tuple.Batch{Schema: s.Cleaned.Schema, Dict: env.Dict, Len: s.Len, Cols: slices.Clone(s.Cols)}
	out.Cols[0] = s.Batch.Cols[0][:s.readings:s.readings]
	if len(s.fixUps) > 0 {
		out.Cols[0] = append(out.Cols[0], tuple.Repeat(env.Step.Start, len(s.fixUps))...)
		out.FixUps = make([]bool, s.Len)
		reuse.Filled(out.FixUps[s.readings:], len(s.fixUps), true)
	}
	return out
}

// dropNegligible numbers the tuples that stay, and returns their rows.
func (s *stream) dropNegligible() []int32 {
	rows := make([]int32, 0, s.Len)
	s.outRows = make([]int32, s.Len)
	for row, p := range s.P {
		if p < match.Negligible {
			s.outRows[row] = -1
			continue
		}
		s.outRows[row] = int32(len(rows))
		rows = append(rows, int32(row))
	}
	return rows
}
