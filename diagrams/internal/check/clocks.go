package check

import (
	"slices"

	"github.com/surmise-spe/surmise/diagrams/internal/source"
	"github.com/surmise-spe/surmise/diagrams/internal/syntax"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/scalar"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// clockTables compiles the streams' clauses "clocks", which have had to wait for the tables.
func (c *checker) clockTables() {
	for i := range c.diagram.Inputs {
		stream := &c.diagram.Inputs[i].Source
		clauses := c.byName[source.Fold(stream.Name)].statement.Input.Clauses
		at := slices.IndexFunc(clauses, func(clause *syntax.InputClause) bool { return clause.Clocks != nil })
		switch {
		case at < 0 || stream.Table || !c.clockKnown:
		case stream.ByArrival:
			c.Errorf(clauses[at].Head(), `no device's clock is read under "by arrival"`)
		default:
			stream.ClockTable = c.clockTable(stream, clauses[at].Clocks)
		}
	}
}

func (c *checker) clockTable(stream *endpoint.Source, clause *syntax.Clocks) *endpoint.ClockTable {
	d := c.lookUpInput(clause.Table, "clocks", "table")
	if d == nil {
		return nil
	}
	table := d.relation
	clocks := &endpoint.ClockTable{Table: table.Name, Key: table.Key}
	if len(table.Key) == 0 {
		c.Errorf(clause.Table.Span(), "%s needs a key, which says what device each row is about", table.Name)
	}
	for _, col := range table.Key {
		key := table.Schema[col]
		field := stream.Schema().Index(key.Name)
		if field <= 0 || stream.Fields[field].Type != key.Type {
			const format = "%s needs the column %s %s, to match the key of %s"
			c.Errorf(clause.Table.Span(), format, stream.Name, key.Name, key.Type, table.Name)
		}
		clocks.Fields = append(clocks.Fields, field)
	}
	given := once{}
	for _, setting := range clause.Settings {
		name := source.Fold(setting.Name.String())
		switch {
		case !c.first(given, name, setting.Name.Span()):
		case name == "zone" && c.graph.Clock.Type == tuple.Tick:
			c.Errorf(setting.Name.Span(), "a time that is a plain number has no zone; give the period a unit, as in: period 5s")
		case name == "zone":
			clocks.Zone = c.clockColumn(table, setting, tuple.String, "a string")
		case name == "ahead" && c.graph.Clock.Type == tuple.Tick:
			clocks.Ahead = c.clockColumn(table, setting, tuple.Tick, "a plain number, as the period is")
		case name == "ahead":
			clocks.Ahead = c.clockColumn(table, setting, tuple.Duration, "a duration, such as hours * 1h")
		default:
			c.Errorf(setting.Name.Span(), "a clock has no %s%s", setting.Name, hint(name, []string{"zone", "ahead"}, "it has"))
		}
	}
	return clocks
}

// clockColumn returns the function that computes a setting for each of a table's rows.
func (c *checker) clockColumn(
	table *relation, setting *syntax.ClockSetting, t tuple.Type, wanted string,
) func(*tuple.Batch) ([]tuple.Value, error) {
	e := setting.Value.Expr()
	value := c.expression(scopeOf(table), e)
	if value == nil {
		return nil
	}
	if value.Uses(scalar.Now) || value.Uses(scalar.Prob) {
		c.Errorf(e.Span, "%s may use only the columns of %s", setting.Name, table.Name)
	}
	value, ok := scalar.Convert(value, t)
	if !ok {
		c.Errorf(e.Span, "%s must be %s", setting.Name, wanted)
	}
	return func(rows *tuple.Batch) ([]tuple.Value, error) {
		in := scalar.Input{Sources: []scalar.Source{{Batch: rows}}, Len: rows.Len, Dict: rows.Dict}
		return scalar.NewEvaluator(value).Eval(in)
	}
}
