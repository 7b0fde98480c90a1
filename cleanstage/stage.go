package cleanstage

import (
	"fmt"
	"slices"

	"github.com/surmise-spe/surmise/cleanstage/internal/match"
	"github.com/surmise-spe/surmise/cleanstage/internal/prior"
	"github.com/surmise-spe/surmise/cleanstage/internal/solver"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// A stage is the running clean block.
type stage struct {
	env     match.Env
	config  *Config
	inputs  prior.Inputs
	streams []*stream
	tables  []*match.Relation
	// relations has the tables, and the streams both cleaned and as read.
	relations map[runtime.ID]*match.Relation
	// rules holds the inclusions and the exclusions in order of declaration.
	rules, inclusions, exclusions []*rule
	// isQuiet means that the last period had no tuple, and broke no constraint.
	isQuiet    bool
	lastPeriod int64

	rivals    rivals
	equations equations
	solver    solver.Solver
}

func newStage(config *Config, dict *tuple.Dictionary) *stage {
	st := &stage{
		env:       match.Env{Clock: config.Clock, Dict: dict, Hindsight: config.Hindsight},
		config:    config,
		inputs:    prior.Inputs{Relations: config.inputs()},
		relations: make(map[runtime.ID]*match.Relation),
		solver:    solver.Solver{DiagonalOnly: config.isFirstArithmetic()},
	}
	for _, table := range config.Tables {
		st.relations[table.ID] = &match.Relation{Relation: table}
		st.tables = append(st.tables, st.relations[table.ID])
	}
	for _, declared := range config.Streams {
		s := st.newStream(declared)
		st.streams = append(st.streams, s)
		st.relations[declared.Cleaned.ID] = &s.Relation
		st.relations[declared.Raw.ID] = &s.asRead.Relation
	}
	for i := range config.Constraints {
		for _, sense := range config.Constraints[i].senses() {
			st.addRule(st.newRule(&config.Constraints[i], sense))
		}
	}
	if !config.isFirstArithmetic() {
		st.rivals = st.newRivals()
	}
	return st
}

func (st *stage) addRule(r *rule) {
	st.rules = append(st.rules, r)
	if r.sense == solver.AtLeast {
		st.inclusions = append(st.inclusions, r)
	} else {
		st.exclusions = append(st.exclusions, r)
	}
}

// Step implements [runtime.Operator].
func (st *stage) Step(step *runtime.Step, in []*tuple.Batch) ([]*tuple.Batch, error) {
	out, err := st.Solve(step, in)
	if err != nil {
		return nil, err
	}
	return out, st.Remember(nil)
}

// Solve is the first half of a step, which gives the period's results.
func (st *stage) Solve(step *runtime.Step, in []*tuple.Batch) ([]*tuple.Batch, error) {
	st.env.Step = step
	st.env.Rename = nil
	st.inputs.Batches = in
	for i, table := range st.tables {
		batch := in[len(st.streams)+i]
		if batch != table.Batch {
			table.Load(batch, batch.Events.Probabilities())
		}
	}
	out := make([]*tuple.Batch, len(st.streams))
	for i, s := range st.streams {
		if err := s.begin(in[i]); err != nil {
			return nil, fmt.Errorf("%s %s: %w", s.modelKeyword(), s.Name, err)
		}
		out[i] = s.empty
	}
	if step.Phase != runtime.History {
		if err := st.clean(out); err != nil {
			return nil, err
		}
	}
	for _, s := range st.streams {
		if s.model != nil {
			out = append(out, s.settleModel())
		}
	}
	st.isQuiet = step.Phase != runtime.History && st.foundNothing()
	st.lastPeriod = step.Period
	return append(out, st.links()...), st.env.Err
}

// Remember is the second half, which makes history of them. In a partition,
// rename gives each tuple's row among those of all partitions.
func (st *stage) Remember(rename func(runtime.Ref) runtime.Ref) error {
	st.env.Rename = rename
	for _, s := range st.streams {
		if s.model != nil && rename != nil {
			s.model.Rename(rename)
		}
	}
	for _, r := range st.rules {
		r.matcher.Remember()
	}
	return st.env.Err
}

// clean finds this period's probabilities, and fills in a batch for each stream.
func (st *stage) clean(out []*tuple.Batch) error {
	step := st.env.Step
	st.addFixUps()
	if st.env.Err != nil {
		return st.env.Err
	}
	st.translate()
	if st.env.Err != nil {
		return st.env.Err
	}
	if step.Trace != nil {
		for _, r := range st.rules {
			r.matcher.FindWitnesses()
		}
	}
	solution, err := st.solve()
	if err != nil {
		return err
	}
	st.handOver()
	for i, s := range st.streams {
		out[i] = s.output()
	}
	st.noteConflicts(solution)
	st.watchLosses(solution)
	if step.Trace != nil {
		st.explain(solution)
	}
	return st.env.Err
}

// translate turns the constraints into equations.
func (st *stage) translate() {
	eqs := &st.equations
	eqs.reset()
	for _, s := range st.streams {
		s.Base = int32(len(eqs.Priors))
		eqs.Priors = append(eqs.Priors, s.P...)
	}
	for _, r := range st.inclusions {
		r.include(eqs)
		r.noteFixUps()
	}
	for _, s := range st.streams {
		s.keepExclusive(eqs)
	}
	for _, r := range st.exclusions {
		r.matchExclusion()
	}
	st.rivals.find(eqs)
	for _, r := range st.exclusions {
		r.exclude(eqs)
	}
	st.rivals.shareDoubt(eqs)
	for _, r := range st.exclusions {
		r.noteViolations()
	}
}

// solve replaces the streams' priors by probabilities.
func (st *stage) solve() (solver.Solution, error) {
	if st.equations.Equations() == 0 {
		return solver.Solution{}, nil
	}
	solution, err := st.solver.Solve(st.env.Step.Context, &st.equations.System)
	if err != nil {
		return solver.Solution{}, err
	}
	st.equations.trimAlternatives(solution.P)
	for _, s := range st.streams {
		copy(s.P, solution.P[s.Base:])
		s.Version++
	}
	return *solution, nil
}

// locate returns the stream and the row of a variable.
func (st *stage) locate(variable int32) (*stream, int32) {
	i := slices.IndexFunc(st.streams, func(s *stream) bool { return variable < s.Base+int32(s.Len) })
	return st.streams[i], variable - st.streams[i].Base
}
