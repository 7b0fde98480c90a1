package partition

import "github.com/surmise-spe/surmise/internal/core/scalar"

// A Term is a column of one of an expression's sources.
type Term struct{ Source, Col int }

// Equalities are pairs of columns that are known to be equal.
type Equalities [][2]Term

// EqualitiesOf returns the equalities of columns that a condition, which may be
// nil, joins with "and".
func EqualitiesOf(condition *scalar.Expr) (pairs Equalities) {
	for _, c := range condition.Conjuncts() {
		if x, y, ok := c.Equality(); ok && x.Op == scalar.Column && y.Op == scalar.Column {
			pairs = append(pairs, [2]Term{{x.Source, x.Col}, {y.Source, y.Col}})
		}
	}
	return pairs
}

// Class returns the given columns, and all that a chain of equalities ties to one.
func (pairs Equalities) Class(terms ...Term) map[Term]bool {
	neighbours := make(map[Term][]Term)
	for _, pair := range pairs {
		neighbours[pair[0]] = append(neighbours[pair[0]], pair[1])
		neighbours[pair[1]] = append(neighbours[pair[1]], pair[0])
	}
	class := make(map[Term]bool)
	for waiting := terms[:len(terms):len(terms)]; len(waiting) > 0; waiting = waiting[1:] {
		if term := waiting[0]; !class[term] {
			class[term] = true
			waiting = append(waiting, neighbours[term]...)
		}
	}
	return class
}
