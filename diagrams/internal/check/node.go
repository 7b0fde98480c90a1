package check

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/surmise-spe/surmise/diagrams/internal/source"
	"github.com/surmise-spe/surmise/diagrams/internal/syntax"
	"github.com/surmise-spe/surmise/internal/core/scalar"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/operators"
	"github.com/surmise-spe/surmise/runtime"
)

// A result is what an operator makes of its arguments.
type result struct {
	plan   operators.Plan
	schema tuple.Schema
	// origins may be nil, if each column is known only by its name.
	origins         []origin
	single, aligned bool
	window          windowSize
}

// like returns the result of a plan that passes on some of a relation's tuples.
func like(in *relation, plan operators.Plan) *result {
	return &result{
		plan: plan, schema: in.Schema, origins: in.origins, single: in.single, aligned: in.aligned, window: in.window,
	}
}

// node returns what a declaration stands for. Statements come in any order, so a
// node is compiled when it is first needed, and so after its inputs.
func (c *checker) node(d *declaration) *relation {
	if d.statement.Node == nil || d.compiled {
		return d.relation
	}
	d.compiled = true
	c.compiling = append(c.compiling, d)
	defer func() { c.compiling = c.compiling[:len(c.compiling)-1] }()
	e := d.statement.Node.Value.Expr()
	switch {
	case e.Name() != nil || c.isView(e):
		d.relation = c.alias(d.name, e)
	case e.Kind == syntax.Call:
		d.relation = c.apply(e, d.name.String())
	default:
		c.Errorf(e.Span, "a node is the result of an operator, as in: %s = Filter(input, condition)", d.name)
	}
	if d.cleaned {
		d.relation = c.splitCleaned(d, d.relation)
	}
	return d.relation
}

// alias compiles "a = b", which passes every tuple on under a new name.
func (c *checker) alias(name *syntax.Name, e *syntax.Expr) *relation {
	in := c.operand(e)
	if in == nil {
		return nil
	}
	if in.isTable() {
		c.Errorf(e.Span, "%s is a table, which cannot be given another name", in.Name)
		return nil
	}
	return c.addNode(name.String(), name.Span(), []*relation{in}, like(in, operators.Filter{Condition: scalar.NewBool(true)}))
}

// isView reports whether e is another side of a declared stream, as Raw(s) is.
func (c *checker) isView(e *syntax.Expr) bool {
	// A program's own operator may be called Sensors, and then wins.
	isCustom := slices.ContainsFunc(slices.Collect(maps.Keys(c.extensions.Operators)), e.Calls)
	return e.Calls("Raw") || e.Calls("Antennas") || e.Calls("Sensors") && !isCustom
}

// operand returns the relation that an operator or an output reads.
func (c *checker) operand(e *syntax.Expr) *relation {
	switch {
	case e.Name() != nil && c.beforeCleaning:
		return c.uncleaned(e.Name())
	case e.Name() != nil:
		return c.named(e.Name())
	case c.isView(e):
		return c.view(e)
	case e.Kind == syntax.Call && len(c.compiling) > 0:
		return c.apply(e, "")
	case e.Kind == syntax.Call:
		c.Errorf(e.Span, "an output is a name, Raw(stream), Antennas(stream) or Sensors(stream)%s",
			hint(e.Names[0].String(), []string{"Raw", "Antennas", "Sensors"}, ""))
	default:
		c.Errorf(e.Span, "expected the name of a stream, a table or a node")
	}
	return nil
}

func (c *checker) named(name *syntax.Name) *relation {
	d := c.lookUp(name)
	if d == nil {
		return nil
	}
	first := slices.Index(c.compiling, d)
	if first >= 0 {
		var cycle []string
		for _, member := range c.compiling[first:] {
			cycle = append(cycle, member.name.String())
		}
		c.Errorf(
			name.Span(), "a diagram cannot have a cycle, but %s reads %s", cycle[0],
			strings.Join(append(cycle[1:], cycle[0]), ", which reads "),
		)
		return nil
	}
	return c.node(d)
}

