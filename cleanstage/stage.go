package cleanstage

import (
	"fmt"
	"slices"

	"github.com/surmise-spe/surmise/cleanstage/internal/prior"
	"github.com/surmise-spe/surmise/cleanstage/internal/solver"
	"github.com/surmise-spe/surmise/internal/core/snapshot"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// A stage is the running clean block.
type stage struct {
	present
	config    *Config
	inputs    prior.Inputs
	streams   []*stream
	tables    []*relation
	relations map[runtime.ID]*relation
	// rules holds the inclusions and the exclusions in order of declaration.
	rules, inclusions, exclusions []*rule
	// memories lists the views that keep history.
	memories []*view
	// rename is nil except while a partition remembers.
	rename func(runtime.Ref) runtime.Ref

	equations equations
	solver    solver.Solver
}

func newStage(config *Config, dict *tuple.Dictionary) *stage {
	st := &stage{present: present{clock: config.Clock, dict: dict}, relations: make(map[runtime.ID]*relation)}
	st.config = config
	st.inputs.Relations = config.inputs()
	st.equations.byHash = make(map[uint64]int)
	for _, table := range config.Tables {
		st.relations[table.ID] = &relation{Relation: table}
		st.tables = append(st.tables, st.relations[table.ID])
	}
	for _, declared := range config.Streams {
		s := st.newStream(declared)
		s.isBackdated = slices.ContainsFunc(config.Constraints, func(c Constraint) bool {
			return c.ElseInsert && slices.ContainsFunc(c.Count.From, func(alias int) bool { return c.sources[alias].relation == s.ID })
		})
		st.streams, st.relations[s.ID] = append(st.streams, s), &s.relation
	}
	for i := range config.Constraints {
		for _, sense := range config.Constraints[i].senses() {
			st.addRule(st.compile(&config.Constraints[i], sense))
		}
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
	for _, v := range r.views {
		if v != nil && v.reach > 0 {
			st.memories = append(st.memories, v)
		}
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
	st.step = step
	st.rename = nil
	st.inputs.Batches = in
	for i, table := range st.tables {
		if batch := in[len(st.streams)+i]; batch != table.batch {
			table.load(batch, batch.Events.Probabilities())
		}
	}
	out := make([]*tuple.Batch, len(st.streams))
	for i, s := range st.streams {
		if err := s.begin(in[i]); err != nil {
			return nil, fmt.Errorf("track %s: %w", s.Name, err)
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
			s.model.Settle(step, s.beliefs(), s.outRows[:min(len(s.outRows), int(s.readings))])
			health := s.modelled.Health
			if step.Phase == runtime.History {
				health = tuple.NewBatch(health.Schema, st.dict)
			}
			out = append(out, health)
		}
	}
	return append(out, st.links()...), st.err
}

// Remember is the second half, which makes history of them. In a partition,
// rename gives each tuple's row among those of all partitions.
func (st *stage) Remember(rename func(runtime.Ref) runtime.Ref) error {
	st.rename = rename
	for _, s := range st.streams {
		if s.model != nil && rename != nil {
			s.model.Rename(rename)
		}
	}
	for _, r := range st.rules {
		for _, retirement := range r.retirements {
			retirement.apply()
		}
	}
	for _, v := range st.memories {
		v.remember()
	}
	return st.err
}

// clean finds this period's probabilities, and fills in a batch for each stream.
func (st *stage) clean(out []*tuple.Batch) error {
	if st.addFixUps(); st.err != nil {
		return st.err
	}
	if st.translate(); st.err != nil {
		return st.err
	}
	if st.step.Trace != nil {
		for _, r := range st.rules {
			r.findWitnesses()
		}
	}
	solution, err := st.solve()
	if err != nil {
		return err
	}
	for i, s := range st.streams {
		out[i] = s.output()
	}
	st.noteConflicts(solution)
	if st.step.Trace != nil {
		st.explain(solution)
	}
	return st.err
}

// translate turns the constraints into equations.
func (st *stage) translate() {
	eqs := &st.equations
	eqs.reset()
	for _, s := range st.streams {
		s.base, eqs.Priors = int32(len(eqs.Priors)), append(eqs.Priors, s.p...)
	}
	for _, r := range st.inclusions {
		r.include(eqs)
		r.noteFixUps()
	}
	for _, s := range st.streams {
		s.keepExclusive(eqs)
	}
	for _, r := range st.exclusions {
		r.exclude(eqs)
	}
}

// solve replaces the streams' priors by probabilities.
func (st *stage) solve() (solver.Solution, error) {
	if st.equations.Equations() == 0 {
		return solver.Solution{}, nil
	}
	solution, err := st.solver.Solve(st.step.Context, &st.equations.System)
	if err != nil {
		return solver.Solution{}, err
	}
	st.equations.trimAlternatives(solution.P)
	for _, s := range st.streams {
		copy(s.p, solution.P[s.base:])
		s.version++
	}
	return *solution, nil
}

// Snapshot implements [runtime.Operator].
func (st *stage) Snapshot(e *snapshot.Encoder) {
	for _, s := range st.streams {
		if s.model != nil {
			s.model.Snapshot(e)
		}
		for _, d := range s.domains {
			if d.table == nil {
				e.Column(d.Schema[0].Type, d.values.Columns()[0])
			}
		}
	}
	for _, v := range st.memories {
		v.snapshot(e)
	}
}

// Restore implements [runtime.Operator].
func (st *stage) Restore(decoder *snapshot.Decoder) {
	for _, s := range st.streams {
		if s.model != nil {
			s.model.Restore(decoder)
		}
		for _, d := range s.domains {
			if d.table == nil {
				d.add(decoder.Column(d.Schema[0].Type))
			}
		}
	}
	for _, v := range st.memories {
		v.restore(decoder)
	}
}
