package circuit

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
)

// Sampling draws 64 worlds in a pass, one in each bit of a word, so that a gate
// costs one instruction for them all. Its margins come from the inequalities of
// Hoeffding and of Dvoretzky, Kiefer and Wolfowitz, which give the same bound
// and assume nothing about the formula.

const (
	// Risk is the most that the chance can be of an error beyond its margin.
	Risk = 0.001

	lanes      = 64
	mostPasses = 2400 // for a margin of 0.005
	// However much has been spent, leastPasses are made, for a margin of 0.061.
	leastPasses = 16
)

type sampler struct {
	*Circuit
	random rand.PCG
	order  []Node
	size   int
	passes int
	// By node: its truth in each world, and a literal's probability given that
	// none before it in its block is true.
	truth       []uint64
	conditional []float64
	// decided holds, by block, the worlds in which it has taken an alternative.
	decided []uint64
}

// newSampler prepares to sample the roots. The caller spends extra steps a pass.
func (c *Circuit) newSampler(roots []Node, extra int) *sampler {
	order, size := c.walk(roots)
	s := &sampler{
		Circuit: c, order: order, size: size + extra,
		truth: make([]uint64, len(c.gates)), conditional: make([]float64, len(c.gates)), decided: make([]uint64, len(c.blocks)),
	}
	// Taking at most half of what is left keeps some for later problems.
	s.passes = max(leastPasses, min(mostPasses, c.budget.Sampling/2/s.size))
	c.budget.Sampling -= s.passes * s.size

	// The seed comes from the probabilities, which a replay is sure to repeat.
	var seed uint64
	taken := make([]float64, len(c.blocks))
	for _, n := range order {
		g := &c.gates[n]
		if g.kind == literal {
			s.conditional[n] = g.p / max(g.p, 1-taken[g.block])
			taken[g.block] += g.p
			seed = 31*seed + math.Float64bits(g.p)
		}
	}
	s.random.Seed(seed, uint64(size))
	return s
}

func (s *sampler) worlds() float64 { return float64(lanes * s.passes) }

// margin bounds the error of a share of the sampled worlds.
func (s *sampler) margin() float64 { return math.Sqrt(math.Log(2/Risk) / (2 * s.worlds())) }

// run makes the passes. Before each, prepare may force literals to be true.
func (s *sampler) run(prepare, observe func()) {
	for pass := 0; pass < s.passes && s.err == nil; pass++ {
		clear(s.decided)
		for _, n := range s.order {
			s.truth[n] = 0
		}
		prepare()
		for _, n := range s.order {
			s.truth[n] |= s.draw(n)
		}
		observe()
		s.spend(s.size)
	}
}

func (s *sampler) draw(n Node) (truth uint64) {
	g := &s.gates[n]
	switch g.kind {
	case constant:
		truth = -uint64(n)
	case literal:
		truth = s.coins(s.conditional[n], ^s.decided[g.block])
		s.decided[g.block] |= truth
	case not:
		truth = ^s.truth[g.args[0]]
	case and:
		truth = math.MaxUint64
		for _, arg := range g.args {
			truth &= s.truth[arg]
		}
	case or:
		for _, arg := range g.args {
			truth |= s.truth[arg]
		}
	}
	return truth
}

// coins sets each of the open bits with probability p. Each compares a random
// binary fraction with p digit by digit, so about eight words settle all 64.
func (s *sampler) coins(p float64, open uint64) (heads uint64) {
	if p >= 1 {
		return open
	}
	for digits := uint64(p * (1 << lanes)); open != 0; digits <<= 1 {
		random := s.random.Uint64()
		digit := uint64(int64(digits) >> (lanes - 1))
		heads |= open & digit &^ random
		open &^= random ^ digit
	}
	return heads
}

func (c *Circuit) estimate(n Node) (p, margin float64) {
	s := c.newSampler([]Node{n}, 0)
	sums := c.clauseSums(n)
	if sums != nil && sums[len(sums)-1] < 1 {
		return s.karpLuby(c.gates[n].args, sums)
	}
	hits := 0
	s.run(func() {}, func() { hits += bits.OnesCount64(s.truth[n]) })
	return float64(hits) / s.worlds(), s.margin()
}

