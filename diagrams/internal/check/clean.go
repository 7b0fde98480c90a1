package check

import (
	"maps"
	"slices"

	"github.com/surmise-spe/surmise/cleanstage"
	"github.com/surmise-spe/surmise/diagrams/internal/source"
	"github.com/surmise-spe/surmise/diagrams/internal/syntax"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// markCleaned finds the streams that the clean block mentions. They get a Raw
// relation of their own, so this is known before any is compiled.
func (c *checker) markCleaned() {
	for _, s := range c.tree.Statements {
		for _, name := range s.Cleans() {
			if d, ok := c.byName[source.Fold(name.String())]; ok {
				d.cleaned = true
				d.tracked = d.tracked || s.Track != nil && name == s.Track.Stream
				d.smoothed = d.smoothed || s.Smooth != nil
			}
		}
	}
}

// A cleanBlock gathers the rules of all the diagram's clean blocks.
type cleanBlock struct {
	*checker
	tables      map[runtime.ID]runtime.Relation
	constraints []cleanstage.Constraint
	// names has the name of each constraint, and given all that may be said only once.
	names []*syntax.Name
	given once
}

func (c *checker) cleanStage() {
	b := &cleanBlock{checker: c, tables: map[runtime.ID]runtime.Relation{}, given: once{}}
	for _, s := range c.tree.Statements {
		switch {
		case s.Domain != nil:
			b.domain(s.Domain)
		case s.Track != nil:
			b.track(s.Track)
		case s.Smooth != nil:
			b.smooth(s.Smooth)
		case s.Constraint != nil:
			b.constraint(s.Constraint)
		}
	}
	config := cleanstage.Config{
		Clock:       c.graph.Clock,
		Arithmetic:  c.graph.Arithmetic,
		Hindsight:   c.graph.Hindsight,
		Constraints: b.constraints,
		Partition:   c.diagram.Partition,
	}
	for _, d := range c.declarations {
		if d.cleaned && d.raw != nil {
			d.cleaning.Raw = d.raw.Relation
			d.cleaning.Cleaned = d.relation.Relation
			config.Streams = append(config.Streams, d.cleaning)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(b.tables)) {
		config.Tables = append(config.Tables, b.tables[id])
	}
	if len(config.Streams) > 0 || len(config.Constraints) > 0 {
		b.plan(config)
	}
}

func (b *cleanBlock) plan(config cleanstage.Config) {
	plan, faults := cleanstage.NewPlan(config)
	for _, fault := range faults {
		name := b.names[fault.Constraint]
		b.Errorf(name.Span(), "constraint %s: %s", name, fault.Message)
	}
	if plan == nil {
		return
	}
	b.graph.Clean = append(b.graph.Clean, plan.Node())
	for i, description := range plan.Describe() {
		for _, warning := range description.Warnings {
			b.Warnf(b.names[i].Span(), "constraint %s: %s", b.names[i], warning)
		}
	}
}

// table returns a table that the stage is to read, or nil.
func (b *cleanBlock) table(name *syntax.Name, place string) *relation {
	d := b.lookUpInput(name, place, "table")
	if d == nil {
		return nil
	}
	b.tables[d.relation.ID] = d.relation.Relation
	return d.relation
}

func (b *cleanBlock) domain(domain *syntax.Domain) {
	d := b.lookUpInput(domain.Stream, "a domain", "stream")
	table := b.table(domain.Table, "a domain's list of values")
	if d == nil || table == nil {
		return
	}
	cols, found := b.groupColumns(d.relation, []*syntax.Expr{domain.Column.Expr()}, "a domain")
	tableCol, tableFound := b.columnOf(table, domain.TableColumn.Expr())
	if !found || !tableFound {
		return
	}
	column := d.relation.Schema[cols[0]]
	if b.first(b.given, "the domain of "+d.relation.Name+"."+column.Name, domain.Column.Span()) &&
		b.sameType(column, table, tableCol, domain.TableColumn.Span()) {
		declared := cleanstage.Domain{Column: cols[0], Table: table.ID, TableColumn: tableCol}
		d.cleaning.Domains = append(d.cleaning.Domains, declared)
	}
}

// sameType reports whether a table's column can hold the values of a stream's.
func (b *cleanBlock) sameType(column tuple.Column, table *relation, col int, at source.Span) bool {
	other := table.Schema[col]
	if column.Type != other.Type && column.Type != tuple.Unknown && other.Type != tuple.Unknown {
		b.Errorf(at, "%s.%s is of type %s, but %s is of type %s", table.Name, other.Name, other.Type, column.Name, column.Type)
	}
	return column.Type == other.Type
}
