package worlds

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/operators"
	"github.com/surmise-spe/surmise/probops"
	"github.com/surmise-spe/surmise/runtime"
)

// A checker checks one node.
type checker struct {
	ctx       context.Context
	graph     *runtime.Graph
	node      runtime.Node
	tolerance float64
	report    *Report
}

// A judge compares one real batch of results with those of the worlds.
type judge interface {
	observe(w probops.World, results *tuple.Batch)
	// verdict describes each disagreement.
	verdict() []string
}

// checkSpans checks each period with those before it that it can depend on.
func (c *checker) checkSpans(periods []*runtime.Period) error {
	spec, reach := c.node.Plan.Spec(), int64(1)
	for _, window := range spec.Windows {
		if window.Unit == runtime.Rows || window.Unit == runtime.Carried {
			return c.checkSpan(periods, 0)
		}
		reach = max(reach, window.Size)
	}
	first := 0
	for i, p := range periods {
		for periods[first].Number <= p.Number-reach {
			first++
		}
		idle := spec.Trigger.Unit == runtime.Periods && (p.Number+1)%max(1, spec.Trigger.Size) != 0
		if idle && !slices.ContainsFunc(c.node.Outputs, func(id runtime.ID) bool { return p.Batches[id].Len > 0 }) {
			continue
		}
		if err := c.checkSpan(periods[first:i+1], i-first); err != nil {
			return err
		}
	}
	return nil
}

// checkSpan runs the periods in each world, and checks all but the first few.
func (c *checker) checkSpan(periods []*runtime.Period, skip int) error {
	worlds, err := c.worlds(periods, c.node.Inputs)
	if err != nil {
		return err
	}
	graph, newJudge := c.alone()
	judges := make([][]judge, len(periods))
	for i := skip; i < len(periods); i++ {
		for _, id := range c.node.Outputs {
			judges[i] = append(judges[i], newJudge(periods[i].Batches[id]))
		}
	}
	for w := range worlds {
		engine := runtime.NewEngine(graph, runtime.State{})
		for i, p := range periods {
			there := c.within(w, p)
			if err := cmp.Or(c.ctx.Err(), engine.Step(c.ctx, there)); err != nil {
				return fmt.Errorf("in a possible world: %w", err)
			}
			for output, j := range judges[i] {
				j.observe(w, there.Batches[c.node.Outputs[output]])
			}
		}
	}
	for i, p := range periods {
		for _, j := range judges[i] {
			c.complain(p, j.verdict())
		}
	}
	return nil
}

// checkGiven checks only that each result's probability is that of its event.
func (c *checker) checkGiven(periods []*runtime.Period) error {
	for _, p := range periods {
		for _, id := range c.node.Outputs {
			worlds, err := c.worlds([]*runtime.Period{p}, []runtime.ID{id})
			if err != nil {
				return err
			}
			j := c.newTupleJudge(p.Batches[id])
			for w := range worlds {
				j.observe(w, existing(w, p.Batches[id]))
			}
			c.complain(p, j.verdict())
		}
	}
	return nil
}

func (c *checker) worlds(periods []*runtime.Period, relations []runtime.ID) (iter.Seq[probops.World], error) {
	worlds, count := probops.Worlds(eventsOf(periods, relations))
	if count > maxWorlds {
		at := c.graph.Clock.Text(periods[len(periods)-1].Number)
		return nil, fmt.Errorf("%s, in the period at %s: %w: %.3g, over the limit of %d; use fewer uncertain tuples", c.node.Name, at, ErrTooLarge, count, maxWorlds)
	}
	c.report.Worlds += int(count)
	return worlds, nil
}

// alone returns a graph with only the node, as it is run in a world, and the
// judge for its results.
func (c *checker) alone() (*runtime.Graph, func(*tuple.Batch) judge) {
	g := &runtime.Graph{Clock: c.graph.Clock, Start: runtime.NoStart, Relations: c.graph.Relations, Query: []runtime.Node{c.node}}
	switch plan := c.node.Plan.(type) {
	case operators.CountDistinct:
		count := []operators.Measure{{Name: "count", Function: operators.Count}}
		return g, func(b *tuple.Batch) judge { return c.newFigureJudge(b, count) }
	case operators.Aggregate:
		raw := rawFigures(plan)
		g.Query[0].Plan, g.Relations = raw, slices.Clone(g.Relations)
		g.Relations[c.node.Outputs[0]].Schema = raw.Schema(g.Relations[c.node.Inputs[0]].Schema)
		return g, func(b *tuple.Batch) judge { return c.newFigureJudge(b, plan.Measures) }
	}
	return g, c.newTupleJudge
}

// within returns a period's input as it is in one world.
func (c *checker) within(w probops.World, p *runtime.Period) *runtime.Period {
	there := c.graph.NewPeriod(p.Number, p.Phase, p.Dict)
	for _, id := range c.node.Inputs {
		there.Batches[id] = existing(w, p.Batches[id])
	}
	// While draining, Except answers for a table if a window has just closed. The
	// window closes in the worlds where it is empty, too.
	if _, ok := c.node.Plan.(operators.Except); ok && p.Batches[c.node.Inputs[1]].Len > 0 {
		there.Phase = runtime.Running
	}
	return there
}

// existing returns the tuples that exist in a world, as certain ones.
func existing(w probops.World, b *tuple.Batch) *tuple.Batch {
	if b.Events.AllCertain() {
		return b
	}
	var rows []int32
	for row := range b.Len {
		if w.Holds(b.Events.At(row)) {
			rows = append(rows, int32(row))
		}
	}
	there := b.Gather(rows)
	there.Events, there.Margins = probops.Events{}, nil
	return there
}

func (c *checker) complain(p *runtime.Period, problems []string) {
	for _, problem := range problems[:min(len(problems), maxMismatches-len(c.report.Mismatches))] {
		c.report.Mismatches = append(c.report.Mismatches, fmt.Sprintf("%s, in the period at %s: %s", c.node.Name, c.graph.Clock.Text(p.Number), problem))
	}
}

// agrees reports whether a figure is as near to the worlds' as it should be.
func (c *checker) agrees(got, want, margin float64) bool {
	return math.Abs(got-want) <= margin+c.tolerance*max(1, math.Abs(want))
}

func marginOf(b *tuple.Batch, row int) float64 {
	if b.Margins == nil {
		return 0
	}
	return b.Margins[row]
}

// A catalogue numbers tuples by the values of their first columns.
type catalogue struct {
	keys   *tuple.Keys
	schema tuple.Schema
	dict   *tuple.Dictionary
}

func newCatalogue(b *tuple.Batch, width int) catalogue {
	return catalogue{keys: tuple.NewKeys(width), schema: b.Schema[:width], dict: b.Dict}
}

func (c catalogue) number(b *tuple.Batch) []int32 {
	return c.keys.Add(nil, b.Cols[:len(c.schema)], b.Len)
}

func (c catalogue) describe(number int, zone *time.Location) string {
	var text []string
	for col, values := range c.keys.Columns() {
		text = append(text, fmt.Sprintf("%s=%s", c.schema[col].Name, tuple.AppendText(nil, c.schema[col].Type, values[number], c.dict, zone)))
	}
	return "(" + strings.Join(text, ", ") + ")"
}
