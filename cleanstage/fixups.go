package cleanstage

import (
	"slices"

	"github.com/surmise-spe/surmise/internal/core/reuse"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// maxFixUps is the most tuples that cleaning may add to a stream in one period.
const maxFixUps = 1_000_000

// A fixUp is the best offer for a tuple that was not read.
type fixUp struct {
	prior float64
	time  tuple.Value
	// The binding that offered it, and how many candidates that had.
	rule                *rule
	binding, candidates int32
}

// merge takes the largest prior and the earliest time.
func (f *fixUp) merge(offer fixUp) {
	if f.rule != nil {
		offer.time = min(offer.time, f.time)
	}
	if f.time = offer.time; f.rule == nil || offer.prior > f.prior {
		*f = offer
	}
}

// identities tells a stream's tuples apart, so that none is added twice: by the
// key, or else by every column but the time.
type identities struct {
	columns []int
	keys    *tuple.Keys
	isBuilt bool
	// By number, the first reading and the fix-up that have it, or -1.
	reading, fixUp []int32
	rows           []int32
}

func newIdentities(r runtime.Relation) identities {
	columns := r.Key
	if len(columns) == 0 {
		columns = allColumns(r.Schema)[1:]
	}
	return identities{columns: columns, keys: tuple.NewKeys(len(columns))}
}

func allColumns(schema tuple.Schema) []int {
	columns := make([]int, len(schema))
	for c := range columns {
		columns[c] = c
	}
	return columns
}

// place returns the row of each of n candidates, until the next call, and adds
// those that are new. Values has every column but the time. A stream with no key
// can hold a missed tuple beside an equal one that was read later.
func (s *stream) place(values [][]tuple.Value, n int, wasMissed bool) []int32 {
	ids := &s.identities
	if !ids.isBuilt {
		ids.keys.Reset()
		ids.rows = ids.keys.Add(ids.rows, s.batch.Select(ids.columns), int(s.readings))
		ids.isBuilt, ids.reading, ids.fixUp = true, firstOfEach(ids.reading, ids.rows, ids.keys.Len()), reuse.Filled(ids.fixUp, ids.keys.Len(), -1)
	}
	key := make([][]tuple.Value, len(ids.columns))
	for i, c := range ids.columns {
		key[i] = values[c-1]
	}
	ids.rows = ids.keys.Add(ids.rows, key, n)
	for i, number := range ids.rows {
		if int(number) == len(ids.reading) {
			ids.reading, ids.fixUp = append(ids.reading, -1), append(ids.fixUp, -1)
		}
		if ids.reading[number] >= 0 && (len(s.Key) > 0 || !wasMissed) {
			ids.rows[i] = ids.reading[number]
			continue
		}
		if ids.fixUp[number] < 0 {
			ids.fixUp[number], s.fixUps = s.readings+int32(len(s.fixUps)), append(s.fixUps, fixUp{})
			for c, column := range values {
				s.cols[c+1] = append(s.cols[c+1], column[i])
			}
		}
		ids.rows[i] = ids.fixUp[number]
	}
	return ids.rows
}

// agrees reports whether a tuple has all the values that the ith candidate has.
func (s *stream) agrees(row int32, values [][]tuple.Value, i int) bool {
	for c, column := range values {
		if column[i] != tuple.Null && column[i] != s.cols[c+1][row] {
			return false
		}
	}
	return true
}

// commitFixUps shows a round's offers to the views. If it added a tuple, it
// returns one of the rules that did.
func (s *stream) commitFixUps() (adder *rule) {
	for i, f := range s.fixUps {
		row := int(s.readings) + i
		switch {
		case row == s.n:
			s.n, s.p, s.cols[0], adder = s.n+1, append(s.p, f.prior), append(s.cols[0], f.time), f.rule
		case s.p[row] == f.prior && s.cols[0][row] == f.time:
			continue
		}
		s.p[row], s.cols[0][row] = f.prior, f.time
		s.version++
	}
	return adder
}

// noteFixUps credits each fix-up to the constraint that gave it its prior.
func (r *rule) noteFixUps() {
	count := 0
	for _, f := range r.counted.stream.fixUps {
		if f.rule == r && f.prior > 0 {
			count++
		}
	}
	r.step.Note(runtime.Note{Kind: runtime.FixUps, Subject: r.Name, Count: count})
}

// A domain is the values over which a free key column ranges, as a relation of
// one column: those of a table's column, or else all that the stream has had.
type domain struct {
	relation
	column int
	// table is nil if the values come from the stream.
	table       *relation
	tableColumn int
	loaded      int // the table's version
	values      *tuple.Keys
	numbers     []int32
}

// domainOf returns a column's domain, which from then on is kept up to date.
func (s *stream) domainOf(column int) *domain {
	if i := slices.IndexFunc(s.domains, func(d *domain) bool { return d.column == column }); i >= 0 {
		return s.domains[i]
	}
	d := &domain{column: column, values: tuple.NewKeys(1)}
	d.Schema, d.Name = s.Schema[column:column+1], "the values seen so far"
	if table, tableColumn := s.declaredDomain(column); table != nil {
		d.table, d.tableColumn, d.Name = table, tableColumn, table.Name+"."+table.Schema[tableColumn].Name
	}
	s.domains = append(s.domains, d)
	return d
}

func (s *stream) declaredDomain(column int) (table *relation, tableColumn int) {
	for _, d := range s.Domains {
		if d.Column == column {
			return s.stage.relations[d.Table], d.TableColumn
		}
	}
	return nil, 0
}

func (d *domain) update(raw *tuple.Batch) {
	switch {
	case d.table == nil:
		d.add(raw.Cols[d.column][:raw.Len])
	case d.loaded != d.table.version:
		d.values.Reset()
		d.loaded, d.n, d.version = d.table.version, 0, d.version+1
		d.add(d.table.cols[d.tableColumn])
	}
}

func (d *domain) add(values []tuple.Value) {
	if len(values) == 0 {
		return
	}
	d.numbers = d.values.Add(d.numbers, [][]tuple.Value{values}, len(values))
	if d.values.Len() > d.n {
		d.n, d.cols, d.version = d.values.Len(), d.values.Columns(), d.version+1
	}
}
