package operators

import (
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/probops"
	"github.com/surmise-spe/surmise/runtime"
)

// CountDistinct gives the expected number of different values in a column, not
// counting null.
type CountDistinct struct {
	Grouping
	Column    int
	Arguments []runtime.Parameter
}

// Schema returns the columns that [Grouping] describes, then the float "count".
func (c CountDistinct) Schema(in tuple.Schema) tuple.Schema {
	return append(c.schema(in), tuple.Column{Name: "count", Type: tuple.Float})
}

// Spec implements [runtime.Plan].
func (c CountDistinct) Spec() runtime.Spec { return c.spec("CountDistinct", c.Arguments) }

// Sources implements [Plan].
func (c CountDistinct) Sources([]runtime.Relation) []Source {
	return append(c.sources(), derived(0, c.Column))
}

// Analyse implements [Plan].
func (c CountDistinct) Analyse(inputs []Dependence) (Plan, Dependence) {
	c.dependence = inputs[0]
	return c, inputs[0].figures(inputs[0].combined().estimated).delayed(c.Window.lag())
}

// Linking implements [Plan].
func (c CountDistinct) Linking() Linking {
	return c.windowLinking(func(l *Linkage) Plan {
		c.linkage = l
		return c
	})
}

// EventMemory implements [Plan].
func (CountDistinct) EventMemory() int64 { return 0 }

// ReadsP implements [Plan].
func (CountDistinct) ReadsP() bool { return false }

// Worlds implements [Plan].
func (c CountDistinct) Worlds() Worlds {
	w := c.worlds()
	w.Figures = []Measure{{Name: "count", Function: Count}}
	w.Additive = true
	w.Terms = []int{c.Column}
	return w
}

// Start implements [runtime.Plan].
func (c CountDistinct) Start(env runtime.Env) runtime.Operator {
	r := &counter{col: c.Column, column: env.Inputs[0].Schema[c.Column], keys: tuple.NewKeys(1)}
	w := newReduction(c.Grouping, env, r, nil).worker(c.Grouping, env)
	if c.linkage != nil {
		w = newHandover(w, newLinkedWindow(c.Grouping, []int{c.Column}, env), c.Window)
	}
	return start(env, w)
}

// A figure is a number with a bound on its error.
type figure struct{ value, margin float64 }

// A counter adds up, over the values, the probability that each occurs.
type counter struct {
	col    int
	column tuple.Column

	keys    *tuple.Keys
	numbers []int32
	groups  tuple.Groups
	tallies probops.Tallies
}

func (c *counter) Operands() tuple.Schema { return tuple.Schema{c.column} }

func (c *counter) Evaluate(f *firing) ([][]tuple.Value, error) {
	return f.inputs[0].Cols[c.col : c.col+1], nil
}

// occurrences returns the different values, null too, with the probability that
// each occurs. The margins are nil if all are exact.
func (c *counter) occurrences(
	s *probops.Solver, b *tuple.Batch, rows []int32,
) (values []tuple.Value, p, margins []float64) {
	cols := b.Cols
	if len(rows) < b.Len {
		cols = [][]tuple.Value{tuple.Gather(cols[0], rows)}
	}
	c.keys.Reset()
	c.numbers = c.keys.Add(c.numbers, cols, len(rows))
	values = c.keys.Columns()[0]
	if p, ok := c.tallies.Or(b.Events, rows, c.numbers, len(values)); ok && b.Margins == nil {
		return values, p, nil
	}
	c.groups.Fill(c.numbers, len(values))
	for i, position := range c.groups.Rows {
		c.groups.Rows[i] = rows[position]
	}
	p = make([]float64, len(values))
	margins = make([]float64, len(values))
	for i := range values {
		x := existenceOf(s, b, c.groups.Of(int32(i)))
		p[i] = x.event.P()
		margins[i] = max(x.margin, x.event.Margin())
	}
	return values, p, margins
}

func (c *counter) Summarise(s *probops.Solver, b *tuple.Batch, rows []int32) (count figure) {
	values, p, margins := c.occurrences(s, b, rows)
	for i, v := range values {
		if v == tuple.Null {
			continue
		}
		count.value += p[i]
		if margins != nil {
			count.margin += margins[i]
		}
	}
	return count
}

func (*counter) Result(dst []tuple.Value, count figure) ([]tuple.Value, probops.Event, float64) {
	return append(dst, tuple.FloatValue(count.value)), probops.Certain(), count.margin
}

func (c *counter) NewHistory(g Grouping, dict *tuple.Dictionary) history[figure] {
	if g.separable() {
		return &valueHistory{counter: c, values: make(map[tuple.Value]*stacks[figure])}
	}
	return newTupleHistory(c, c.Operands(), dict)
}
