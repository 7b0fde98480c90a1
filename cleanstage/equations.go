package cleanstage

import (
	"slices"

	"github.com/surmise-spe/surmise/cleanstage/internal/match"
	"github.com/surmise-spe/surmise/cleanstage/internal/solver"
)

// slack is how far a count may miss a bound and still meet it. History holds
// solved probabilities, so three thirds may not quite make 1.
const slack = 1e-6

// A form is one of the shapes that an equation takes.
type form uint8

const (
	lowerBound  form = iota // Σp ≥ need
	givingWay               // Σp ≥ what this period's premise asks
	upperBound              // Σp ≤ what the exclusion allows
	premiseCap              // p ≤ what is left to a premise whose fixed tuples break the bound
	sharedDoubt             // p(x) + p(y) ≤ 1 for two tuples that rule each other out
	exclusivity             // Σp ≤ 1 over a stream's own alternatives; it has no rule
)

func (f form) sense() solver.Sense {
	if f == lowerBound || f == givingWay {
		return solver.AtLeast
	}
	return solver.AtMost
}

// An origin says where an equation came from.
type origin struct {
	rule    *rule
	binding int32
	form    form
}

// equations is one period's system. Each method that adds an equation takes
// mayRepeat, which leaves it out if its rule has an equal one, and reports whether
// it was added.
type equations struct {
	solver.System
	origins []origin
	// byHash finds an equation that may equal a new one.
	byHash map[uint64]int

	variables    []int32
	coefficients []float64
}

func (e *equations) reset() {
	e.Reset()
	e.origins = e.origins[:0]
	if e.byHash == nil {
		e.byHash = make(map[uint64]int)
	}
	clear(e.byHash)
}

// variablesOf returns the variables of some of a stream's rows, until the next call.
func (e *equations) variablesOf(s *stream, rows []int32) []int32 {
	e.variables = e.variables[:0]
	for _, row := range rows {
		e.variables = append(e.variables, s.Base+row)
	}
	return e.variables
}

// add bounds the sum of some variables, which it may reorder.
func (e *equations) add(o origin, variables []int32, bound float64, mayRepeat bool) bool {
	if mayRepeat {
		slices.Sort(variables)
	}
	e.Add(o.form.sense(), bound, variables)
	return e.keepLast(o, mayRepeat && len(variables) > 0)
}

// addTerms bounds the sum of some of the counted stream's terms.
func (e *equations) addTerms(o origin, terms match.Terms, bound float64, mayRepeat bool) bool {
	if !o.rule.isSum() {
		return e.add(o, e.variablesOf(o.rule.counted, terms.Rows), bound, mayRepeat)
	}
	return e.addDifference(o, terms, 0, nil, bound, mayRepeat && len(terms.Rows) > 0)
}

// addDifference bounds Σ terms − weight·Σ minus.
func (e *equations) addDifference(
	o origin, terms match.Terms, weight float64, minus []int32, bound float64, mayRepeat bool,
) bool {
	unit := o.rule.unit(o.rule.matcher.Class(o.binding))
	e.variables = append(e.variablesOf(o.rule.counted, terms.Rows), minus...)
	e.coefficients = e.coefficients[:0]
	for i := range terms.Rows {
		e.coefficients = append(e.coefficients, terms.Amount(i)/unit)
	}
	for range minus {
		e.coefficients = append(e.coefficients, -weight/unit)
	}
	e.AddWeighted(o.form.sense(), bound/unit, e.variables, e.coefficients)
	return e.keepLast(o, mayRepeat)
}

// keepLast records the origin of the equation just added, or takes the equation
// back if it is a repeat.
func (e *equations) keepLast(o origin, mayRepeat bool) bool {
	if mayRepeat {
		last := len(e.origins)
		hash := e.Hash(last)
		other, isKnown := e.byHash[hash]
		if isKnown && e.origins[other].rule == o.rule && e.Equal(other, last) {
			e.RemoveLast()
			return false
		}
		e.byHash[hash] = last
	}
	e.origins = append(e.origins, o)
	return true
}
