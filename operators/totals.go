package operators

import (
	"math"
	"slices"

	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// totals adds up the cells of a [linkedWindow]. Things are independent, so a value fails
// to occur with the product of its cells' chances of failing. That is kept as a sum of
// logarithms, from which a cell can be taken out again.
type totals struct {
	// results has a total for each group. For a count it adds up those of the group's
	// values, and otherwise values is nil and it is of cells.
	results, values *registry[*total]
	// retired is how many cells have gone since values was pruned.
	retired int
}

type total struct {
	cells int
	sum   exactSum
	// result is the group's total, which may be this one.
	result *total
	// isNull marks a value that is not counted.
	isNull bool
}

func newTotals(by, counted tuple.Schema) *totals {
	newTotal := func() *total { return new(total) }
	t := &totals{results: newRegistry(by, newTotal)}
	if len(counted) > 0 {
		t.values = newRegistry(slices.Concat(by, counted), newTotal)
	}
	return t
}

func (t *totals) counts() bool { return t.values != nil }

func (t *totals) answersNothing() bool { return t.counts() && len(t.results.schema) == 0 }

// occurs returns the probability that any of the total's cells has a tuple.
func (t *total) occurs() float64 { return -math.Expm1(-t.sum.value()) }

// set gives a cell another probability.
func (t *totals) set(g *group[cell], p float64) {
	c := &g.state
	if c.total != nil {
		t.account(c, -1)
	} else {
		c.total = t.find(g.key)
	}
	c.p = p
	t.account(c, +1)
}

func (t *totals) remove(c *cell) {
	t.account(c, -1)
	c.total = nil
	t.retired++
}

// find returns the total for a cell's key, which begins with the group and the value.
func (t *totals) find(key []tuple.Value) *total {
	result := t.results.item(key)
	if !t.counts() {
		result.result = result
		return result
	}
	value := t.values.item(key)
	value.result = result
	value.isNull = key[len(t.results.schema)] == tuple.Null
	return value
}

// account adds a cell to its totals, or takes it away if sign is -1.
func (t *totals) account(c *cell, sign int64) {
	const certainty = 40 // a logarithm that leaves nothing of 1
	before := c.total.occurs()
	c.total.cells += int(sign)
	c.total.sum.add(sign, min(certainty, -math.Log1p(-c.p)))
	if !t.counts() {
		return
	}
	result := c.total.result
	result.cells += int(sign)
	if !c.total.isNull {
		result.sum.add(-1, before)
		result.sum.add(+1, c.total.occurs())
	}
}

func (t *totals) prune() {
	isEmpty := func(t *total) bool { return t.cells == 0 }
	t.results.prune(isEmpty)
	if t.counts() && 2*t.retired > len(t.values.items) {
		t.values.prune(isEmpty)
		t.retired = 0
	}
}
