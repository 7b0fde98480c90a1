// Package check resolves a diagram's names, checks its types and builds its graph.
//
// It reports every fault that it can. What is at fault becomes nil, and whatever
// meets a nil says nothing more, so that one mistake gives one message.
package check

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/surmise-spe/surmise/cleanstage"
	"github.com/surmise-spe/surmise/diagrams/internal/source"
	"github.com/surmise-spe/surmise/diagrams/internal/syntax"
	"github.com/surmise-spe/surmise/internal/core/wording"
	"github.com/surmise-spe/surmise/runtime"
)

// Limits on a diagram. They also bound the checker's recursion.
const (
	maxRelations = 2000 // streams, tables and nodes
	maxColumns   = 1000 // in one relation
	maxDepth     = 1000 // operations inside each other in an expression
)

type checker struct {
	*source.File
	tree       *syntax.Tree
	extensions Extensions
	diagram    *Diagram
	graph      *runtime.Graph
	// clockKnown is false if the period is at fault, when no length of time can be judged.
	clockKnown bool

	declarations []*declaration
	byName       map[string]*declaration
	// compiling holds the nodes that are waiting for their inputs, outermost first.
	compiling []*declaration
	// beforeCleaning means that the first of them is named by the clean block.
	beforeCleaning bool
	// operatorAt holds the place of the operator that makes each relation.
	operatorAt map[runtime.ID]source.Span
	// operands holds the inputs of that operator, as written.
	operands map[runtime.ID][]*relation
}

// A declaration is a stream, a table or a node.
type declaration struct {
	name      *syntax.Name
	statement *syntax.Statement
	// relation is what the name stands for. It is nil if the declaration is at
	// fault, or is a node that has not been compiled yet.
	relation *relation
	compiled bool
	used     bool
	// nested counts the operators inside a node that have no name of their own.
	nested int

	// These are for streams, and for the nodes that the clean block names.
	raw, antennas, sensors     *relation
	cleaned, tracked, smoothed bool
	cleaning                   cleanstage.Stream
}

func (d *declaration) kind() string {
	if d.statement.Node != nil {
		return "node"
	}
	return d.statement.Keyword()
}

// Check compiles a parsed file, or returns its [source.Faults].
func Check(file *source.File, tree *syntax.Tree, extensions Extensions, arithmetic runtime.Arithmetic) (*Diagram, error) {
	if err := extensions.validate(); err != nil {
		return nil, err
	}
	graph := &runtime.Graph{Start: runtime.NoStart, Arithmetic: arithmetic}
	c := &checker{
		File:       file,
		tree:       tree,
		extensions: extensions,
		graph:      graph,
		byName:     map[string]*declaration{},
		operatorAt: map[runtime.ID]source.Span{},
		operands:   map[runtime.ID][]*relation{},
		diagram:    &Diagram{Filename: file.Name, Text: file.Shown(source.Span{End: len(file.Text)}), Graph: graph},
	}
	c.settings()
	if !c.declare() {
		return nil, file.Err()
	}
	c.markCleaned()
	for _, d := range c.declarations {
		if d.statement.Input != nil {
			c.input(d)
		}
	}
	c.clockTables()
	c.partitionInputs()
	c.nodesBeforeCleaning()
	c.cleanStage()
	for _, d := range c.declarations {
		c.node(d)
	}
	c.outputs()
	c.externals()
	if file.Failed() {
		return nil, file.Err()
	}
	c.analyse()
	c.partitionNodes()
	if file.Failed() {
		return nil, file.Err()
	}
	if graph.Hindsight > 0 {
		graph.AddIncoming()
	}
	c.define()
	c.warnOfUnused()
	c.reviewLocations()
	c.diagram.Warnings = file.Warnings()
	return c.diagram, nil
}

