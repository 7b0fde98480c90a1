package runtime

import (
	"context"
	"fmt"
	"slices"

	"github.com/surmise-spe/surmise/internal/core/snapshot"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/probops"
)

// An Engine is the state of a running [Graph]. Its two stages share nothing, so
// one may clean a period while the other queries the period before.
type Engine struct {
	clean, query stage
}

// A State is a snapshot of an engine, taken between two periods. The zero State
// is that of a new engine.
type State struct {
	Clean, Query []byte
}

// queryBlocks keeps the source events of the two stages apart.
const queryBlocks = 1 << 39

// NewEngine returns an engine in the given state.
func NewEngine(g *Graph, state State) *Engine {
	return &Engine{
		clean: stage{graph: g, nodes: g.Clean, skips: Draining, saved: state.Clean},
		query: stage{graph: g, nodes: g.Query, skips: History, saved: state.Query, mint: probops.Mint{Next: queryBlocks}},
	}
}

// Step runs one period through the clean stage and the operators. After an
// error the engine is of no more use.
func (e *Engine) Step(ctx context.Context, p *Period) error {
	if err := e.clean.step(ctx, p); err != nil {
		return err
	}
	return e.query.step(ctx, p)
}

// Snapshot returns the engine's state.
func (e *Engine) Snapshot() State {
	return State{Clean: e.clean.snapshot(), Query: e.query.snapshot()}
}

// A stage runs a list of nodes in order.
type stage struct {
	graph *Graph
	nodes []Node
	skips Phase
	mint  probops.Mint

	// Operators start with the first period, whose dictionary they need. Until
	// then their state is in saved.
	saved     []byte
	dict      *tuple.Dictionary
	operators []started
	empty     []*tuple.Batch
	current   Step
}

// A started is a node's operator.
type started struct {
	Operator
	in []*tuple.Batch
	// tupleByTuple means, by its spec, that with no input it has nothing to do.
	tupleByTuple bool
}

func (s *stage) step(ctx context.Context, p *Period) (err error) {
	step := &s.current
	*step = Step{Context: ctx, Period: p.Number, Start: s.graph.Clock.Start(p.Number), Phase: p.Phase, Horizon: p.Number, Mint: &s.mint, Trace: p.Trace, notes: &p.Notes}
	// Panics stop here, so that a faulty operator ends the run with an error.
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("internal fault: %v", fault)
		}
		if err != nil && step.node != nil {
			err = fmt.Errorf("%s, in the period at %s: %w", step.node.Name, s.graph.Clock.Text(p.Number), err)
		}
	}()
	if p.Dict != s.dict {
		if err := s.moveTo(p.Dict); err != nil {
			return err
		}
	}
	for id, batch := range p.Batches {
		if batch == nil {
			p.Batches[id] = s.empty[id]
		}
	}
	if p.Phase == s.skips {
		return nil
	}
	for i, operator := range s.operators {
		step.node = &s.nodes[i]
		if err := operator.run(step, p); err != nil {
			return err
		}
	}
	return nil
}

func (o started) run(step *Step, p *Period) error {
	idle := o.tupleByTuple
	for i, id := range step.node.Inputs {
		o.in[i], idle = p.Batches[id], idle && p.Batches[id].Len == 0
	}
	if idle {
		return nil
	}
	out, err := o.Step(step, o.in)
	if err != nil {
		return err
	}
	for i, id := range step.node.Outputs {
		p.Batches[id] = out[i]
	}
	return nil
}

// moveTo restarts the operators on another dictionary. Going through a snapshot
// carries over just the strings that state still holds, which is how a
// dictionary is trimmed.
func (s *stage) moveTo(dict *tuple.Dictionary) error {
	saved := s.snapshot()
	g := s.graph
	s.saved, s.dict, s.operators, s.empty = nil, dict, nil, nil
	for _, r := range g.Relations {
		s.empty = append(s.empty, tuple.NewBatch(r.Schema, dict))
	}
	for _, node := range s.nodes {
		env := Env{Clock: g.Clock, Dict: dict, Name: node.Name, Inputs: g.relations(node.Inputs), Outputs: g.relations(node.Outputs)}
		spec := node.Plan.Spec()
		remembers := slices.ContainsFunc(spec.Windows, func(window Extent) bool { return window != OnePeriod() })
		s.operators = append(s.operators, started{node.Plan.Start(env), make([]*tuple.Batch, len(node.Inputs)), spec.Ratio == OneToOne && !remembers})
	}
	if saved == nil {
		return nil
	}
	decoder := snapshot.NewDecoder(saved, dict)
	s.mint.Next = decoder.Uint()
	for _, operator := range s.operators {
		operator.Restore(decoder)
	}
	return decoder.Err()
}

func (s *stage) snapshot() []byte {
	if s.dict == nil {
		return s.saved
	}
	encoder := snapshot.NewEncoder(s.dict)
	encoder.Uint(s.mint.Next)
	for _, operator := range s.operators {
		operator.Snapshot(encoder)
	}
	return encoder.Data()
}
