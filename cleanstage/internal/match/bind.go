package match

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/surmise-spe/surmise/internal/core/reuse"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// maxBindings is the most bindings that one constraint may have in a period.
const maxBindings = 20_000_000

// bindingSet holds the bindings of the FORALL, numbered from 0.
type bindingSet struct {
	binders  []binder
	bindings frame
	distinct *tuple.Keys
	// boundAt is the sum of the premise's versions when it was bound.
	boundAt int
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
	switch {
	case b.from == nil:
		b.start.reset(len(b.query.scope.views))
		b.start.n = 1
	case b.index == nil:
		b.from.refresh()
		b.start.bindCurrent(b.from)
	default:
		b.index.refresh()
		groups := &b.index.groups
		b.rows = reuse.Gathered(b.rows, groups.Rows, groups.Starts[:groups.Len()])
		b.start.bindOnly(b.from, shifted(b.rows, b.rows, b.from.past))
	}
	return &b.start
}

// Reset forgets the bindings, for a new period.
func (m *Matcher) Reset() {
	m.bindings.reset(len(m.views))
	m.boundAt = stale
}

// HasNothingToCount reports whether the SELECT is known to match no tuple at all.
func (m *Matcher) HasNothingToCount() bool { return m.counted.Len == 0 && m.counted.past == 0 }

// Bind adds to the bindings that the period already has. It reports false if the
// premise's relations are as they were at the last call.
func (m *Matcher) Bind() (hasChanged bool) {
	version := m.premiseVersion()
	if version == m.boundAt {
		return false
	}
	m.boundAt = version
	mayRepeat := m.bindings.n > 0 || m.binders[0].from == m.counted || len(m.binders) > 1
	for i := range m.binders {
		b := &m.binders[i]
		b.query.run(b.input(), m.addBindings)
	}
	if mayRepeat && m.bindings.n > 1 {
		m.dropRepeatedBindings()
	}
	return true
}

func (m *Matcher) premiseVersion() int {
	version := 0
	for source, v := range m.views[:len(m.pattern.Sources)] {
		if v != nil && !slices.Contains(m.pattern.Check.From, source) {
			version += v.Version
		}
	}
	return version
}

// Bindings returns the number of bindings.
func (m *Matcher) Bindings() int32 { return int32(m.bindings.n) }

func (m *Matcher) addBindings(f *frame) {
	for _, alias := range m.pattern.ForAll.From {
		m.bindings.rows[alias] = append(m.bindings.rows[alias], f.rows[alias]...)
	}
	m.bindings.n += f.n
	if m.bindings.n > maxBindings {
		m.Fail(fmt.Errorf("its FORALL has over %d bindings in one period, which is the limit; "+
			"join its relations with an equality", maxBindings))
	}
}

func (m *Matcher) dropRepeatedBindings() {
	key := make([][]tuple.Value, len(m.pattern.ForAll.From))
	for i, alias := range m.pattern.ForAll.From {
		key[i] = make([]tuple.Value, m.bindings.n)
		for position, row := range m.bindings.rows[alias] {
			key[i][position] = tuple.Value(row)
		}
	}
	// The classes are yet to be found, so their memory is free.
	m.distinct.Reset()
	m.class = m.distinct.Add(m.class, key, m.bindings.n)
	m.representatives = FirstOfEach(m.representatives, m.class, m.distinct.Len())
	m.bindings.gather(&m.bindings, m.representatives)
}

// SortBindings puts the bindings in the order of the premise's rows. It comes before Match.
func (m *Matcher) SortBindings() {
	order := slices.Clone(m.env.sequence(m.bindings.n))
	slices.SortFunc(order, func(a, b int32) int {
		for _, alias := range m.pattern.ForAll.From {
			rows := m.bindings.rows[alias]
			if rows[a] != rows[b] {
				return cmp.Compare(rows[a], rows[b])
			}
		}
		return 0
	})
	m.classes.gather(&m.bindings, order)
	m.bindings, m.classes = m.classes, m.bindings
}

// IsWeighted reports whether any binding can have a weight below 1.
func (m *Matcher) IsWeighted() bool {
	return slices.ContainsFunc(m.pattern.ForAll.From, func(alias int) bool {
		v := m.views[alias]
		return v.past > 0 || !v.isStream() && !v.Batch.Events.AllCertain()
	})
}

// Weight returns the product of the probabilities of a binding's distinct fixed tuples.
func (m *Matcher) Weight(binding int32) float64 {
	weight := 1.0
	for i, alias := range m.pattern.ForAll.From {
		v := m.views[alias]
		row := m.bindings.rows[alias][binding]
		if !v.isVariable(row) && v.p[row] < 1 && !m.repeatsEarlierAlias(binding, i) {
			weight *= v.p[row]
		}
	}
	return weight
}

// repeatsEarlierAlias reports whether an earlier alias of a binding has the same
// fixed tuple as the ith.
func (m *Matcher) repeatsEarlierAlias(binding int32, i int) bool {
	forAll := m.pattern.ForAll.From
	ref := m.bound(binding, forAll[i]).Ref()
	return slices.ContainsFunc(forAll[:i], func(alias int) bool {
		other := m.bound(binding, alias)
		return !other.IsVariable() && other.Ref() == ref
	})
}

// bound returns the tuple to which a binding binds an alias.
func (m *Matcher) bound(binding int32, alias int) Tuple {
	return Tuple{view: m.views[alias], row: m.bindings.rows[alias][binding]}
}

// PremiseVariables returns a binding's distinct variables, in dst's memory.
func (m *Matcher) PremiseVariables(dst []int32, binding int32) []int32 {
	dst = dst[:0]
	for _, alias := range m.pattern.ForAll.From {
		t := m.bound(binding, alias)
		if t.IsVariable() && !slices.Contains(dst, t.Variable()) {
			dst = append(dst, t.Variable())
		}
	}
	return dst
}
