package runtime

import (
	"context"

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
	// Positional means that the parts have no names, as in a store of format 1.
	Positional bool
}

// QueryBlocks is the first block of the operators' source events, which keeps them
// apart from the clean stage's.
const QueryBlocks = 1 << 39

// NewEngine returns an engine in the given state.
func NewEngine(g *Graph, state State) *Engine {
	e := &Engine{
		clean: stage{graph: g, nodes: g.Clean, skips: Draining, saved: state.Clean, positional: state.Positional},
		query: stage{graph: g, nodes: g.Query, skips: History, saved: state.Query, positional: state.Positional},
	}
	e.query.mint = probops.Mint{Next: QueryBlocks}
	if g.Hindsight > 0 {
		e.clean.lookahead = newLookahead(g)
	}
	return e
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
	return State{Clean: e.clean.snapshot(), Query: e.query.snapshot(), Positional: e.clean.positional}
}

// due returns the earliest period in which any operator is due. A stage that has
// not started does so now, on the given dictionary.
func (e *Engine) due(from int64, phase Phase, dict *tuple.Dictionary) int64 {
	if due := e.clean.due(from, phase, dict); due > from {
		return min(due, e.query.due(from, phase, dict))
	}
	return from
}

// held returns the first period whose readings wait under hindsight, or Never.
func (e *Engine) held(dict *tuple.Dictionary) int64 {
	e.clean.startOn(dict)
	return e.clean.lookahead.first()
}
