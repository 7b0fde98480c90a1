package cleanstage

// A bound of 0 takes its premise x as certain, and bans each y that it counts. Where y
// bans x in turn, as with two probes that disagree, that would delete both. Such tuples
// are rivals: each is taken out of the other's ban, and they share the doubt,
//
//	p(x) + p(y) ≤ 1 + (1 − c·w)·q(x)·q(y)
//
// The last term is the chance that both are true which a soft constraint leaves.
//
// A veto is one tuple's ban on another. Rivals are found by listing the vetoes whose
// two ends each play both parts, and looking up the reverse of each.

import (
	"fmt"
	"iter"
	"slices"

	"github.com/surmise-spe/surmise/internal/core/reuse"
	"github.com/surmise-spe/surmise/internal/core/scalar"
)

// maxVetoes is the most that may be tried in one period.
const maxVetoes = 10_000_000

// rivals finds a period's rivals, across all constraints.
type rivals struct {
	stage *stage
	// rules lists the exclusions that may have any.
	rules []*rule

	// isBanned marks each variable that a bound of 0 counts.
	isBanned []bool
	// vetoes is sorted.
	vetoes []veto
}

// A veto is two variables in one word: the one that bans, and then the one that is banned.
type veto uint64

func vetoOf(x, y int32) veto { return veto(x)<<32 | veto(y) }

func (st *stage) newRivals() rivals {
	bans := slices.DeleteFunc(slices.Clone(st.exclusions), func(r *rule) bool { return !r.mayBan() })
	rs := rivals{stage: st}
	for _, r := range bans {
		r.mayHaveRivals = slices.ContainsFunc(bans, func(other *rule) bool { return r.hasPremiseIn(other.counted) })
		if r.mayHaveRivals {
			rs.rules = append(rs.rules, r)
		}
	}
	return rs
}

// mayBan reports whether an exclusion can set a bound of 0 on variables.
func (r *rule) mayBan() bool {
	return !r.matcher.Counted().IsRaw() && (r.K.Op != scalar.Literal || r.inclusive(r.K.Value) == 0)
}

func (r *rule) hasPremiseIn(s *stream) bool {
	return slices.ContainsFunc(r.ForAll.From, func(alias int) bool { return r.Sources[alias].Relation == s.Cleaned.ID })
}

func (r *rule) isBan(class int32) bool {
	k, hasLimit := r.limit(class)
	return hasLimit && k == 0
}

func (r *rule) hasRivals(class int32) bool { return len(r.withRivals) > 0 && r.withRivals[class] }

// find marks the classes that have rivals, once all exclusions are matched.
func (rs *rivals) find(eqs *equations) {
	if len(rs.rules) == 0 {
		return
	}
	rs.markBanned(len(eqs.Priors))
	rs.listVetoes()
	if len(rs.vetoes) == 0 || rs.stage.env.Err != nil {
		return
	}
	for _, r := range rs.rules {
		m := r.matcher
		r.withRivals = reuse.Filled(r.withRivals, int(m.Classes()), false)
		for binding := range m.Bindings() {
			for x, y := range rs.vetoesOf(r, binding) {
				if rs.isListed(y, x) {
					r.withRivals[m.Class(binding)] = true
					break
				}
			}
		}
	}
}

func (rs *rivals) markBanned(variables int) {
	rs.isBanned = reuse.Filled(rs.isBanned, variables, false)
	for _, r := range rs.rules {
		r.withRivals = r.withRivals[:0]
		if r.matcher.Bindings() == 0 {
			continue
		}
		for class := range r.matcher.Classes() {
			if !r.isBan(class) {
				continue
			}
			for _, row := range r.matcher.Rows(class) {
				rs.isBanned[r.counted.Base+row] = true
			}
		}
	}
}

func (rs *rivals) listVetoes() {
	rs.vetoes = rs.vetoes[:0]
	for _, r := range rs.rules {
		for binding := range r.matcher.Bindings() {
			for x, y := range rs.vetoesOf(r, binding) {
				rs.vetoes = append(rs.vetoes, vetoOf(x, y))
			}
			if len(rs.vetoes) > maxVetoes {
				r.matcher.Fail(fmt.Errorf("over %d pairs of tuples rule each other out in one period, which is the limit; "+
					"narrow the SELECT with an equality", maxVetoes))
				return
			}
		}
	}
	slices.Sort(rs.vetoes)
}

func (rs *rivals) isListed(x, y int32) bool {
	_, found := slices.BinarySearch(rs.vetoes, vetoOf(x, y))
	return found
}

// vetoesOf yields each x and y such that x, which is itself banned, is all that a
// binding needs of this period to ban y.
func (rs *rivals) vetoesOf(r *rule, binding int32) iter.Seq2[int32, int32] {
	return func(yield func(x, y int32) bool) {
		class := r.matcher.Class(binding)
		rows := r.matcher.Rows(class)
		if len(rows) == 0 || !r.isBan(class) {
			return
		}
		premise := r.yielding(binding)
		if !slices.ContainsFunc(premise, func(x int32) bool { return rs.isBanned[x] }) {
			return
		}
		for _, row := range rows {
			y := r.counted.Base + row
			x, isAlone := onlyOther(premise, y)
			if isAlone && rs.isBanned[x] && !yield(x, y) {
				return
			}
		}
	}
}

// onlyOther returns the one variable of a premise that is not y, if there is just one.
func onlyOther(premise []int32, y int32) (int32, bool) {
	switch {
	case len(premise) == 1:
		return premise[0], premise[0] != y
	case len(premise) == 2 && premise[0] == y:
		return premise[1], true
	case len(premise) == 2 && premise[1] == y:
		return premise[0], true
	}
	return 0, false
}

// shareDoubt adds the equations of the classes that have rivals, binding by binding.
func (rs *rivals) shareDoubt(eqs *equations) {
	for _, r := range rs.rules {
		if len(r.withRivals) == 0 {
			continue
		}
		m := r.matcher
		for binding := range m.Bindings() {
			class := m.Class(binding)
			if !r.hasRivals(class) {
				continue
			}
			confidence := r.Confidence * m.Weight(binding)
			premise := r.yielding(binding)
			stillBanned := m.Terms(class).Without(func(row int32) bool {
				y := r.counted.Base + row
				x, isAlone := onlyOther(premise, y)
				areRivals := isAlone && rs.isListed(y, x)
				if areRivals {
					rs.addPair(eqs, origin{r, binding, sharedDoubt}, x, y, confidence)
				}
				return areRivals
			})
			r.addUpperBound(eqs, binding, stillBanned, confidence, true)
		}
	}
}

func (rs *rivals) addPair(eqs *equations, o origin, x, y int32, confidence float64) {
	xStream, xRow := rs.stage.locate(x)
	yStream, yRow := rs.stage.locate(y)
	bound := 1 + (1-confidence)*(eqs.Priors[x]*eqs.Priors[y])
	if confidence > 1-slack {
		bound = 1
		if xStream == yStream && !xStream.isAlternative(xRow) && !xStream.isAlternative(yRow) {
			xStream.markAlternatives([]int32{xRow, yRow})
		}
	}
	if xStream.ceilings()[xRow]+yStream.ceilings()[yRow] <= bound {
		return
	}
	isNew := eqs.add(o, []int32{x, y}, bound, true)
	wereRead := xRow < xStream.readings && yRow < yStream.readings
	if isNew && wereRead && eqs.Priors[x]+eqs.Priors[y] > bound+slack {
		o.rule.violations++
	}
}