// uncleaned is named for a node that runs before cleaning.
func (c *checker) uncleaned(name *syntax.Name) *relation {
	r := c.named(name)
	if r != nil && r.Kind == runtime.Cleaned {
		const format = "%[1]s means its tuples after cleaning, but %[2]s is made before, since the clean block names it too; write Raw(%[1]s)"
		c.Errorf(name.Span(), format, name, c.compiling[0].name)
		return nil
	}
	return r
}

func (c *checker) view(e *syntax.Expr) *relation {
	view := e.Names[0].String()
	if len(e.Arguments) != 1 || e.Arguments[0].Value.Name() == nil || e.Arguments[0].Name != nil || e.Arguments[0].HasUnit() {
		c.Errorf(e.Span, "%s takes the name of one stream", view)
		return nil
	}
	name := e.Arguments[0].Value.Name()
	if c.beforeCleaning && !e.Calls("Raw") {
		c.refuseBeforeCleaning(e.Span, view)
		return nil
	}
	if d, ok := c.byName[source.Fold(name.String())]; ok && d.isCleanedNode() && c.named(name) == nil {
		return nil
	}
	d := c.lookUpInput(name, view, "stream")
	switch {
	case d == nil:
		return nil
	case e.Calls("Raw"):
		return d.raw
	case e.Calls("Sensors"):
		return c.sensorsOf(d, e.Span)
	case !d.tracked && !c.tree.Skipped["track"]:
		c.Errorf(e.Span, "Antennas tells what a tracker has learned, but the clean block does not track %s", d.name)
	}
	if d.cleaning.Track != nil {
		d.cleaning.Track.Watched = true
	}
	return d.antennas
}

// apply compiles the use of an operator. One with no name is nested in another,
// and is named after the node that holds it: result.1, result.2 and so on.
func (c *checker) apply(e *syntax.Expr, name string) *relation {
	op, ok := c.operator(e.Names[0])
	if !ok {
		return nil
	}
	if c.beforeCleaning && !op.beforeCleaning {
		c.refuseBeforeCleaning(e.Names[0].Span(), op.name)
		return nil
	}
	call, ok := c.call(e, op)
	if !ok {
		return nil
	}
	made := op.build(call)
	if made == nil {
		return nil
	}
	if name != "" {
		return c.addNode(name, e.Names[0].Span(), call.inputs, made)
	}
	return c.addNested(e.Names[0].Span(), call.inputs, made)
}

func (c *checker) addNested(at source.Span, inputs []*relation, made *result) *relation {
	holder := c.compiling[len(c.compiling)-1]
	holder.nested++
	r := c.addNode(fmt.Sprintf("%s.%d", holder.name, holder.nested), at, inputs, made)
	if r != nil {
		r.qualifier = ""
	}
	return r
}

func (c *checker) addNode(name string, at source.Span, inputs []*relation, made *result) *relation {
	if len(c.operatorAt)+len(c.diagram.Inputs) >= maxRelations {
		c.tooManyRelations(at)
		return nil
	}
	if !c.checkSchema(made.schema, at) {
		return nil
	}
	r := c.relation(runtime.Relation{Name: name, Kind: runtime.Derived, Schema: made.schema, BeforeCleaning: c.beforeCleaning})
	r.single = made.single
	r.aligned = made.aligned
	c.operatorAt[r.ID] = at
	c.operands[r.ID] = inputs
	r.window = made.window
	r.plan = made.plan
	if made.origins != nil {
		r.origins = made.origins
	}
	node := runtime.Node{Name: name, Plan: made.plan, Outputs: []runtime.ID{r.ID}}
	for _, in := range inputs {
		node.Inputs = append(node.Inputs, in.ID)
	}
	if c.beforeCleaning {
		r.ancestry = c.ancestryOfNode(node, inputs)
		c.graph.Clean = append(c.graph.Clean, node)
	} else {
		c.graph.Query = append(c.graph.Query, node)
	}
	return r
}

func (c *checker) checkSchema(schema tuple.Schema, at source.Span) bool {
	if len(schema) > maxColumns {
		c.tooManyColumns(at)
		return false
	}
	seen := once{}
	for _, column := range schema {
		if seen[source.Fold(column.Name)] {
			c.Errorf(at, "the result would have two columns named %s; rename one, with Map if need be", column.Name)
			return false
		}
		seen[source.Fold(column.Name)] = true
	}
	return true
}
