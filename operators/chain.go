package operators

import (
	"slices"

	"github.com/surmise-spe/surmise/internal/core/reuse"
	"github.com/surmise-spe/surmise/internal/core/snapshot"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/probops"
	"github.com/surmise-spe/surmise/runtime"
)

// A Linkage ties an operator to a stream whose periods are linked. The operator has
// that stream and its links as two more inputs, after its own.
type Linkage struct {
	runtime.Chain
	// Things lists, for each of the operator's own inputs, the columns that name the
	// thing, in the order of the chain's By.
	Things [][]int
}

// SplitInputs returns the inputs that a diagram gave a node, and then a linked stream and its
// links if the node uses them.
func SplitInputs(g *runtime.Graph, node runtime.Node) (own, linked []runtime.ID) {
	linkage := Of(g, node).Worlds().Linkage
	if linkage == nil {
		return node.Inputs, nil
	}
	return node.Inputs[:len(linkage.Things)], node.Inputs[len(linkage.Things):]
}

// extend adds the two inputs to a spec. They are read for as long as the first is.
func (l *Linkage) extend(spec runtime.Spec) runtime.Spec {
	if l != nil {
		spec.Windows = append(spec.Windows, spec.Windows[0], spec.Windows[0])
	}
	return spec
}

// namedBy reports whether some columns of the first input name the thing.
func (l *Linkage) namedBy(cols []int) bool {
	return !slices.ContainsFunc(l.Things[0], func(col int) bool { return !slices.Contains(cols, col) })
}

// noThing is the thing of a group that is not tracked at present.
const noThing = -1

// A chain reads a linked stream, period by period. It numbers the period's things,
// and each thing's hypotheses: 0 is that it is in none of the listed states, and
// the others are its tuples, in order. Until the next period that is running, the
// hypotheses stay as they are.
type chain struct {
	*Linkage
	now, before *beliefs
	// successors holds the present number of each thing that had tuples before.
	successors []int32
	links      *tuple.Batch
	linksOf    tuple.Groups

	numbers []int32
	edges   []edge
}

// beliefs is one period of a linked stream.
type beliefs struct {
	input
	things *tuple.Keys
	// listed is how many of the things have tuples. They come first.
	listed int
	rows   tuple.Groups
}

func newChain(linkage *Linkage, env runtime.Env) *chain {
	c := &chain{Linkage: linkage}
	stream := env.Inputs[len(linkage.Things)]
	for _, b := range []**beliefs{&c.now, &c.before} {
		*b = &beliefs{things: tuple.NewKeys(len(linkage.By))}
		(*b).Batch = tuple.NewBatch(stream.Schema, env.Dict)
	}
	return c
}

// advance moves on to the period in hand.
func (c *chain) advance(f *firing) {
	c.take(f.inputs[len(c.Things)])
	c.links = f.inputs[len(c.Things)+1].Batch
	c.numbers = c.now.things.Find(c.numbers, c.links.Cols[1:1+len(c.By)], c.links.Len)
	c.linksOf.Fill(c.numbers, c.now.things.Len())
}

func (c *chain) take(stream input) {
	c.now, c.before = c.before, c.now
	now := c.now
	now.input = stream
	now.things.Reset()
	c.numbers = now.things.Add(c.numbers, stream.Select(c.By), stream.Len)
	now.listed = now.things.Len()
	c.successors = now.things.Add(c.successors, c.before.things.Columns(), c.before.listed)
	now.rows.Fill(c.numbers, now.things.Len())
}

// find returns the thing of each tuple of one of the operator's inputs, or noThing.
// The result is valid until the next call.
func (c *chain) find(input int, b *tuple.Batch) []int32 {
	c.numbers = c.now.things.Find(c.numbers, b.Select(c.Things[input]), b.Len)
	for row, thing := range c.numbers {
		if int(thing) >= c.now.listed {
			c.numbers[row] = noThing
		}
	}
	return c.numbers
}

// hypothesis returns the one under which a tuple exists. Row-wise operators pass
// events on, so it is the one with the same event. It is 0 for any other tuple.
func (c *chain) hypothesis(thing int32, e probops.Event) int32 {
	for i, row := range c.now.rows.Of(thing) {
		if c.now.Events.At(int(row)) == e {
			return int32(i + 1)
		}
	}
	return 0
}

// indexOf returns the hypothesis that a thing is in a state, or 0 if that is not listed.
func (b *beliefs) indexOf(rows []int32, col int, state tuple.Value) int32 {
	for i, row := range rows {
		if b.Cols[col][row] == state {
			return int32(i + 1)
		}
	}
	return 0
}

// chance returns the probability of a hypothesis, given the thing's rows.
func (b *beliefs) chance(rows []int32, hypothesis int) float64 {
	if hypothesis > 0 {
		return b.Events.P(int(rows[hypothesis-1]))
	}
	rest := 1.0
	for _, row := range rows {
		rest -= b.Events.P(int(row))
	}
	return max(0, rest)
}

