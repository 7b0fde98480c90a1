package stages

import (
	"bytes"
	"context"
	"errors"

	"github.com/surmise-spe/surmise/connectors"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/snapshot"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// A stepper is an engine for the length of one visit. It has a dictionary of its
// own, so the strings that state no longer holds go with it.
type stepper struct {
	*Program
	visit   *Visit
	graph   *runtime.Graph
	outputs []runtime.ID
	dict    *tuple.Dictionary
	tables  map[runtime.ID]*tuple.Batch

	engine *runtime.Engine
	// turn is the last that was stepped, or 0, and period is its period.
	turn, period int64
}

// restore returns a stepper in the visit's state, and a decoder of any more of it.
func (p *Program) restore(v *Visit, g *runtime.Graph, outputs []runtime.ID) (*stepper, *snapshot.Decoder) {
	s := &stepper{Program: p, visit: v, graph: g, outputs: outputs, dict: tuple.NewDictionary(), tables: make(map[runtime.ID]*tuple.Batch)}
	for id, rows := range p.tables {
		if g == &p.apart && rows.Schema.Index(p.Diagram.Partition) >= 0 {
			if rows = p.shares[v.Key][id]; rows == nil {
				rows = tuple.NewBatch(g.Relations[id].Schema, s.dict)
			}
		}
		s.tables[id] = rows.In(s.dict)
	}
	var state runtime.State
	d := snapshot.NewDecoder(v.State, s.dict)
	if len(v.State) > 0 {
		s.turn, s.period = d.Int(), d.Int()
		if s.turn > 0 {
			state = runtime.State{Clean: d.Bytes(), Query: d.Bytes()}
		}
	}
	s.engine = runtime.NewEngine(g, state)
	return s, d
}

// snapshot returns an encoder that holds the stepper's state.
func (s *stepper) snapshot() *snapshot.Encoder {
	e := snapshot.NewEncoder(s.dict)
	e.Int(s.turn)
	e.Int(s.period)
	if s.turn > 0 {
		state := s.engine.Snapshot()
		e.Bytes(state.Clean)
		e.Bytes(state.Query)
	}
	return e
}

func (s *stepper) newPeriod(turn Letter) *runtime.Period {
	period := s.graph.NewPeriod(turn.Period, runtime.Phase(turn.Phase), s.dict)
	for id, rows := range s.tables {
		period.Batches[id] = rows
	}
	return period
}

// step runs a turn's period, and gives out its results and notes.
func (s *stepper) step(ctx context.Context, turn Letter, period *runtime.Period) error {
	if err := s.engine.Step(ctx, period); err != nil {
		return err
	}
	s.turn, s.period = turn.Turn, turn.Period
	s.visit.notes(s.visit.Key, period.Number, period.Notes...)
	for _, id := range s.outputs {
		if period.Phase == runtime.History || period.Batches[id].Len == 0 {
			continue
		}
		rows, err := text(s.graph, id, s.config.Format, period.Batches[id], false)
		if err != nil {
			return err
		}
		s.visit.Result(Result{Output: s.graph.Relations[id].Name, Partition: s.visit.Key, Period: period.Number, Rows: rows})
	}
	return nil
}

// Header returns the text that belongs before an output's rows.
func Header(g *runtime.Graph, id runtime.ID, format string) ([]byte, error) {
	return text(g, id, format, tuple.NewBatch(g.Relations[id].Schema, tuple.NewDictionary()), true)
}

func text(g *runtime.Graph, id runtime.ID, format string, rows *tuple.Batch, header bool) ([]byte, error) {
	var text bytes.Buffer
	w, err := connectors.NewWriter(&text, g.Relations[id], connectors.WriteOptions{Format: endpoint.Format(format), Zone: g.Clock.Zone, Append: !header})
	if err != nil {
		return nil, err
	}
	err = errors.Join(w.Write(rows, ""), w.Close())
	return text.Bytes(), err
}
