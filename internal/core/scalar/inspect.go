package scalar

import (
	"iter"
	"slices"

	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// Nodes yields e and everything under it, parents first.
func (e *Expr) Nodes() iter.Seq[*Expr] {
	return func(yield func(*Expr) bool) { e.walk(yield) }
}

func (e *Expr) walk(yield func(*Expr) bool) bool {
	return yield(e) && !slices.ContainsFunc(e.Args, func(arg *Expr) bool { return !arg.walk(yield) })
}

// Uses reports whether any node of e has the given operation, such as Prob or Now.
func (e *Expr) Uses(op Op) bool {
	return !e.walk(func(n *Expr) bool { return n.Op != op })
}

func (e *Expr) largerThan(nodes int) bool {
	return !e.walk(func(*Expr) bool {
		nodes--
		return nodes >= 0
	})
}

// Sources returns, in order, the sources whose columns or probability e reads.
func (e *Expr) Sources() []int {
	var sources []int
	for n := range e.Nodes() {
		if n.Op == Column || n.Op == Prob {
			sources = append(sources, n.Source)
		}
	}
	slices.Sort(sources)
	return slices.Compact(sources)
}

// Columns returns, in order, the columns of one source that e reads.
func (e *Expr) Columns(source int) []int {
	var cols []int
	for n := range e.Nodes() {
		if n.Op == Column && n.Source == source {
			cols = append(cols, n.Col)
		}
	}
	slices.Sort(cols)
	return slices.Compact(cols)
}

// Conjuncts returns the conditions that e joins with "and". A nil e has none.
func (e *Expr) Conjuncts() []*Expr {
	switch {
	case e == nil:
		return nil
	case e.Op == And:
		return append(e.Args[0].Conjuncts(), e.Args[1].Conjuncts()...)
	}
	return []*Expr{e}
}

// Conjoin joins conditions with "and". It returns nil for none.
func Conjoin(conditions ...*Expr) *Expr {
	var all *Expr
	for _, c := range conditions {
		if all != nil {
			c = node(And, tuple.Bool, all, c)
		}
		all = c
	}
	return all
}

// Equality returns the sides of "x = y". They have one type, so they are equal
// exactly when their values are the same word and not null.
func (e *Expr) Equality() (x, y *Expr, ok bool) {
	if e.Op != Eq {
		return nil, nil, false
	}
	return e.Args[0], e.Args[1], true
}

// Replace returns e with each node for which with returns an expression, of
// the same type, replaced by it. Where with returns nil, it looks deeper.
func (e *Expr) Replace(with func(*Expr) *Expr) *Expr {
	replaced := with(e)
	if replaced != nil {
		return replaced
	}
	out := *e
	out.Args = make([]*Expr, len(e.Args))
	for i, arg := range e.Args {
		out.Args[i] = arg.Replace(with)
	}
	out.lowerLater()
	return &out
}

// A PeriodBound says "Left Op Right + Offset" of two period numbers. Each side
// is a time Column, standing for its period; Right is nil for the current period.
type PeriodBound struct {
	Left, Right *Expr
	Op          Op
	Offset      int64
}

// PeriodBound recognises a comparison of a column's period with the current one
// or with another column's, however it was spelt: "S.t >= now() - 5" and
// "now() - S.t <= 5" give the same answer.
func (e *Expr) PeriodBound() (PeriodBound, bool) {
	if !e.Op.IsComparison() {
		return PeriodBound{}, false
	}
	var sum periodSum // of the left side less the right
	isSum := sum.add(e.Args[0], 1) && sum.add(e.Args[1], -1)
	if !isSum || len(sum.plus) != 1 || len(sum.minus) != 1 {
		return PeriodBound{}, false
	}
	bound := PeriodBound{Left: sum.plus[0], Right: sum.minus[0], Op: e.Op, Offset: -sum.constant}
	if bound.Left == nil {
		bound = PeriodBound{Left: bound.Right, Op: e.Op.Mirror(), Offset: sum.constant}
	}
	return bound, bound.Left != nil
}

// A periodSum is a constant plus and minus some periods; nil is the current one.
type periodSum struct {
	plus, minus []*Expr
	constant    int64
}

// maxOffset keeps the sum of a bound's constants from overflowing.
const maxOffset = 1 << 48

func (s *periodSum) add(e *Expr, sign int64) bool {
	side := &s.plus
	if sign < 0 {
		side = &s.minus
	}
	switch {
	case e.isConstant(tuple.Int) && -maxOffset < e.Value && e.Value < maxOffset:
		s.constant += sign * int64(e.Value)
	case e.Op == Now:
		*side = append(*side, nil)
	case e.Op == PeriodOf && e.Args[0].Op == Column:
		*side = append(*side, e.Args[0])
	case e.Op == Add:
		return s.add(e.Args[0], sign) && s.add(e.Args[1], sign)
	case e.Op == Sub:
		return s.add(e.Args[0], sign) && s.add(e.Args[1], -sign)
	default:
		return false
	}
	return true
}
