package input

import (
	"errors"
	"fmt"
	"slices"

	"github.com/surmise-spe/surmise/connectors/internal/cell"
	"github.com/surmise-spe/surmise/connectors/internal/jsonsplit"
	"github.com/surmise-spe/surmise/connectors/internal/sheet"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/internal/core/wording"
)

// A column that stays null to the end is likely a mistake, and absences looks out
// for that. In JSON, which has no header, it is the only sign of a misspelled path.
type absences struct {
	source    endpoint.Source
	selectors []endpoint.Selector
	filled    []bool // by field
	rows      int
	// The first JSON file, and its start.
	file   string
	sample []byte
}

func newAbsences(source endpoint.Source, selectors []endpoint.Selector) absences {
	return absences{source: source, selectors: selectors, filled: make([]bool, len(source.Fields))}
}

func (a *absences) watch(t *text) {
	if a.sample == nil {
		a.file = t.name
		a.sample = t.kept(t.sample)
	}
}

func (a *absences) note(b *tuple.Batch) {
	a.rows += b.Len
	for c, values := range b.Cols {
		a.filled[c] = a.filled[c] || slices.ContainsFunc(values, func(v tuple.Value) bool { return v != tuple.Null })
	}
}

// missing returns an error if the sample lacks one of a field's paths, and
// whether it has one much like it.
func (a *absences) missing(field int, outline jsonsplit.Outline) (near bool, _ error) {
	for _, selector := range a.source.Fields[field].Selectors() {
		if selector.ByName() && len(outline.Paths) > 0 && !outline.Has(selector.Name) {
			near = sheet.Nearest(selector.Name, outline.Paths, a.selectors) != ""
			return near, fmt.Errorf("%s: %w", a.file, sheet.Missing(selector.Name, outline.Paths, a.selectors))
		}
	}
	return false, nil
}

func (a *absences) records() string { return a.source.Options.Text("records", "") }

// explain replaces a complaint that the first row has no time, if no row has.
func (a *absences) explain(err error) error {
	rejection, ok := errors.AsType[endpoint.Rejection](err)
	if !ok || rejection.Reason != cell.NoTime || rejection.File != a.file {
		return err
	}
	outline := jsonsplit.OutlineOf(a.sample).Within(a.records())
	if _, missing := a.missing(0, outline); missing != nil {
		return fmt.Errorf("%w\n%w", err, missing)
	}
	return err
}

// check is called at the end. A key that was never there is an error if it looks
// misspelled or is the first, and otherwise may just be optional.
func (a *absences) check(warn func(string)) error {
	if !slices.Contains(a.filled, false) {
		return nil
	}
	outline := jsonsplit.OutlineOf(a.sample)
	path := a.records()
	if path != "" && a.rows == 0 && len(outline.Paths) > 0 && !outline.Has(path) {
		return fmt.Errorf("%s: there are no records at %q; the file has arrays at %q", a.file, path, outline.Arrays)
	}
	outline = outline.Within(path)
	var empty []string
	for field, filled := range a.filled {
		if filled || a.rows == 0 && field > 0 {
			continue
		}
		name := a.source.Fields[field].Name
		near, err := a.missing(field, outline)
		switch {
		case err != nil && (near || field == 0):
			return err
		case err != nil:
			warn(fmt.Sprintf("column %s is null throughout: %v", name, err))
		case a.rows > 0:
			empty = append(empty, name)
		}
	}
	if len(empty) == 1 {
		warn("column " + empty[0] + " is empty in every row")
	} else if len(empty) > 1 {
		warn("columns " + wording.List(empty, "and") + " are empty in every row")
	}
	return nil
}
