package lineage

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// A Filter is some conditions on the tuples of a relation, which must all hold.
type Filter []Condition

// A Condition says that a column has a value, as a user wrote it.
type Condition struct {
	Column int
	Value  string
	clock  runtime.Clock
}

// ParseFilter reads conditions of the form COLUMN=VALUE. An empty value is null.
func (a *Archive) ParseFilter(r runtime.Relation, conditions []string) (Filter, error) {
	var filter Filter
	for _, condition := range conditions {
		name, value, ok := strings.Cut(condition, "=")
		if !ok {
			return nil, fmt.Errorf("%q is not of the form COLUMN=VALUE", condition)
		}
		c := r.Schema.Index(strings.TrimSpace(name))
		if c < 0 {
			var names []string
			for _, column := range r.Schema {
				names = append(names, column.Name)
			}
			return nil, fmt.Errorf("%s has no column %q; it has %s", r.Name, name, strings.Join(names, ", "))
		}
		filter = append(filter, Condition{Column: c, Value: value, clock: a.Graph.Clock})
	}
	return filter, nil
}

// Rows returns those of a batch that meet the conditions.
func (f Filter) Rows(b *tuple.Batch) []int32 {
	rows := make([]int32, b.Len)
	for row := range rows {
		rows[row] = int32(row)
	}
	for _, condition := range f {
		values := b.Cols[condition.Column]
		holds := condition.test(b.Schema[condition.Column].Type, b.Dict)
		rows = slices.DeleteFunc(rows, func(row int32) bool { return !holds(values[row]) })
	}
	return rows
}

// test returns the condition as a function of a value. A float need agree only in the
// decimals given.
func (c Condition) test(t tuple.Type, dict *tuple.Dictionary) func(tuple.Value) bool {
	if at, err := ParseTime(c.clock, c.Value); err == nil && t.IsTime() {
		return func(v tuple.Value) bool { return v == at }
	}
	if number, err := strconv.ParseFloat(c.Value, 64); err == nil && t == tuple.Float {
		slack := 0.0
		if _, decimals, found := strings.Cut(c.Value, "."); found && !strings.ContainsAny(decimals, "eE") {
			slack = 0.5 * math.Pow10(-len(decimals))
		}
		return func(v tuple.Value) bool { return v != tuple.Null && math.Abs(v.Float()-number) <= slack }
	}
	var text []byte
	return func(v tuple.Value) bool {
		text = tuple.AppendText(text[:0], t, v, dict, c.clock.Zone)
		return string(text) == c.Value
	}
}
