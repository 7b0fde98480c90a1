package worlds

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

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
	plan      operators.Plan
	tolerance float64
	report    *Report
}

// A comparison compares one real batch of results with those of the worlds.
type comparison interface {
	// observe takes the results in a world of one part of the input.
	observe(part int, w probops.World, results *tuple.Batch)
	// mismatches describes each disagreement.
	mismatches() []string
}

func (c *checker) resultsIn(p *runtime.Period) *tuple.Batch { return p.Batches[c.node.Outputs[0]] }

// checkSpans checks each period with those before it that it can depend on.
func (c *checker) checkSpans(periods []*runtime.Period) error {
	spec := c.plan.Spec()
	reach := int64(1)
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
		if idle && c.resultsIn(p).Len == 0 {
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
	comparisons := make([]comparison, len(periods))
	for i := skip; i < len(periods); i++ {
		comparisons[i] = c.newComparison(c.resultsIn(periods[i]))
	}
	parts := []part{c.inputOf(periods)}
	if _, count := probops.Worlds(parts[0].events()); count > fewWorlds || c.plan.Worlds().Linkage != nil {
		parts = c.split(parts[0])
	}
	for number, part := range parts {
		err := c.eachWorld(periods, part, func(w probops.World, results []*tuple.Batch) {
			for i := skip; i < len(periods); i++ {
				comparisons[i].observe(number, w, results[i])
			}
		})
		if err != nil {
			return err
		}
	}
	for i := skip; i < len(periods); i++ {
		c.complain(periods[i], comparisons[i].mismatches())
	}
	return nil
}

// eachWorld runs the node on a part of its input, in each of that part's worlds.
func (c *checker) eachWorld(periods []*runtime.Period, in part, observe func(probops.World, []*tuple.Batch)) error {
	outcomes, err := c.outcomes(periods, in)
	if err != nil {
		return err
	}
	_, each := probops.Worlds(outcomes[0].events())
	if err := c.admit(each*float64(len(outcomes)), periods[len(periods)-1]); err != nil {
		return err
	}
	alone := c.alone()
	for _, o := range outcomes {
		worlds, _ := probops.Worlds(o.events())
		for w := range worlds {
			results, err := c.run(alone, periods, o.part, w)
			if err != nil {
				return fmt.Errorf("in a possible world: %w", err)
			}
			w.P *= o.p
			observe(w, results)
		}
	}
	return nil
}

// checkGiven checks only that each result's probability is that of its event.
func (c *checker) checkGiven(periods []*runtime.Period) error {
	for _, p := range periods {
		results := c.resultsIn(p)
		comparison := c.newTupleComparison(results)
		for row := range results.Len {
			result := results.Gather([]int32{int32(row)})
			worlds, count := probops.Worlds([]probops.Event{result.Events.At(0)})
			if err := c.admit(count, p); err != nil {
				return err
			}
			for w := range worlds {
				comparison.observe(row, w, existing(w, result))
			}
		}
		c.complain(p, comparison.mismatches())
	}
	return nil
}

// admit counts the worlds that a period's results need, unless they are too many.
func (c *checker) admit(worlds float64, p *runtime.Period) error {
	if worlds > maxWorlds {
		return fmt.Errorf("%s: %w: %.3g, over the limit of %d; use fewer uncertain tuples",
			c.where(p), ErrTooLarge, worlds, maxWorlds)
	}
	c.report.Worlds += int(worlds)
	return nil
}

// alone returns a graph with only the node, as it is run in a world. Its relations
// are the node's inputs, in order, and then its result.
func (c *checker) alone() *runtime.Graph {
	g := &runtime.Graph{Clock: c.graph.Clock, Start: runtime.NoStart, Arithmetic: c.graph.Arithmetic}
	node := runtime.Node{Name: c.node.Name, Plan: c.plan}
	for _, id := range c.node.Inputs {
		node.Inputs = append(node.Inputs, g.Add(c.graph.Relations[id]))
	}
	result := c.graph.Relations[c.node.Outputs[0]]
	worlds := c.plan.Worlds()
	if worlds.With != nil {
		raw := worlds.With(rawFigures(worlds.Figures))
		node.Plan = raw
		result.Schema = raw.Schema(g.Relations[0].Schema)
	}
	node.Outputs = []runtime.ID{g.Add(result)}
	g.Query = []runtime.Node{node}
	return g
}

func (c *checker) newComparison(actual *tuple.Batch) comparison {
	figures := c.plan.Worlds().Figures
	if figures != nil {
		return c.newFigureComparison(actual, figures)
	}
	return c.newTupleComparison(actual)
}

// run returns the results of each period, for a part of the input in one world.
func (c *checker) run(alone *runtime.Graph, periods []*runtime.Period, in part, w probops.World) ([]*tuple.Batch, error) {
	engine := runtime.NewEngine(alone, runtime.State{})
	results := make([]*tuple.Batch, len(periods))
	for i, p := range periods {
		there := alone.NewPeriod(p.Number, c.phaseOf(p), p.Dict)
		for input, b := range in[i] {
			there.Batches[input] = existing(w, b)
		}
		if err := cmp.Or(c.ctx.Err(), engine.Step(c.ctx, there)); err != nil {
			return nil, err
		}
		results[i] = there.Batches[len(in[i])]
	}
	return results, nil
}

// phaseOf returns a period's phase in a world. While draining, an operator answers
// for a table if a window before it has just closed. That window closes in the
// worlds where it is empty, too.
func (c *checker) phaseOf(p *runtime.Period) runtime.Phase {
	hasTuples := func(id runtime.ID) bool { return c.graph.Relations[id].Kind != runtime.Table && p.Batches[id].Len > 0 }
	if c.plan.Partitioning().AnswersForTable && slices.ContainsFunc(c.node.Inputs, hasTuples) {
		return runtime.Running
	}
	return p.Phase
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
	there.Events = probops.Events{}
	there.Margins = nil
	return there
}

func (c *checker) where(p *runtime.Period) string {
	return fmt.Sprintf("%s, in the period at %s", c.node.Name, c.graph.Clock.Text(p.Number))
}

func (c *checker) complain(p *runtime.Period, problems []string) {
	room := maxMismatches - len(c.report.Mismatches)
	for _, problem := range problems[:min(len(problems), room)] {
		c.report.Mismatches = append(c.report.Mismatches, c.where(p)+": "+problem)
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
