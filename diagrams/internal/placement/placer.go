package placement

import (
	"fmt"
	"slices"

	"github.com/surmise-spe/surmise/internal/core/partition"
	"github.com/surmise-spe/surmise/operators"
	"github.com/surmise-spe/surmise/runtime"
)

// A placer places one operator, by what its plan declares. Its errors are the end
// of a sentence that begins with the node's name.
type placer struct {
	operators.Partitioning
	column, operator string
	in               []input
	sources          []operators.Source
}

func newPlacer(g *runtime.Graph, node runtime.Node, column string, layouts []layout) placer {
	plan := operators.Of(g, node)
	p := placer{Partitioning: plan.Partitioning(), column: column, operator: plan.Spec().Operator}
	for _, id := range node.Inputs {
		p.in = append(p.in, input{g.Relations[id], layouts[id]})
	}
	p.sources = operators.Sources(g, node)
	return p
}

type input struct {
	runtime.Relation
	layout
}

func (in input) isSplitStream() bool { return in.spread == split && in.Kind != runtime.Table }

func (p placer) has(s spread) bool {
	return slices.ContainsFunc(p.in, func(in input) bool { return in.spread == s })
}

// place returns the layout of the operator's result.
func (p placer) place() (layout, error) {
	mixes := p.has(mixed) || p.has(combined) && slices.ContainsFunc(p.in, input.isSplitStream)
	switch {
	case p.has(faulty):
		return layout{spread: faulty}, nil
	case p.has(mixed) && p.Ordered:
		return layout{}, fmt.Errorf("depends on the order of %s, which holds tuples of every partition in no fixed order; "+
			"apply %s before they meet a combined result", p.in[0].Name, p.operator)
	case mixes && p.Scope != operators.AllTuples:
		return layout{spread: mixed}, nil
	case mixes || p.has(combined) || p.Scope == operators.AllTuples || p.Scope == operators.Anything:
		return layout{spread: combined}, nil
	case p.Obstacle != "":
		return layout{}, fmt.Errorf("spans partitions, since %s", p.Obstacle)
	}
	if p.Scope == operators.ByKey {
		if err := p.checkKeys(); err != nil {
			return layout{}, err
		}
	}
	return p.splitResult(), nil
}

// splitResult finds the columns of the result that are copies of the partition's value.
func (p placer) splitResult() (result layout) {
	var holders []partition.Term
	for i := range p.in {
		holders = append(holders, p.holders(i)...)
	}
	holds := p.equalities().Class(holders...)
	strays := func(c operators.InputColumn) bool { return !holds[partition.Term{Source: c.Input, Col: c.Col}] }
	for col, source := range p.sources {
		if source.Kind == operators.Copied && !slices.ContainsFunc(source.From, strays) {
			result.cols = append(result.cols, col)
		}
	}
	return result
}

// holders returns the columns of an input that hold the partition's value.
func (p placer) holders(input int) (terms []partition.Term) {
	for _, col := range p.in[input].cols {
		terms = append(terms, partition.Term{Source: input, Col: col})
	}
	return terms
}

// equalities returns the columns that are equal in tuples that meet.
func (p placer) equalities() partition.Equalities {
	pairs := partition.EqualitiesOf(p.Condition)
	for other := 1; other < len(p.Keys); other++ {
		for i, col := range p.Keys[other] {
			pairs = append(pairs, [2]partition.Term{{Source: 0, Col: p.Keys[0][i]}, {Source: other, Col: col}})
		}
	}
	return pairs
}

// checkKeys sees that only tuples of one partition meet.
func (p placer) checkKeys() error {
	table := slices.IndexFunc(p.in, func(in input) bool { return in.spread == shared })
	switch {
	case table >= 0 && p.AnswersForTable:
		return fmt.Errorf("spans partitions, since any of them may match a row of %s; "+
			"give that table the column %s, and add it to the by of this %s", p.in[table].Name, p.column, p.operator)
	case table >= 0:
		return nil
	}
	for _, in := range p.in[:len(p.Keys)] {
		if len(in.cols) == 0 {
			return fmt.Errorf("spans partitions, since %s has lost the column %s; "+
				"pass it on unchanged, and add it to the %s of this %s", in.Name, p.column, p.Option, p.operator)
		}
	}
	missing := p.missingKey()
	if missing != "" {
		return fmt.Errorf("spans partitions; add %s to the %s of this %s", missing, p.Option, p.operator)
	}
	return nil
}

// missingKey returns what has to be added to the keys, if anything does.
func (p placer) missingKey() string {
	first := p.in[0]
	name := first.Schema[first.cols[0]].Name
	if len(p.Keys) == 1 && !slices.ContainsFunc(p.Keys[0], func(col int) bool { return slices.Contains(first.cols, col) }) {
		return name
	}
	tied := p.equalities().Class(p.holders(0)...)
	for i := 1; i < len(p.Keys); i++ {
		otherName := p.in[i].Schema[p.in[i].cols[0]].Name
		switch {
		case slices.ContainsFunc(p.holders(i), func(t partition.Term) bool { return tied[t] }):
		case otherName != name:
			return name + " = " + otherName
		case p.Condition != nil:
			return "an equality of the two sides' " + name
		default:
			return name
		}
	}
	return ""
}
