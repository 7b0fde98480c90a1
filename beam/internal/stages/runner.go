package stages

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"

	"github.com/surmise-spe/surmise/connectors"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/snapshot"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// A runner is a driver for the length of one visit, and its sink. It has a
// dictionary of its own, so the strings that state no longer holds go with it.
type runner struct {
	*Program
	visit   *Visit
	outputs []runtime.ID
	driver  *runtime.Driver
	// round is the last that was run, or 0, and period is its period.
	round, period int64
	// observe, if set, sees each period that is not history.
	observe func(*runtime.Period)
}

// restore returns a runner in the visit's state, and a decoder of any more of it.
func (p *Program) restore(v *Visit, g *runtime.Graph, outputs []runtime.ID) (*runner, *snapshot.Decoder) {
	r := &runner{Program: p, visit: v, outputs: outputs}
	config := runtime.DriverConfig{Graph: g, Whole: p.Diagram.Graph, Sink: r}
	d := snapshot.NewDecoder(v.State, tuple.NewDictionary())
	if len(v.State) > 0 {
		r.round = d.Int()
		r.period = d.Int()
		config.Resume = new(runtime.Resumption)
		if err := json.Unmarshal(d.Bytes(), &config.Resume.Progress); err != nil {
			d.Fail(err)
		}
		config.Resume.State.Clean = append([]byte(nil), d.Bytes()...)
		config.Resume.State.Query = append([]byte(nil), d.Bytes()...)
	}
	r.driver = runtime.NewDriver(config)
	for id, rows := range p.tables {
		if g == &p.apart && rows.Schema.Index(p.Diagram.Partition) >= 0 {
			rows = p.share(v.Key, id)
		}
		if err := r.driver.SetTable(id, rows); err != nil {
			d.Fail(err)
		}
	}
	return r, d
}

// share returns a partition's rows of a table.
func (p *Program) share(partition string, table runtime.ID) *tuple.Batch {
	if rows := p.shares[partition][table]; rows != nil {
		return rows
	}
	return tuple.NewBatch(p.tables[table].Schema, p.tables[table].Dict)
}

// snapshot returns an encoder that holds the runner's state.
func (r *runner) snapshot() (*snapshot.Encoder, error) {
	saved := r.driver.Snapshot()
	progress, err := json.Marshal(saved.Progress)
	e := snapshot.NewEncoder(nil)
	e.Int(r.round)
	e.Int(r.period)
	e.Bytes(progress)
	e.Bytes(saved.State.Clean)
	e.Bytes(saved.State.Query)
	return e, err
}

// run runs all that a round allows, once its readings have been added.
func (r *runner) run(ctx context.Context, round Message) error {
	r.round = round.Round
	r.period = round.Period
	if round.Period == endOfInput {
		return r.driver.End(ctx)
	}
	r.driver.Touch(round.Period)
	return r.driver.Advance(ctx, round.Period+1)
}

// Write implements [runtime.Sink]. It gives out the results and the notes.
func (r *runner) Write(bundle *runtime.Bundle) error {
	g := r.Diagram.Graph
	for _, period := range bundle.Periods {
		r.visit.notes(r.visit.Key, period.Number, period.Notes...)
		if period.Phase == runtime.History {
			continue
		}
		if r.observe != nil {
			r.observe(period)
		}
		for _, id := range r.outputs {
			if period.Batches[id].Len == 0 {
				continue
			}
			rows, err := text(g, id, r.config.Format, period.Batches[id], false)
			if err != nil {
				return err
			}
			r.visit.Result(Result{Output: g.Relations[id].Name, Partition: r.visit.Key, Period: period.Number, Rows: rows})
		}
	}
	return nil
}

// Checkpoint implements [runtime.Sink]. Beam keeps its own.
func (*runner) Checkpoint() ([]byte, error) { return nil, nil }

// Header returns the text that belongs before an output's rows.
func Header(g *runtime.Graph, id runtime.ID, format string) ([]byte, error) {
	return text(g, id, format, tuple.NewBatch(g.Relations[id].Schema, tuple.NewDictionary()), true)
}

func text(g *runtime.Graph, id runtime.ID, format string, rows *tuple.Batch, header bool) ([]byte, error) {
	var text bytes.Buffer
	w, err := connectors.NewWriter(
		&text, g.Relations[id], connectors.WriteOptions{Format: endpoint.Format(format), Zone: g.Clock.Zone, Append: !header},
	)
	if err != nil {
		return nil, err
	}
	err = errors.Join(w.Write(rows, ""), w.Close())
	return text.Bytes(), err
}
