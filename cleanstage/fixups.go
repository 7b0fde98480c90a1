package cleanstage

import (
	"fmt"
	"slices"

	"github.com/surmise-spe/surmise/cleanstage/internal/match"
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
	if f.rule == nil {
		*f = offer
		return
	}
	earliest := min(offer.time, f.time)
	if offer.prior > f.prior {
		*f = offer
	}
	f.time = earliest
}

// proposeFixUps enumerates the candidates of the classes that fall short, and shares
// each shortfall among those that were not read.
func (r *rule) proposeFixUps() {
	if len(r.short) == 0 {
		return
	}
	r.candidates.Find(r.short, r.place)
	for i, class := range r.short {
		r.share(class, r.candidates.Of(i))
	}
}

// place returns the stream's row for each of n candidates, or -1 if a reading is in its way.
func (r *rule) place(values [][]tuple.Value, n int) []int32 {
	s := r.counted
	rows := s.findOrAdd(values, n, r.ElseInsert)
	for i, row := range rows {
		isUsable := row >= s.readings || r.ElseInsert && s.agrees(row, values, i)
		if !isUsable {
			rows[i] = -1
		}
	}
	if len(s.fixUps) > maxFixUps {
		r.matcher.Fail(fmt.Errorf("it calls for more fix-ups in %s than the limit of %d in one period; "+
			"to place missed tags without trying every place, use track, or else narrow the SELECT", s.Name, maxFixUps))
	}
	return rows
}

// share offers a class's candidates their priors. Any reading among them has the
// missed tuple's key, and so stands for it.
func (r *rule) share(class int32, candidates match.Terms) {
	s := r.counted
	binding := r.matcher.Representative(class)
	offer := fixUp{rule: r, binding: binding, time: r.candidates.Time(class)}
	shortfall := r.need(binding) - r.read[class]
	available := 0.0
	for i, row := range candidates.Rows {
		if row >= s.readings {
			offer.candidates++
			available += candidates.Amount(i)
		} else if !slices.Contains(r.matcher.Rows(class), row) {
			shortfall -= s.P[row]
		}
	}
	offer.prior = min(1, max(0, shortfall)/available)
	for _, row := range candidates.Rows {
		if row >= s.readings {
			s.fixUps[row-s.readings].merge(offer)
		}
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
		columns = match.AllColumns(r.Schema)[1:]
	}
	return identities{columns: columns, keys: tuple.NewKeys(len(columns))}
}

func (ids *identities) build(readings *tuple.Batch) {
	ids.keys.Reset()
	ids.rows = ids.keys.Add(ids.rows, readings.Select(ids.columns), readings.Len)
	ids.reading = match.FirstOfEach(ids.reading, ids.rows, ids.keys.Len())
	ids.fixUp = reuse.Filled(ids.fixUp, ids.keys.Len(), -1)
	ids.isBuilt = true
}

// findOrAdd returns the row of each of n candidates, until the next call, and adds
// those that are new. Values has every column but the time. A stream with no key
// can hold a missed tuple beside an equal one that was read later.
func (s *stream) findOrAdd(values [][]tuple.Value, n int, wasMissed bool) []int32 {
	ids := &s.identities
	if !ids.isBuilt {
		ids.build(s.Batch)
	}
	key := make([][]tuple.Value, len(ids.columns))
	for i, c := range ids.columns {
		key[i] = values[c-1]
	}
	ids.rows = ids.keys.Add(ids.rows, key, n)
	for i, number := range ids.rows {
		if int(number) == len(ids.reading) {
			ids.reading = append(ids.reading, -1)
			ids.fixUp = append(ids.fixUp, -1)
		}
		if ids.reading[number] >= 0 && (len(s.Key) > 0 || !wasMissed) {
			ids.rows[i] = ids.reading[number]
			continue
		}
		if ids.fixUp[number] < 0 {
			ids.fixUp[number] = s.readings + int32(len(s.fixUps))
			s.fixUps = append(s.fixUps, fixUp{})
			for c, column := range values {
				s.Cols[c+1] = append(s.Cols[c+1], column[i])
			}
		}
		ids.rows[i] = ids.fixUp[number]
	}
	return ids.rows
}

// agrees reports whether a tuple has all the values that the ith candidate has.
func (s *stream) agrees(row int32, values [][]tuple.Value, i int) bool {
	for c, column := range values {
		if column[i] != tuple.Null && column[i] != s.Cols[c+1][row] {
			return false
		}
	}
	return true
}

// commitFixUps shows a round's offers to the matchers. If it added a tuple, it
// returns one of the rules that did.
func (s *stream) commitFixUps() (adder *rule) {
	for i, f := range s.fixUps {
		row := int(s.readings) + i
		switch {
		case row == s.Len:
			s.Len++
			s.P = append(s.P, f.prior)
			s.Cols[0] = append(s.Cols[0], f.time)
			s.Version++
			adder = f.rule
		case s.P[row] != f.prior || s.Cols[0][row] != f.time:
			s.P[row] = f.prior
			s.Cols[0][row] = f.time
			s.Version++
		}
	}
	return adder
}

// noteFixUps credits each fix-up to the constraint that gave it its prior.
func (r *rule) noteFixUps() {
	count := 0
	for _, f := range r.counted.fixUps {
		if f.rule == r && f.prior > 0 {
			count++
		}
	}
	r.env.Step.Note(runtime.Note{Kind: runtime.FixUps, Subject: r.Name, Count: count})
}
