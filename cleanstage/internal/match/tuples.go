package match

// This file lists the tuples behind a binding one by one, for lineage and messages.

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/surmise-spe/surmise/internal/core/reuse"
	"github.com/surmise-spe/surmise/internal/core/scalar"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// A Tuple is one that an alias has bound. It is valid until the period is remembered.
type Tuple struct {
	view *view
	row  int32
}

// IsVariable reports whether the tuple is of this period of a cleaned stream.
func (t Tuple) IsVariable() bool { return t.view.isVariable(t.row) }

// Variable returns the number of a tuple that is a variable.
func (t Tuple) Variable() int32 { return t.view.variable(t.row) }

// Ref names a tuple that is fixed. Its row is -1 if it has no name.
func (t Tuple) Ref() runtime.Ref { return t.view.ref(t.row) }

// String names the tuple by its key, and by the other columns that the constraint reads.
func (t Tuple) String() string {
	v := t.view
	columns := v.Key
	if v.isStream() {
		columns = v.stored[1:]
	} else if len(columns) == 0 {
		columns = AllColumns(v.Schema)
	}
	clock := v.scope.env.Clock
	text := Text(&v.batch, v.Name, t.row, columns, clock.Zone)
	if t.row < v.past {
		text += " at " + clock.Text(v.period(t.row))
	}
	return text
}

// Text writes some columns of a tuple, as in "books(bid=b34)".
func Text(batch *tuple.Batch, name string, row int32, columns []int, zone *time.Location) string {
	cells := make([]string, len(columns))
	for i, c := range columns {
		value := "null"
		if batch.Cols[c][row] != tuple.Null {
			value = batch.Text(int(row), c, zone)
		}
		cells[i] = batch.Schema[c].Name + "=" + value
	}
	return name + "(" + strings.Join(cells, ", ") + ")"
}

// AllColumns returns the position of each column.
func AllColumns(schema tuple.Schema) []int {
	columns := make([]int, len(schema))
	for c := range columns {
		columns[c] = c
	}
	return columns
}

// Premise returns a binding's tuple for each alias of the FORALL.
func (m *Matcher) Premise(binding int32) []Tuple {
	var tuples []Tuple
	for _, alias := range m.pattern.ForAll.From {
		tuples = append(tuples, m.bound(binding, alias))
	}
	return tuples
}

// FindWitnesses records the first result of each EXISTS for each binding. It must
// run before the solver does, since EXISTS judges by priors.
func (m *Matcher) FindWitnesses() {
	m.witnesses = make(map[int32][]Tuple)
	m.addWitnesses(m.pattern.ForAll.Where, &m.bindings, m.env.sequence(m.bindings.n))
}

// Witnesses returns what FindWitnesses found for a binding.
func (m *Matcher) Witnesses(binding int32) []Tuple { return m.witnesses[binding] }

// addWitnesses takes a frame, and the binding that each of its positions extends.
func (m *Matcher) addWitnesses(where *scalar.Expr, in *frame, bindings []int32) {
	for source, query := range m.pattern.Subselects(where) {
		last := int32(-1)
		m.subqueries[source].run(in, func(f *frame) {
			var firsts []int32
			for i, position := range f.origin {
				if position != last {
					firsts = append(firsts, int32(i))
					last = position
				}
			}
			var found frame
			found.gather(f, firsts)
			owners := reuse.Gathered(nil, bindings, found.origin)
			for i, binding := range owners {
				for _, alias := range query.From {
					m.witnesses[binding] = append(m.witnesses[binding], Tuple{m.views[alias], found.rows[alias][i]})
				}
			}
			m.addWitnesses(query.Where, &found, owners)
		})
	}
}

// A FixedTerm is one of the tuples that [Matcher.Fixed] sums.
type FixedTerm struct {
	Tuple
	Amount float64
}

// FixedTerms lists the fixed tuples that a binding's SELECT matches, oldest first.
func (m *Matcher) FixedTerms(binding int32) []FixedTerm {
	if m.Fixed(m.class[binding]) == 0 {
		return nil
	}
	var one frame
	one.gather(&m.bindings, []int32{binding})
	withHistory := *m.selection
	withHistory.skipsHistory = false

	var found []FixedTerm
	withHistory.run(&one, func(f *frame) {
		amounts := m.amount.of(f)
		for i, row := range f.rows[m.counted.source] {
			term := FixedTerm{Tuple: Tuple{m.counted, row}, Amount: 1}
			if amounts != nil {
				term.Amount = amounts[i]
			}
			if !term.IsVariable() {
				found = append(found, term)
			}
		}
	})
	slices.SortStableFunc(found, func(a, b FixedTerm) int { return cmp.Compare(a.row, b.row) })

	distinct := found[:0]
	for _, term := range found {
		last := len(distinct) - 1
		if last < 0 || distinct[last].row != term.row {
			distinct = append(distinct, term)
		} else if m.addsEachJoinedRow {
			distinct[last].Amount += term.Amount
		}
	}
	return distinct
}
