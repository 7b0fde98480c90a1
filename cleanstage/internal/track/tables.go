package track

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/surmise-spe/surmise/cleanstage/internal/prior"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// given holds the tables of the period in hand, once they have been checked.
type given struct {
	Tables
	// known is nil unless that clause names a table.
	known *tuple.Batch
}

// checkTables refuses a table that has changed and lacks a value.
func (t *Tracker) checkTables(in prior.Inputs) error {
	tables := given{Tables: t.config.Tables(in)}
	var labelled []int
	if known := t.config.Known; known != nil && known.Kind == runtime.Table {
		tables.known = in.Of(known.ID)
		labelled = append(slices.Clip(known.Tag), known.Place)
	}
	if tables == t.given {
		return nil
	}
	t.given = tables
	pair := []int{0, 1}
	return cmp.Or(
		checkValues(tables.Covers, "covers", pair),
		checkValues(tables.Paths, "paths", pair),
		checkValues(tables.known, "known", labelled),
	)
}

// checkValues requires some columns in each row of a table, which may be nil.
func checkValues(table *tuple.Batch, clause string, columns []int) error {
	if table == nil {
		return nil
	}
	for _, c := range columns {
		if row := slices.Index(table.Cols[c], tuple.Null); row >= 0 {
			return fmt.Errorf("row %d of the %s table has no %s", row+1, clause, table.Schema[c].Name)
		}
	}
	return nil
}

// adoptTables takes in those that have changed.
func (t *Tracker) adoptTables() {
	if t.site.tables == nil || *t.site.tables != t.given.Tables {
		t.site.adopt(t.given.Tables)
		t.queue.clear() // a frame's crowd depends on the antennas' places
	}
	t.references.adopt(t, t.given.known)
}
