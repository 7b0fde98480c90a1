package cleanstage

import (
	"slices"

	"github.com/surmise-spe/surmise/cleanstage/internal/solver"
	"github.com/surmise-spe/surmise/internal/core/reuse"
)

const (
	// negligible is the probability below which a tuple is dropped.
	negligible = 1e-6
	// slack is how far a sum may miss a bound and still meet it. History holds
	// solved probabilities, so three thirds may not quite make 1.
	slack = 1e-6
)

// A form is one of the shapes that an equation takes.
type form uint8

const (
	lowerBound  form = iota // Σp ≥ need
	givingWay               // Σp ≥ what this period's premise asks
	upperBound              // Σp ≤ what the exclusion allows
	premiseCap              // p ≤ what is left to a premise whose history breaks the bound
	exclusivity             // Σp ≤ 1 over a stream's own alternatives; it has no rule
)

// An origin says where an equation came from.
type origin struct {
	rule    *rule
	binding int32
	form    form
	bound   float64
}

// equations is one period's system.
type equations struct {
	solver.System
	origins []origin
	// byHash finds an equation that may equal a new one.
	byHash map[uint64]int

	variables, premise []int32
	coefficients       []float64
}

func (e *equations) reset() {
	e.Reset()
	e.origins = e.origins[:0]
	clear(e.byHash)
}

// variablesOf returns the variables of some of a view's rows, until the next call.
func (e *equations) variablesOf(v *view, rows []int32) []int32 {
	e.variables = e.variables[:0]
	for _, row := range rows {
		e.variables = append(e.variables, v.variable(row))
	}
	return e.variables
}

// add adds a bound on a sum, unless it may repeat one of the same rule's and does.
func (e *equations) add(o origin, variables []int32, mayRepeat bool) bool {
	sense := solver.AtMost
	if o.form == lowerBound {
		sense = solver.AtLeast
	}
	if mayRepeat {
		slices.Sort(variables)
	}
	e.Add(sense, o.bound, variables)
	return e.keepLast(o, mayRepeat && len(variables) > 0)
}

// addDifference is add for Σ plus − weight·Σ minus ≥ bound.
func (e *equations) addDifference(o origin, plus []int32, weight float64, minus []int32, mayRepeat bool) bool {
	e.coefficients = reuse.Filled(e.coefficients, len(plus)+len(minus), -weight)
	reuse.Filled(e.coefficients, len(plus), 1)
	e.variables = append(append(e.variables[:0], plus...), minus...)
	e.AddWeighted(solver.AtLeast, o.bound, e.variables, e.coefficients)
	return e.keepLast(o, mayRepeat)
}

// keepLast records the origin of the equation just added, or takes the equation
// back if it is a repeat.
func (e *equations) keepLast(o origin, mayRepeat bool) bool {
	if last := len(e.origins); mayRepeat {
		hash := e.Hash(last)
		if i, ok := e.byHash[hash]; ok && e.origins[i].rule == o.rule && e.Equal(i, last) {
			e.RemoveLast()
			return false
		}
		e.byHash[hash] = last
	}
	e.origins = append(e.origins, o)
	return true
}