// A kernel gives, for each of a thing's hypotheses, the chance of each that it had
// in the period before. It is valid until the next is made.
type kernel struct {
	now, before int // how many hypotheses there are
	edges       []edge
}

type edge struct {
	now, before int32
	p           float64
}

// kernel returns the links of a thing, by its number in the period before.
func (c *chain) kernel(previous int32) kernel {
	thing := c.successors[previous]
	rows := c.now.rows.Of(thing)
	earlier := c.before.rows.Of(previous)
	links := c.linksOf.Of(thing)
	c.edges = c.edges[:0]
	c.edges = append(c.edges, edge{0, 0, 1})
	for i, row := range rows {
		c.edges = append(c.edges, edge{int32(i + 1), c.before.indexOf(earlier, c.State, c.now.Cols[c.State][row]), 1})
	}
	cols := c.links.Cols[1+len(c.By):]
	nullIsLinked := false
	for _, link := range links {
		state := cols[0][link]
		now := c.now.indexOf(rows, c.State, state)
		if now == 0 && state != tuple.Null {
			continue // a constraint has ruled the state out
		}
		c.addLink(edge{now, c.before.indexOf(earlier, c.State, cols[1][link]), cols[2][link].Float()})
		nullIsLinked = nullIsLinked || now == 0
	}
	if !nullIsLinked {
		c.explainNull(rows, earlier)
	}
	return kernel{len(rows) + 1, len(earlier) + 1, c.edges}
}

// addLink takes its chance from that of having stayed, whose edge is numbered by the hypothesis.
func (c *chain) addLink(link edge) {
	stayed := &c.edges[link.now]
	stayed.p = max(0, stayed.p-link.p)
	c.edges = append(c.edges, link)
}

// explainNull traces what null has gained to the states of the period before.
func (c *chain) explainNull(rows, earlier []int32) {
	now := c.now.chance(rows, 0)
	before := c.before.chance(earlier, 0)
	if now <= before {
		return
	}
	gained := (now - before) / now
	for i, row := range earlier {
		share := c.before.Events.P(int(row)) / (1 - before)
		c.addLink(edge{0, int32(i + 1), gained * share})
	}
}

// opening returns the kernel from a time when a thing had just one hypothesis.
func (c *chain) opening(thing int32) kernel {
	c.edges = c.edges[:0]
	for h := range len(c.now.rows.Of(thing)) + 1 {
		c.edges = append(c.edges, edge{int32(h), 0, 1})
	}
	return kernel{len(c.edges), 1, c.edges}
}

// transfer returns the kernel for an automaton of so many states, which it leaves alone.
func (k kernel) transfer(states int) transfer {
	m := newMatrix(k.now*states, k.before*states)
	for _, e := range k.edges {
		for state := range states {
			to := int(e.now)*states + state
			m.p[to*m.cols+int(e.before)*states+state] += e.p
		}
	}
	return transfer{body: m}
}

// carry takes a probability given each earlier hypothesis to one given each present
// hypothesis, in the same memory.
func (k kernel) carry(weights []weight) []weight {
	var room [8]weight
	earlier := append(room[:0], weights...)
	weights = reuse.Filled(weights, k.now, weight{})
	for _, e := range k.edges {
		weights[e.now].p += float64(e.p * earlier[e.before].p)
	}
	return weights
}

// weigh returns the probability of what has the given weight under each of a thing's hypotheses.
func (c *chain) weigh(thing int32, weights []weight) (p float64) {
	rows := c.now.rows.Of(thing)
	for h, w := range weights {
		p += w.p * c.now.chance(rows, h)
	}
	return min(1, p)
}

// event is weigh for an event. The event depends on the thing's present state as it
// should. Given that state, it is independent of all others.
func (c *chain) event(f *firing, thing int32, weights []weight) (whole probops.Event) {
	rows := c.now.rows.Of(thing)
	chances := make([]float64, len(weights))
	for h, w := range weights {
		chances[h] = min(1, w.p)
	}
	given := f.Mint.Events(chances, nil)
	for h, p := range chances {
		if p < faint {
			continue
		}
		var part probops.Event
		if h > 0 {
			part = c.now.Events.At(int(rows[h-1]))
		} else {
			part = probops.Not(f.solver.Or(c.now.Events, rows))
		}
		if p <= 1-faint {
			part = probops.AndIndependent(part, given.At(h))
		}
		whole = probops.OrExclusive(whole, part)
	}
	if whole.P() > 1-faint {
		return probops.Certain()
	}
	return whole
}

func (c *chain) snapshot(e *snapshot.Encoder) { e.Batch(c.now.Batch) }

func (c *chain) restore(d *snapshot.Decoder) { c.take(input{Batch: d.Batch(c.now.Schema)}) }
