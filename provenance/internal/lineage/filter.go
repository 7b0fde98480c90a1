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

// ParseFilter reads conditions of the form COLUMN=VALUE. An empty value is null, and
// one that its column cannot hold is an error.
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
		parsed := Condition{Column: c, Value: value, clock: a.Graph.Clock}
		if _, err := parsed.parse(r.Schema[c].Type); err != nil {
			return nil, fmt.Errorf("the column %s of %s: %w", r.Schema[c].Name, r.Name, err)
		}
		filter = append(filter, parsed)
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
	if t == tuple.String && c.Value != "" {
		return func(v tuple.Value) bool { return v != tuple.Null && dict.Text(v) == c.Value }
	}
	wanted, err := c.parse(t)
	switch {
	case err != nil:
		// It was read for a column of another type, as where a Union mixes ints and floats.
		return func(tuple.Value) bool { return false }
	case c.Value == "" && t == tuple.String:
		return func(v tuple.Value) bool { return v == tuple.Null || dict.Text(v) == "" }
	case t != tuple.Float || wanted == tuple.Null:
		return func(v tuple.Value) bool { return v == wanted }
	}
	slack := 0.0
	if _, decimals, found := strings.Cut(c.Value, "."); found && !strings.ContainsAny(decimals, "eE") {
		slack = 0.5 * math.Pow10(-len(decimals))
	}
	return func(v tuple.Value) bool { return v != tuple.Null && math.Abs(v.Float()-wanted.Float()) <= slack }
}

// parse reads the value as one of a type. Any text is a string, and gives null.
func (c Condition) parse(t tuple.Type) (tuple.Value, error) {
	text := strings.TrimSpace(c.Value)
	number, err := strconv.ParseFloat(text, 64)
	isNumber := err == nil && !math.IsNaN(number) && !math.IsInf(number, 0)
	integer, err := strconv.ParseInt(text, 10, 64)
	isInteger := err == nil
	duration := tuple.ParseDuration(text)
	switch {
	case text == "" || t == tuple.String:
		return tuple.Null, nil
	case t.IsTime():
		return ParseTime(c.clock, text)
	case t == tuple.Float && isNumber:
		return tuple.FloatValue(number), nil
	case t == tuple.Int && isInteger:
		return tuple.Value(integer), nil
	case t == tuple.Int && isNumber && number == float64(int32(number)):
		return tuple.Value(number), nil
	case t == tuple.Duration && duration != tuple.Null:
		return duration, nil
	case t == tuple.Bool && (strings.EqualFold(text, "true") || strings.EqualFold(text, "false")):
		return tuple.BoolValue(strings.EqualFold(text, "true")), nil
	}
	return 0, fmt.Errorf("%q is no %s", c.Value, t)
}