// clauseSums returns the running sum of the clauses' probabilities if n is a
// disjunction of conjunctions of literals, and otherwise nil.
func (c *Circuit) clauseSums(n Node) (sums []float64) {
	if c.gates[n].kind != or {
		return nil
	}
	clauses := c.gates[n].args
	sum := 0.0
	for i := range clauses {
		p := 1.0
		for _, conjunct := range c.conjuncts(clauses, i) {
			if c.gates[conjunct].kind != literal {
				return nil
			}
			p *= c.gates[conjunct].p
		}
		sum += p
		sums = append(sums, sum)
	}
	return sums
}

// karpLuby picks a clause in proportion to its probability, draws a world in
// which it holds, and counts the world if no earlier clause holds too (Karp,
// Luby and Madras, 1989). The margin shrinks with the clauses' total, so rare
// events are estimated as well as common ones.
func (s *sampler) karpLuby(clauses []Node, sums []float64) (p, margin float64) {
	total := sums[len(sums)-1]
	hits := 0
	picked := make([]uint64, len(clauses))
	random := rand.New(&s.random)
	s.run(func() {
		clear(picked)
		for lane := range lanes {
			i, _ := slices.BinarySearch(sums, random.Float64()*total)
			picked[i] |= 1 << lane
			for _, n := range s.conjuncts(clauses, i) {
				s.truth[n] |= 1 << lane
				s.decided[s.gates[n].block] |= 1 << lane
			}
		}
	}, func() {
		var earlier uint64
		for i, clause := range clauses {
			hits += bits.OnesCount64(picked[i] &^ earlier)
			earlier |= s.truth[clause]
		}
	})
	return total * float64(hits) / s.worlds(), total * s.margin()
}

// A Sample is the total weight of the terms that held in each of many worlds.
type Sample struct {
	// Outcomes leaves out the worlds in which no term held.
	Outcomes []Outcome
	Worlds   float64
	// Margin bounds the error of the distribution function, at all points at once.
	Margin float64
}

// Sample draws worlds, and totals the weights of the terms that hold with add.
func (c *Circuit) Sample(terms []Term, add func(a, b float64) float64) Sample {
	s := c.newSampler(nodesOf(terms), len(terms)*lanes/2)
	sample := Sample{Worlds: s.worlds(), Margin: s.margin()}
	s.run(func() {}, func() {
		var totals [lanes]float64
		var begun uint64
		for _, term := range terms {
			for holds := s.truth[term.Node]; holds != 0; holds &= holds - 1 {
				lane := bits.TrailingZeros64(holds)
				if begun>>lane&1 == 0 {
					totals[lane] = term.Weight
				} else {
					totals[lane] = add(totals[lane], term.Weight)
				}
			}
			begun |= s.truth[term.Node]
		}
		for ; begun != 0; begun &= begun - 1 {
			sample.Outcomes = append(sample.Outcomes, Outcome{totals[bits.TrailingZeros64(begun)], 1 / sample.Worlds})
		}
	})
	return sample
}

// SampleCount is [Circuit.Sample] for weights that are small whole numbers, added up. The
// 64 worlds' counts are kept with a word for each binary digit, so a term costs about two
// operations for them all. It draws the same worlds.
func (c *Circuit) SampleCount(terms []Term) Sample {
	s := c.newSampler(nodesOf(terms), len(terms)*lanes/2)
	sample := Sample{Worlds: s.worlds(), Margin: s.margin()}
	s.run(func() {}, func() {
		var digits [lanes]uint64
		for _, term := range terms {
			for weight := uint64(term.Weight); weight != 0; weight &= weight - 1 {
				carry := s.truth[term.Node]
				for place := bits.TrailingZeros64(weight); carry != 0; place++ {
					digits[place] ^= carry
					carry &^= digits[place]
				}
			}
		}
		var counts [lanes]uint64
		for place, digit := range digits {
			for ; digit != 0; digit &= digit - 1 {
				counts[bits.TrailingZeros64(digit)] |= 1 << place
			}
		}
		for _, count := range counts {
			if count > 0 {
				sample.Outcomes = append(sample.Outcomes, Outcome{float64(count), 1 / sample.Worlds})
			}
		}
	})
	return sample
}
