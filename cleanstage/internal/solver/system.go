package solver

import (
	"cmp"
	"math"
	"slices"
)

// Sense says which way an equation bounds its sum.
type Sense int8

// The two senses. Their values are the sign with which a violated equation
// moves the probabilities under it.
const (
	// AtMost is an exclusion. Its coefficients and its bound are never
	// negative, so it can always be met, and it always is.
	AtMost Sense = -1
	// AtLeast is an inclusion. It falls short where exclusions leave no room.
	AtLeast Sense = 1
)

// A System is a set of variables with priors, and linear equations over them.
// Variables and equations are numbered from 0 in the order they are added.
// The zero System is empty, and Reset keeps its memory for the next period.
type System struct {
	// Priors has an entry from 0 to 1 for each variable; append to add one.
	// A variable whose prior is 0 stays at 0.
	Priors []float64

	equations    []equation
	variables    []int32   // every equation's variables, end to end
	coefficients []float64 // likewise, for the equations that have their own
	sorting      []term    // scratch for AddWeighted
}

type equation struct {
	bound        float64
	first, end   int32 // its stretch of variables
	coefficients int32 // where its coefficients start, or allOnes
	sense        Sense
}

const allOnes = -1

type term struct {
	variable    int32
	coefficient float64
}

// Reset empties the system.
func (s *System) Reset() {
	s.Priors = s.Priors[:0]
	s.equations = s.equations[:0]
	s.variables = s.variables[:0]
	s.coefficients = s.coefficients[:0]
}

// Add adds an equation that bounds the sum of some distinct variables, and
// returns its number. It copies the slice, which may be empty.
func (s *System) Add(sense Sense, bound float64, variables []int32) int {
	first := len(s.variables)
	s.variables = append(s.variables, variables...)
	s.equations = append(s.equations, equation{bound, int32(first), int32(len(s.variables)), allOnes, sense})
	return len(s.equations) - 1
}

// AddWeighted is Add with a coefficient for each variable. Here a variable may
// be named more than once, and its coefficients add up.
func (s *System) AddWeighted(sense Sense, bound float64, variables []int32, coefficients []float64) int {
	s.sorting = s.sorting[:0]
	for i, v := range variables {
		s.sorting = append(s.sorting, term{v, coefficients[i]})
	}
	slices.SortStableFunc(s.sorting, func(a, b term) int { return cmp.Compare(a.variable, b.variable) })

	first := len(s.variables)
	own := len(s.coefficients)
	sum := 0.0
	for i, t := range s.sorting {
		sum += t.coefficient
		if i+1 < len(s.sorting) && s.sorting[i+1].variable == t.variable {
			continue
		}
		if sum != 0 {
			s.variables = append(s.variables, t.variable)
			s.coefficients = append(s.coefficients, sum)
		}
		sum = 0
	}
	s.equations = append(s.equations, equation{bound, int32(first), int32(len(s.variables)), int32(own), sense})
	return len(s.equations) - 1
}

// Equations returns the number of equations.
func (s *System) Equations() int { return len(s.equations) }

// Variables returns the variables of an equation. The caller must not change them.
func (s *System) Variables(equation int) []int32 {
	e := &s.equations[equation]
	return s.variables[e.first:e.end]
}

// Bound returns the bound of an equation.
func (s *System) Bound(equation int) float64 { return s.equations[equation].bound }

// RemoveLast takes back the equation that was added last.
func (s *System) RemoveLast() {
	e := s.equations[len(s.equations)-1]
	s.equations = s.equations[:len(s.equations)-1]
	s.variables = s.variables[:e.first]
	if e.coefficients != allOnes {
		s.coefficients = s.coefficients[:e.coefficients]
	}
}

// Equal reports whether two equations are the same, term by term.
func (s *System) Equal(i, j int) bool {
	a := &s.equations[i]
	b := &s.equations[j]
	return a.sense == b.sense && a.bound == b.bound && s.terms(a).equal(s.terms(b))
}

// Hash returns a number that is the same for equations that are [System.Equal].
func (s *System) Hash(equation int) uint64 {
	e := &s.equations[equation]
	return s.terms(e).hash(e.bound)
}

// valid reports whether an equation's numbers are finite and, in an exclusion, not negative.
func (s *System) valid(e *equation) bool {
	invalid := func(x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) || x < 0 && e.sense == AtMost }
	return !invalid(e.bound) && !slices.ContainsFunc(s.terms(e).coefficients, invalid)
}

// excess returns how far p is on the wrong side of an equation, in the measure of Tolerance.
func (s *System) excess(e *equation, p []float64) float64 {
	t := s.terms(e)
	return float64(e.sense) * (e.bound - t.sum(p)) / max(math.Abs(e.bound), t.largest())
}

// terms is the left side of an equation. Nil coefficients are all 1.
type terms struct {
	variables    []int32
	coefficients []float64
}

func (s *System) terms(e *equation) terms {
	t := terms{variables: s.variables[e.first:e.end]}
	if e.coefficients != allOnes && e.end > e.first {
		t.coefficients = s.coefficients[e.coefficients:][:e.end-e.first]
	}
	return t
}

func (t terms) coefficient(k int) float64 {
	if t.coefficients == nil {
		return 1
	}
	return t.coefficients[k]
}

func (t terms) equal(other terms) bool {
	return slices.Equal(t.variables, other.variables) && slices.Equal(t.coefficients, other.coefficients)
}

// hash returns a number that is the same for equal terms under equal bounds.
func (t terms) hash(bound float64) uint64 {
	const prime = 1099511628211 // of the FNV hash
	hash := math.Float64bits(bound)
	for _, v := range t.variables {
		hash = (hash ^ uint64(v)) * prime
	}
	for _, c := range t.coefficients {
		hash = (hash ^ math.Float64bits(c)) * prime
	}
	return hash
}

// largest returns the size of the largest coefficient.
func (t terms) largest() float64 {
	if t.coefficients == nil {
		return 1
	}
	return max(slices.Max(t.coefficients), -slices.Min(t.coefficients))
}

// sum returns Σ coefficient·x.
func (t terms) sum(x []float64) float64 {
	if t.coefficients == nil {
		return sumAt(x, t.variables)
	}
	sum := 0.0
	for k, v := range t.variables {
		sum += t.coefficients[k] * x[v]
	}
	return sum
}

// spread adds coefficient·amount to each variable's x.
func (t terms) spread(amount float64, x []float64) {
	if t.coefficients == nil {
		for _, v := range t.variables {
			x[v] += amount
		}
		return
	}
	for k, v := range t.variables {
		x[v] += t.coefficients[k] * amount
	}
}

func sumAt(x []float64, variables []int32) float64 {
	sum := 0.0
	for _, v := range variables {
		sum += x[v]
	}
	return sum
}
