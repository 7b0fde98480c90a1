package check

import (
	"slices"

	"github.com/surmise-spe/surmise/diagrams/internal/syntax"
	"github.com/surmise-spe/surmise/internal/core/external"
	"github.com/surmise-spe/surmise/runtime"
)

func (c *checker) externals() {
	sources := map[runtime.ID][]runtime.ID{}
	for _, s := range c.tree.Statements {
		if s.External == nil {
			continue
		}
		step, ok := c.external(s.External)
		switch at := s.External.Output; {
		case !ok:
		case sources[step.Output] != nil:
			c.Errorf(at.Span(), "%s is already the output of an external step", at)
		case reaches(sources, step.Inputs, step.Output):
			c.Errorf(at.Span(), "external steps form a cycle: %s is made from itself", at)
		default:
			sources[step.Output] = step.Inputs
			c.diagram.Externals = append(c.diagram.Externals, step)
		}
	}
}

// reaches reports whether target is among some streams or their sources, however far back.
func reaches(sources map[runtime.ID][]runtime.ID, from []runtime.ID, target runtime.ID) bool {
	seen := map[runtime.ID]bool{}
	for queue := slices.Clone(from); len(queue) > 0; queue = queue[1:] {
		if id := queue[0]; !seen[id] {
			seen[id] = true
			queue = append(queue, sources[id]...)
		}
	}
	return seen[target]
}

func (c *checker) external(e *syntax.External) (step External, ok bool) {
	out := c.externalStream(e.Output)
	var ins []*relation
	var names []string
	given := once{}
	for _, name := range e.Inputs {
		in := c.externalStream(name)
		if in != nil && c.first(given, name.String(), name.Span()) {
			ins = append(ins, in.relation)
			names = append(names, in.name.String())
			step.Inputs = append(step.Inputs, in.raw.ID)
		}
	}
	if out == nil || len(ins) < len(e.Inputs) {
		return step, false
	}
	step.Output = out.raw.ID
	step.Spec = external.NewSpec(names...)
	ok = true
	if e.With != nil {
		given = once{}
		for _, option := range e.With.List {
			ok = c.first(given, option.Name.String(), option.Name.Span()) && c.externalOption(step.Spec, option, out.relation, ins) && ok
		}
	}
	return step, ok && !c.failed(e.Output.Span(), step.Spec.Finish())
}

func (c *checker) externalStream(name *syntax.Name) *declaration {
	d := c.lookUpInput(name, "an external step", "stream")
	if d != nil && d.isCleanedNode() {
		c.Errorf(name.Span(), "%s is a node, but an external step needs a declared stream", name)
		return nil
	}
	return d
}

func (c *checker) externalOption(spec *external.Spec, option *syntax.Option, out *relation, ins []*relation) bool {
	name := option.Name.String()
	value := option.Expr()
	if value.Kind != syntax.Text {
		size := c.extent(value, option.Rows, name)
		return size.Size > 0 && !c.failed(option.Span(), spec.SetSize(name, size))
	}
	var mustHave []*relation
	if same(name, "edges") {
		mustHave = []*relation{out}
	} else if same(name, "id") {
		mustHave = ins
	}
	for _, r := range mustHave {
		if r.Schema.Index(value.Text) < 0 {
			c.Errorf(value.Span, "%s has no column %s%s", r.Name, value.Text, hint(value.Text, r.names(), "it has"))
		}
	}
	return !c.failed(option.Span(), spec.SetText(name, value.Text))
}
