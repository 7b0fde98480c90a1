package operators

import (
	"math"
	"slices"

	"github.com/surmise-spe/surmise/internal/core/snapshot"
	"github.com/surmise-spe/surmise/probops"
)

// The operators that ask what happened over a span all work in one way.
//
// The question is a small deterministic automaton that reads a group's tuples in
// order of time: "no tuple yet" has one state, and a sequence one for each step.
// A moment with tuples is a matrix, whose cells are the events under which the
// automaton goes from one state to another. The answer for a span is the product
// of its moments' matrices, which [stacks] keeps up to date as the span slides, in
// a few multiplications for each moment however long the span is.
//
// If the group is a tracked thing, each state is paired with each hypothesis of
// where the thing is. Given a hypothesis, the thing's tuples are certain or
// impossible, and each new period is one more matrix, made of the chances that it
// was in each place before, given each place now. Those never change, so the
// product gives the chance of the answer given each present hypothesis, and the
// present probabilities weigh them. This is the approach of Lahar (Ré, Letchner,
// Balazinska and Suciu, 2008), with the links running backwards.
//
// Matrices of different moments are nearly always independent, and their cells just
// multiply. Moments that are not form a cluster, within which the solver is asked.

// Clusters are named by their period, or else are one of these.
const (
	noCluster  = math.MinInt64
	oneCluster = math.MaxInt64 // of every moment
)

// A transfer is the product of some consecutive moments' matrices. The zero value
// changes nothing.
type transfer struct {
	// body is the whole product, unless a cluster at either end may still grow. It then
	// has no rows, and factors holds those ends and what is between, earliest first.
	body    matrix
	factors []factor
	margin  float64 // the widest among the tuples, and the cells
}

type factor struct {
	matrix
	cluster int64
}

func transferOf(m matrix, cluster int64, margin float64) transfer {
	t := transfer{margin: max(margin, m.widestMargin())}
	if cluster == noCluster {
		t.body = m
	} else {
		t.factors = []factor{{m, cluster}}
	}
	return t
}

func (t *transfer) isIdentity() bool { return t.body.rows == 0 && t.factors == nil }

func (t *transfer) appendFactors(dst []factor) []factor {
	if t.body.rows > 0 {
		return append(dst, factor{t.body, noCluster})
	}
	return append(dst, t.factors...)
}

// transfers is the monoid of transfers.
type transfers struct{ solver *probops.Solver }

func (ts transfers) Merge(earlier, later transfer) transfer {
	margin := max(earlier.margin, later.margin)
	switch {
	case earlier.isIdentity():
		return later
	case later.isIdentity():
		return earlier
	case earlier.factors == nil && later.factors == nil:
		return transfer{body: earlier.body.then(&later.body, nil), margin: margin}
	}
	all := earlier.appendFactors(nil)
	junction := len(all)
	all = later.appendFactors(all)
	last := &all[junction-1]
	if last.cluster != noCluster && last.cluster == all[junction].cluster {
		last.matrix = last.then(&all[junction].matrix, ts.solver)
		margin = max(margin, last.widestMargin())
		all = slices.Delete(all, junction, junction+1)
	}
	return transfer{factors: multiplyInner(all), margin: margin}
}

// multiplyInner multiplies all the factors but the clusters at the two ends.
func multiplyInner(factors []factor) []factor {
	kept := []factor{factors[0]}
	for i := 1; i < len(factors); i++ {
		next := factors[i]
		if i < len(factors)-1 {
			next.cluster = noCluster
		}
		last := &kept[len(kept)-1]
		if last.cluster == noCluster && next.cluster == noCluster {
			last.matrix = last.then(&next.matrix, nil)
		} else {
			kept = append(kept, next)
		}
	}
	return kept
}

func (transfers) Encode(e *snapshot.Encoder, t transfer) {
	t.body.encode(e)
	e.Len(len(t.factors))
	for _, f := range t.factors {
		f.encode(e)
		e.Int(f.cluster)
	}
	weight{p: t.margin}.encode(e)
}

func (transfers) Decode(d *snapshot.Decoder) transfer {
	t := transfer{body: decodeMatrix(d)}
	for range d.Len() {
		t.factors = append(t.factors, factor{decodeMatrix(d), d.Int()})
	}
	t.margin = decodeWeight(d).p
	return t
}

// reaches returns, for each hypothesis, the weight with which an automaton of so
// many states goes from its first state to its last. A single weight is for all
// hypotheses alike.
func (t transfer) reaches(states int) []weight {
	whole := t.body
	for i, f := range t.factors {
		if i == 0 {
			whole = f.matrix
		} else {
			whole = whole.then(&f.matrix, nil)
		}
	}
	if t.isIdentity() {
		whole = diagonal(slices.Repeat([]weight{sure()}, states))
	}
	reached := make([]weight, whole.rows/states)
	for h := range reached {
		last := (h+1)*states - 1
		for first := 0; first < whole.cols; first += states {
			reached[h] = reached[h].or(whole.cell(last*whole.cols + first))
		}
	}
	return reached
}

// holds is reaches for an automaton with one state, which it can only fall out of.
func (t transfer) holds() []weight { return t.reaches(1) }

// moments holds the matrices of a span that slides.
type moments struct{ stacks[transfer] }

func (m *moments) add(f *firing, pane int64, t transfer) { m.push(transfers{f.solver}, pane, t) }

// require adds a moment for an automaton with one state, which it stays in with the
// given weights. Nothing is kept of what is certain to pass, or of what came before
// a certain failure.
func (m *moments) require(f *firing, pane int64, weights []weight, cluster int64, margin float64) {
	switch {
	case margin == 0 && allAre(weights, sure()):
	case allAre(weights, weight{}):
		m.clear()
		m.add(f, pane, transferOf(matrix{rows: len(weights)}, noCluster, margin))
	default:
		m.add(f, pane, transferOf(diagonal(weights), cluster, margin))
	}
}

// follow adds a new period's links. They are of no use before the first moment.
func (m *moments) follow(f *firing, pane int64, k kernel, states int) {
	if !m.empty() {
		m.add(f, pane, k.transfer(states))
	}
}

// since returns the product from a pane on, and forgets those before.
func (m *moments) since(f *firing, pane int64) transfer {
	m.forget(f, pane)
	return m.sum(transfers{f.solver})
}

func (m *moments) forget(f *firing, before int64) { m.expire(transfers{f.solver}, before) }

func (m *moments) encode(e *snapshot.Encoder) { m.snapshot(transfers{}, e) }

func (m *moments) decode(d *snapshot.Decoder) { m.restore(transfers{}, d) }

// then returns the product of two transfers.
func (t transfer) then(f *firing, later transfer) transfer {
	return transfers{f.solver}.Merge(t, later)
}

func allAre(weights []weight, value weight) bool {
	return !slices.ContainsFunc(weights, func(w weight) bool { return w != value })
}

func allFaint(weights []weight) bool {
	return !slices.ContainsFunc(weights, func(w weight) bool { return w.p >= faint })
}

// negate replaces each weight with its complement, and returns them.
func negate(weights []weight) []weight {
	for i, w := range weights {
		weights[i] = w.not()
	}
	return weights
}
