package cleanstage

// A rule is evaluated in three steps. Bind lists the bindings of the FORALL.
// Collapse sorts them into classes that agree on all that the SELECT and k read.
// Match then runs the SELECT once for each class.

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/surmise-spe/surmise/cleanstage/internal/solver"
	"github.com/surmise-spe/surmise/internal/core/reuse"
	"github.com/surmise-spe/surmise/internal/core/scalar"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// The most bindings and matched tuples that one constraint may have in a period.
const (
	maxBindings = 20_000_000
	maxMatches  = 50_000_000
)

// A rule is one bound of a constraint: an inclusion or an exclusion.
type rule struct {
	*scope
	sense       solver.Sense
	k           *expression
	binders     []binder
	count       *query
	counted     *view
	candidates  *candidates // of an inclusion
	retirements []retirement
	// isDisjoint means that two classes match the same current tuples or none in common.
	isDisjoint bool
	// ignoresPlace is the result of countsWholeTags.
	ignoresPlace bool

	bindings frame
	distinct *tuple.Keys
	// boundAt is the sum of the premise's versions when it was bound.
	boundAt int

	signature  columns
	signatures *tuple.Keys
	class      []int32 // of each binding
	// leaders holds each class's binding of the greatest weight, whose equation
	// implies those of the rest. Classes has the same bindings.
	leaders []int32
	classes frame
	limits  []float64 // each class's k, or one for all

	matches
	// witnesses holds, by binding, what EXISTS found. It is filled only under a trace.
	witnesses map[int32][]witness
}

// A binder is one way to find bindings: from nothing, or from each current
// tuple of an alias, or from just one of them for each key of an index.
type binder struct {
	from  *view
	index *index
	query *query
	start frame
	rows  []int32
}

func (b *binder) input() *frame {
	b.start.n, b.start.rows = 1, reuse.Resized(b.start.rows, len(b.query.scope.views))
	if b.from == nil {
		return &b.start
	}
	b.from.refresh()
	rows := b.from.current
	if b.index != nil {
		b.index.refresh()
		b.rows = gather(b.rows, b.index.groups.Rows, b.index.groups.Starts[:b.index.groups.Len()])
		rows = b.rows
	}
	b.start.n, b.start.rows[b.from.source] = len(rows), rows
	return &b.start
}

// bind adds to the bindings that the rule already has in this period.
func (r *rule) bind() {
	mayRepeat := r.bindings.n > 0 || r.binders[0].from == r.counted || len(r.binders) > 1
	for i := range r.binders {
		r.binders[i].query.run(r.binders[i].input(), r.addBindings)
	}
	if mayRepeat && r.bindings.n > 1 {
		r.dropRepeatedBindings()
	}
}

func (r *rule) addBindings(f *frame) {
	for _, alias := range r.ForAll.From {
		r.bindings.rows[alias] = append(r.bindings.rows[alias], f.rows[alias]...)
	}
	if r.bindings.n += f.n; r.bindings.n > maxBindings {
		r.fail(fmt.Errorf("its FORALL has over %d bindings in one period, which is the limit; join its relations with an equality", maxBindings))
	}
}

func (r *rule) dropRepeatedBindings() {
	key := make([][]tuple.Value, len(r.ForAll.From))
	for i, alias := range r.ForAll.From {
		key[i] = make([]tuple.Value, r.bindings.n)
		for position, row := range r.bindings.rows[alias] {
			key[i][position] = tuple.Value(row)
		}
	}
	r.distinct.Reset()
	r.class = r.distinct.Add(r.class, key, r.bindings.n)
	r.leaders = firstOfEach(r.leaders, r.class, r.distinct.Len())
	r.bindings.gather(&r.bindings, r.leaders)
}

// sortBindings puts the bindings in the order of the premise's rows.
func (r *rule) sortBindings() {
	order := slices.Clone(r.counting(r.bindings.n))
	slices.SortFunc(order, func(a, b int32) int {
		for _, alias := range r.ForAll.From {
			if rows := r.bindings.rows[alias]; rows[a] != rows[b] {
				return cmp.Compare(rows[a], rows[b])
			}
		}
		return 0
	})
	r.classes.gather(&r.bindings, order)
	r.bindings, r.classes = r.classes, r.bindings
}

// firstOfEach returns the position at which each of n numbers first appears.
func firstOfEach(dst, numbers []int32, n int) []int32 {
	dst = reuse.Resized(dst, n)
	for position := len(numbers) - 1; position >= 0; position-- {
		dst[numbers[position]] = int32(position)
	}
	return dst
}

func (r *rule) collapse() {
	r.signatures.Reset()
	r.class = r.signatures.Add(r.class, r.signature.values(&r.bindings), r.bindings.n)
	r.leaders = firstOfEach(r.leaders, r.class, r.signatures.Len())
	if r.isWeighted() {
		for binding, class := range r.class {
			if leader := r.leaders[class]; leader != int32(binding) && r.weight(int32(binding)) > r.weight(leader) {
				r.leaders[class] = int32(binding)
			}
		}
	}
	r.classes.gather(&r.bindings, r.leaders)
	differing := r.classes
	if len(r.k.sources) == 0 {
		differing.n = 1
	}
	r.limits = r.limits[:0]
	for _, k := range r.k.values(&differing) {
		r.limits = append(r.limits, r.inclusive(k))
	}
}

// limit returns a class's k as an inclusive bound, or false if it is null.
func (r *rule) limit(class int32) (float64, bool) {
	k := r.limits[min(int(class), len(r.limits)-1)]
	return k, k >= 0
}

// inclusive returns the bound that a value of k stands for, or -1 for null.
func (r *rule) inclusive(value tuple.Value) float64 {
	if value == tuple.Null {
		return -1
	}
	k := value.Number(r.K.Type)
	switch r.Op {
	case scalar.Lt:
		k--
	case scalar.Gt:
		k++
	}
	return max(k, 0)
}

// isWeighted reports whether any binding can have a weight below 1.
func (r *rule) isWeighted() bool {
	return slices.ContainsFunc(r.ForAll.From, func(alias int) bool {
		v := r.views[alias]
		return v.past > 0 || v.stream == nil && !v.relation.batch.Events.AllCertain()
	})
}

// weight returns the product of the probabilities of a binding's fixed tuples.
func (r *rule) weight(binding int32) float64 {
	w := 1.0
	for i, alias := range r.ForAll.From {
		v, row := r.views[alias], r.bindings.rows[alias][binding]
		if !v.isVariable(row) && v.p[row] < 1 && !r.repeats(binding, i) {
			w *= v.p[row]
		}
	}
	return w
}

// repeats reports whether an earlier alias of a binding has the same fixed tuple as the ith.
func (r *rule) repeats(binding int32, i int) bool {
	ref := r.premiseRef(binding, r.ForAll.From[i])
	return slices.ContainsFunc(r.ForAll.From[:i], func(alias int) bool {
		return !r.views[alias].isVariable(r.bindings.rows[alias][binding]) && r.premiseRef(binding, alias) == ref
	})
}

// premiseVariables returns a binding's distinct tuples of this period, in dst's memory.
func (r *rule) premiseVariables(dst []int32, binding int32) []int32 {
	dst = dst[:0]
	for _, alias := range r.ForAll.From {
		v, row := r.views[alias], r.bindings.rows[alias][binding]
		if v.isVariable(row) && !slices.Contains(dst, v.variable(row)) {
			dst = append(dst, v.variable(row))
		}
	}
	return dst
}
