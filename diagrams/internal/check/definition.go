package check

// Definitions tell an edited diagram what it has in common with the one before. A
// relation's is a hash of how it is made and of the definitions of what it is made
// from. Locations, source options and outputs have no part in any.

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/surmise-spe/surmise/cleanstage"
	"github.com/surmise-spe/surmise/diagrams/internal/source"
	"github.com/surmise-spe/surmise/diagrams/internal/syntax"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// modelWarmUp is how many periods a new tracker or smoother is shown.
const modelWarmUp = 100

func hash(parts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return fmt.Sprintf("%x", sum[:8])
}

func columnsOf(schema tuple.Schema) string { return source.Fold(fmt.Sprint(schema)) }

// define gives every relation of a sound diagram its definition, and lists the parts.
func (c *checker) define() {
	g := c.graph
	for id, r := range g.Relations {
		g.Relations[id].Definition = hash(source.Fold(r.Name), columnsOf(r.Schema), fmt.Sprint(r.Key))
	}
	for _, node := range slices.Concat(g.Clean, g.Query) {
		if merge, ok := node.Plan.(runtime.Merge); ok {
			readings := g.Relations[node.Inputs[0]].Definition
			folds := fmt.Sprintf("%v %v %v", merge.Folds, merge.Exclusive, merge.Exclusive == nil)
			g.Relations[node.Outputs[0]].Definition = hash(readings, folds)
		} else if g.Cleans(node) {
			c.defineCleaning(node)
		} else {
			c.defineNode(node)
		}
	}
	for _, s := range c.tree.Statements {
		if s.Start != nil || s.Hindsight != nil || s.External != nil {
			c.diagram.Settings = append(c.diagram.Settings, strings.Join(c.wordsOf(s), " "))
		}
	}
	slices.Sort(c.diagram.Settings)
}

func (c *checker) wordsOf(s *syntax.Statement) []string { return syntax.Words(c.Shown(s.Span())) }

func (c *checker) defineNode(node runtime.Node) {
	g := c.graph
	made := &g.Relations[node.Outputs[0]]
	spec := node.Plan.Spec()
	recipe := []string{spec.Operator, columnsOf(made.Schema), g.Clock.Zone.String()}
	for _, parameter := range spec.Parameters {
		recipe = append(recipe, source.Fold(parameter.Name), hash(syntax.Words(parameter.Value)...))
	}
	for _, operand := range c.operands[made.ID] {
		recipe = append(recipe, g.Relations[operand.ID].Definition)
	}
	made.Definition = hash(recipe...)

	part := runtime.Part{Name: source.Fold(node.Name), Definition: made.Definition}
	for _, window := range spec.Windows {
		part.Open = part.Open || window.Unit == runtime.Rows || window.Unit == runtime.Carried
		if window.Unit == runtime.Periods {
			part.Reach = max(part.Reach, window.Size-1)
		}
	}
	if part.Open {
		part.Reach += spec.Timeout + 1
	}
	g.Parts = append(g.Parts, part)
}

// defineCleaning defines each cleaned stream by the rules that can bear on it:
// its own, and those of the streams that it shares a rule with.
func (c *checker) defineCleaning(node runtime.Node) {
	rules := map[*declaration][]string{}
	shares := map[*declaration][]*declaration{}
	for _, s := range c.tree.Statements {
		if len(s.Cleans()) == 0 {
			continue
		}
		definition, streams := c.defineRule(s)
		for _, d := range streams {
			rules[d] = append(rules[d], definition)
			shares[d] = append(shares[d], streams...)
		}
		if s.Constraint != nil {
			c.addConstraintPart(node, s.Constraint.Name.String(), definition)
		}
	}
	for _, d := range c.declarations {
		if !d.cleaned || d.raw == nil {
			continue
		}
		var bearing []string
		group := []*declaration{d}
		for i := 0; i < len(group); i++ {
			bearing = append(bearing, rules[group[i]]...)
			for _, other := range shares[group[i]] {
				if !slices.Contains(group, other) {
					group = append(group, other)
				}
			}
		}
		slices.Sort(bearing)
		c.defineCleaned(node, d, hash(slices.Compact(bearing)...))
	}
}

// defineRule returns the definition of a rule of the clean block, and the cleaned
// streams that it may name.
func (c *checker) defineRule(s *syntax.Statement) (definition string, streams []*declaration) {
	g := c.graph
	words := c.wordsOf(s)
	recipe := append([]string{fmt.Sprint(g.Hindsight), g.Clock.Zone.String()}, words...)
	for _, word := range words {
		d := c.byName[word]
		switch {
		case d == nil:
		case d.cleaned && d.raw != nil:
			streams = append(streams, d)
			recipe = append(recipe, g.Relations[d.raw.ID].Definition, fmt.Sprint(d.cleaning.Keep))
		case d.statement.Input != nil:
			recipe = append(recipe, g.Relations[d.relation.ID].Definition)
		}
	}
	return hash(recipe...), streams
}

func (c *checker) addConstraintPart(node runtime.Node, name, definition string) {
	part := runtime.Part{Name: "constraint " + source.Fold(name), Definition: definition, Cleaning: true}
	part.Reach, part.Open = node.Plan.(*cleanstage.Plan).Reach(name)
	c.graph.Parts = append(c.graph.Parts, part)
}

func (c *checker) defineCleaned(node runtime.Node, d *declaration, rules string) {
	g := c.graph
	name := source.Fold(d.relation.Name)
	for _, id := range node.Outputs {
		r := &g.Relations[id]
		// The stream, and what is learned of it, such as Antennas(stream).
		if id == d.relation.ID || strings.HasSuffix(source.Fold(r.Name), "("+name+")") {
			r.Definition = hash(source.Fold(r.Name), rules)
		}
	}
	values := runtime.Part{Name: "values of " + name, Definition: g.Relations[d.relation.ID].Definition, Cleaning: true, Minor: true}
	g.Parts = append(g.Parts, values)
	if kind, columns := d.cleaning.Model(); kind != "" {
		model := runtime.Part{Name: kind + " " + name, Definition: hash(columnsOf(columns)), Reach: modelWarmUp, Open: true, Cleaning: true}
		g.Parts = append(g.Parts, model)
	}
}
