package cleanstage

import (
	"slices"

	"github.com/surmise-spe/surmise/cleanstage/internal/match"
	"github.com/surmise-spe/surmise/internal/core/snapshot"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// A domain is the values over which a free key column ranges, as a table of one
// column: those of a table's column, or else all that the stream has had.
type domain struct {
	match.Relation
	column int
	// table is nil if the values come from the stream.
	table       *match.Relation
	tableColumn int
	// loaded is the table's version.
	loaded  int
	values  *tuple.Keys
	numbers []int32
}

// domainOf returns a column's domain, which from then on is kept up to date.
func (s *stream) domainOf(column int) *match.Relation {
	i := slices.IndexFunc(s.domains, func(d *domain) bool { return d.column == column })
	if i >= 0 {
		return &s.domains[i].Relation
	}
	d := &domain{column: column, values: tuple.NewKeys(1)}
	d.Schema = s.Schema[column : column+1]
	d.table, d.tableColumn = s.declaredDomain(column)
	if d.isLearned() {
		d.Name = "the values seen so far"
	} else {
		d.Name = d.table.Name + "." + d.table.Schema[d.tableColumn].Name
	}
	s.domains = append(s.domains, d)
	return &d.Relation
}

func (s *stream) declaredDomain(column int) (table *match.Relation, tableColumn int) {
	for _, d := range s.Domains {
		if d.Column == column {
			return s.stage.relations[d.Table], d.TableColumn
		}
	}
	return nil, 0
}

func (d *domain) isLearned() bool { return d.table == nil }

func (d *domain) update(raw *tuple.Batch) {
	switch {
	case d.isLearned():
		d.add(raw.Cols[d.column][:raw.Len])
	case d.loaded != d.table.Version:
		d.loaded = d.table.Version
		d.values.Reset()
		d.Len = 0
		d.Version++
		d.add(d.table.Cols[d.tableColumn])
	}
}

func (d *domain) add(values []tuple.Value) {
	if len(values) == 0 {
		return
	}
	d.numbers = d.values.Add(d.numbers, [][]tuple.Value{values}, len(values))
	if d.values.Len() > d.Len {
		d.Len = d.values.Len()
		d.Cols = d.values.Columns()
		d.Version++
	}
}

func (s *stream) snapshotDomains(e *snapshot.Encoder) {
	for _, d := range s.domains {
		if d.isLearned() {
			e.Column(d.Schema[0].Type, d.values.Columns()[0])
		}
	}
}

func (s *stream) restoreDomains(decoder *snapshot.Decoder) {
	for _, d := range s.domains {
		if d.isLearned() {
			d.add(decoder.Column(d.Schema[0].Type))
		}
	}
}
