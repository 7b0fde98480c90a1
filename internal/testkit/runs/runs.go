// Package runs drives diagrams for tests.
package runs

import (
	"slices"
	"testing"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// A Recorder is a sink that keeps every period.
type Recorder struct {
	Periods []*runtime.Period
}

// Write implements [runtime.Sink].
func (r *Recorder) Write(bundle *runtime.Bundle) error {
	r.Periods = append(r.Periods, bundle.Periods...)
	return nil
}

// Checkpoint implements [runtime.Sink].
func (*Recorder) Checkpoint() ([]byte, error) { return nil, nil }

// Feed gives a driver whole tables and streams, by relation.
func Feed(driver *runtime.Driver, inputs map[runtime.ID]*tuple.Batch) error {
	for id, rows := range inputs {
		if driver.Graph().Relations[id].Kind != runtime.Table {
			driver.Add(id, rows)
		} else if err := driver.SetTable(id, rows); err != nil {
			return err
		}
	}
	return nil
}

// Try runs a graph to the end of its inputs, and returns the periods that ran.
func Try(t testing.TB, g *runtime.Graph, inputs map[runtime.ID]*tuple.Batch) ([]*runtime.Period, error) {
	var sink Recorder
	driver := runtime.NewDriver(runtime.DriverConfig{Graph: g, Sink: &sink})
	err := Feed(driver, inputs)
	if err == nil {
		err = driver.End(t.Context())
	}
	return sink.Periods, err
}

// Periods is [Try] for a run that must succeed.
func Periods(t testing.TB, g *runtime.Graph, inputs map[runtime.ID]*tuple.Batch) []*runtime.Period {
	t.Helper()
	periods, err := Try(t, g, inputs)
	if err != nil {
		t.Fatal(err)
	}
	return periods
}

// Again returns a period as it was before it ran, with its strings in dict.
func Again(g *runtime.Graph, p *runtime.Period, dict *tuple.Dictionary) *runtime.Period {
	again := g.NewPeriod(p.Number, p.Phase, dict)
	again.Horizon = p.Horizon
	for id, batch := range p.Batches {
		if batch != nil && g.IsInput(runtime.ID(id)) {
			again.Batches[id] = batch.In(dict)
		}
	}
	return again
}

// EveryPeriod returns a graph like g in which no period is passed over.
func EveryPeriod(g *runtime.Graph) *runtime.Graph {
	every := *g
	every.Relations = slices.Clone(g.Relations)
	stream := g.OfKind(runtime.Raw)[0]
	output := every.Add(runtime.Relation{Name: "(every period)", Kind: runtime.Derived, Schema: stream.Schema})
	node := runtime.Node{Name: "(every period)", Plan: alwaysDue{}, Inputs: []runtime.ID{stream.ID}, Outputs: []runtime.ID{output}}
	every.Query = append(slices.Clip(g.Query), node)
	return &every
}

type alwaysDue struct {
	runtime.Merge
	runtime.Stateless
}

func (a alwaysDue) Start(runtime.Env) runtime.Operator { return a }

func (alwaysDue) Step(_ *runtime.Step, in []*tuple.Batch) ([]*tuple.Batch, error) { return in, nil }

func (alwaysDue) Due(from int64, phase runtime.Phase) int64 {
	if phase == runtime.Running {
		return from
	}
	return runtime.Never
}
