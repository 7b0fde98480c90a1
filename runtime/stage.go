package runtime

import (
	"context"
	"fmt"
	"slices"

	"github.com/surmise-spe/surmise/internal/core/snapshot"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/probops"
)

// A stage runs a list of nodes in order.
type stage struct {
	graph *Graph
	nodes []Node
	skips Phase
	mint  probops.Mint
	// lookahead is nil except in the clean stage under hindsight.
	lookahead *lookahead

	// Operators start with the first period, whose dictionary they need. Until
	// then their state is in saved.
	saved      []byte
	positional bool
	// broken is why that state could not be restored.
	broken error

	dict      *tuple.Dictionary
	operators []started
	empty     []*tuple.Batch
	current   Step
}

// A started is a node's operator.
type started struct {
	Operator
	node *Node
	in   []*tuple.Batch
	// tupleByTuple means, by its spec, that with no input it has nothing to do.
	tupleByTuple bool
	// cleans means that it is the clean block.
	cleans bool
}

func (s *stage) step(ctx context.Context, p *Period) (err error) {
	step := &s.current
	*step = s.newStep(ctx, p, &s.mint)
	// Panics stop here, so that a faulty operator ends the run with an error.
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("internal fault: %v", fault)
		}
		if err != nil && step.node != nil {
			err = fmt.Errorf("%s, in the period at %s: %w", step.node.Name, s.graph.Clock.Text(step.Period), err)
		}
	}()
	if p.Dict != s.dict && s.broken == nil {
		s.broken = s.moveTo(p.Dict)
	}
	if s.broken != nil {
		return s.broken
	}
	s.fillIn(p)
	if p.Phase == s.skips {
		return nil
	}
	if s.lookahead != nil {
		return s.stepWithHindsight(ctx, p)
	}
	return s.runAll(step, p, nil)
}

func (s *stage) newStep(ctx context.Context, p *Period, mint *probops.Mint) Step {
	return Step{
		Context: ctx, Period: p.Number, Start: s.graph.Clock.Start(p.Number), Phase: p.Phase, Horizon: p.Number,
		Mint: mint, Trace: p.Trace, notes: &p.Notes,
	}
}

// fillIn makes every relation that a period lacks empty.
func (s *stage) fillIn(p *Period) {
	for id, batch := range p.Batches {
		if batch == nil {
			p.Batches[id] = s.empty[id]
		}
	}
}

func (s *stage) runAll(step *Step, p *Period, ahead []Preview) error {
	for _, operator := range s.operators {
		if operator.cleans {
			step.Horizon = max(p.Number, p.Horizon)
			step.Ahead = ahead
		}
		if err := operator.run(step, p); err != nil {
			return err
		}
	}
	return nil
}

func (o started) run(step *Step, p *Period) error {
	step.node = o.node
	idle := o.tupleByTuple
	for i, id := range o.node.Inputs {
		o.in[i] = p.Batches[id]
		idle = idle && o.in[i].Len == 0
	}
	if idle {
		return nil
	}
	out, err := o.Step(step, o.in)
	if err != nil {
		return err
	}
	for i, id := range o.node.Outputs {
		p.Batches[id] = out[i]
	}
	return nil
}

func (s *stage) due(from int64, phase Phase, dict *tuple.Dictionary) int64 {
	s.startOn(dict)
	if s.broken != nil {
		return from // so that a step reports it
	}
	due := Never
	for i := 0; i < len(s.operators) && due > from && phase != s.skips; i++ {
		due = min(due, s.operators[i].Due(from, phase))
	}
	return max(from, due)
}

// startOn starts the operators, unless a period has.
func (s *stage) startOn(dict *tuple.Dictionary) {
	if s.dict == nil {
		s.broken = s.moveTo(dict)
	}
}

// moveTo restarts the operators on another dictionary. Going through a snapshot
// carries over just the strings that state still holds, which is how a
// dictionary is trimmed.
func (s *stage) moveTo(dict *tuple.Dictionary) error {
	saved := s.snapshot()
	s.start(dict)
	if saved == nil {
		return nil
	}
	decoder := snapshot.NewDecoder(saved, dict)
	decoder.Positional = s.positional
	s.positional = false
	s.mint.Next = decoder.Uint()
	decoder.Parts(s.parts())
	return decoder.Err()
}

// start gives every node an operator in its initial state.
func (s *stage) start(dict *tuple.Dictionary) {
	g := s.graph
	s.saved = nil
	s.dict = dict
	s.empty = nil
	for _, r := range g.Relations {
		s.empty = append(s.empty, tuple.NewBatch(r.Schema, dict))
	}
	s.operators = nil
	for i := range s.nodes {
		node := &s.nodes[i]
		env := Env{Clock: g.Clock, Dict: dict, Name: node.Name, Inputs: g.relations(node.Inputs), Outputs: g.relations(node.Outputs)}
		spec := node.Plan.Spec()
		remembers := slices.ContainsFunc(spec.Windows, func(window Extent) bool { return window != OnePeriod() })
		s.operators = append(s.operators, started{
			Operator: node.Plan.Start(env), node: node, in: make([]*tuple.Batch, len(node.Inputs)),
			tupleByTuple: spec.Ratio == OneToOne && !remembers, cleans: g.Cleans(*node),
		})
	}
	if s.lookahead != nil {
		s.lookahead = newLookahead(g)
	}
}

// parts lists what a snapshot of the stage holds.
func (s *stage) parts() []snapshot.Part {
	if s.lookahead == nil {
		return s.operatorParts()
	}
	return append(s.operatorParts(), snapshot.Part{Name: "(hindsight)", Version: 1, State: s.lookahead})
}

func (s *stage) operatorParts() (parts []snapshot.Part) {
	for _, o := range s.operators {
		parts = append(parts, snapshot.Part{Name: o.partName(), Version: s.graph.Arithmetic.Operators, State: o.Operator})
	}
	return parts
}

func (s *stage) snapshot() []byte {
	if s.dict == nil {
		return s.saved
	}
	encoder := snapshot.NewEncoder(s.dict)
	encoder.Definitions = map[string]string{}
	for _, part := range s.graph.Parts {
		encoder.Definitions[part.Name] = part.Definition
	}
	encoder.Uint(s.mint.Next)
	encoder.Parts(s.parts())
	return encoder.Data()
}