// declare collects the names, and reports whether there are few enough to go on.
func (c *checker) declare() bool {
	hasStream := false
	for _, s := range c.tree.Statements {
		d := &declaration{statement: s}
		switch {
		case s.Input != nil:
			d.name = s.Input.Name
			hasStream = hasStream || !s.Input.Table
		case s.Node != nil:
			d.name = s.Node.Name
		default:
			continue
		}
		if len(c.declarations) == maxRelations {
			c.tooManyRelations(d.name.Span())
			return false
		}
		c.add(d)
	}
	if !hasStream && !c.Failed() {
		c.Errorf(source.Span{}, `a diagram needs a stream, such as: stream reads(t time, tag string) from "reads.csv"`)
	}
	return true
}

func (c *checker) tooManyRelations(at source.Span) {
	c.Errorf(at, "a diagram may have at most %d streams, tables and operators", maxRelations)
}

func (c *checker) add(d *declaration) {
	name := d.name.String()
	if earlier := c.byName[source.Fold(name)]; earlier != nil {
		c.Errorf(d.name.Span(), "%s is already the name of a %s, on line %d", name, earlier.kind(), c.Line(earlier.name.Span()))
		return
	}
	if !syntax.IsPlain(name) {
		c.Errorf(d.name.Span(), "the name of a %s holds only letters, digits and _, and begins with no digit", d.kind())
	}
	c.declarations = append(c.declarations, d)
	c.byName[source.Fold(name)] = d
}

// lookUp returns the declaration of a name, and counts it as used.
func (c *checker) lookUp(name *syntax.Name) *declaration {
	if d := c.byName[source.Fold(name.String())]; d != nil {
		d.used = true
		return d
	}
	if c.tree.Skipped[source.Fold(name.String())] || c.Full() {
		return nil
	}
	var names []string
	for _, d := range c.declarations {
		if len(c.compiling) == 0 || d != c.compiling[len(c.compiling)-1] {
			names = append(names, d.name.String())
		}
	}
	c.Errorf(name.Span(), "no stream, table or node is named %s%s", name, hint(name.String(), names, "the diagram declares"))
	return nil
}

// lookUpInput is lookUp for a place that takes only some of "stream" and "table".
// A node that the clean block names counts as a stream.
func (c *checker) lookUpInput(name *syntax.Name, place string, kinds ...string) *declaration {
	d := c.lookUp(name)
	if d != nil && d.isCleanedNode() && slices.Contains(kinds, "stream") {
		kinds = append(kinds, "node")
	}
	if d != nil && !slices.Contains(kinds, d.kind()) {
		c.Errorf(name.Span(), "%s is a %s, but %s needs a declared %s", name, d.kind(), place, wording.List(kinds, "or"))
		return nil
	}
	if d == nil || d.relation == nil {
		return nil
	}
	return d
}

// hint ends a message about an unknown name with the nearest choice, or else
// with all of them.
func hint(name string, choices []string, lead string) string {
	if near := source.Nearest(name, choices); near != "" {
		return fmt.Sprintf("; did you mean %s?", near)
	}
	if len(choices) == 0 || lead == "" {
		return ""
	}
	return fmt.Sprintf("; %s %s", lead, wording.List(choices, "and"))
}

// A once notices what is given twice.
type once map[string]bool

// first reports whether this is the first time that a thing is given.
func (c *checker) first(given once, what string, at source.Span) bool {
	if given[source.Fold(what)] {
		c.Errorf(at, "%s is given twice", what)
		return false
	}
	given[source.Fold(what)] = true
	return true
}

// failed reports err, if there is one.
func (c *checker) failed(at source.Span, err error) bool {
	if err != nil {
		c.Errorf(at, "%v", err)
	}
	return err != nil
}

func (c *checker) base() string { return filepath.Dir(c.Name) }

func (c *checker) warnOfUnused() {
	if len(c.diagram.Outputs) == 0 {
		if len(c.diagram.Externals) == 0 {
			last := c.declarations[len(c.declarations)-1].name
			c.Warnf(last.Span(), "the diagram has no output; add a line such as: output %s", last)
		}
		return
	}
	for _, d := range c.declarations {
		if !d.used {
			c.Warnf(d.name.Span(), "%s %s is unused: nothing reads it, and it is not an output", d.kind(), d.name)
		}
	}
}

func same(a, b string) bool { return strings.EqualFold(a, b) }
