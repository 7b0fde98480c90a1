package check

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/surmise-spe/surmise/diagrams/internal/source"
	"github.com/surmise-spe/surmise/diagrams/internal/syntax"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
)

func (c *checker) outputs() {
	given := once{}
	for _, s := range c.tree.Statements {
		if s.Output == nil || c.Full() {
			continue
		}
		out := s.Output
		sink := endpoint.Sink{Base: c.base()}
		sink.Options = c.options(out.With, endpoint.OnSink, endpoint.OnSink.Check)
		if out.To != nil {
			sink.Location = c.location(out.To)
		}
		r := c.operand(out.Relation.Expr())
		switch {
		case r == nil:
			continue
		case sink.Location == "" || sink.Location == endpoint.Standard:
			c.first(given, "output "+r.Name, out.Relation.Span())
		case endpoint.Scheme(sink.Location) == "":
			c.checkOutputFile(out.To, given)
		}
		c.diagram.Outputs = append(c.diagram.Outputs, Output{Relation: r.ID, Sink: sink})
	}
}

// checkOutputFile refuses what would overwrite an input or another output.
func (c *checker) checkOutputFile(to *syntax.Location, given once) {
	path := filepath.Clean(to.String())
	for _, in := range c.diagram.Inputs {
		if in.Source.Location != "" && filepath.Clean(in.Source.Location) == path {
			c.Errorf(to.Span(), "this output would overwrite the input of %s", in.Name)
		}
	}
	if path == filepath.Base(c.diagram.Filename) {
		c.Warnf(to.Span(), "this output would overwrite the diagram")
	}
	c.first(given, "the output file "+filepath.ToSlash(path), to.Span())
}

func (c *checker) location(l *syntax.Location) string {
	location := l.String()
	switch last := strings.LastIndex(location, "${"); {
	case strings.TrimSpace(location) == "":
		c.Errorf(l.Span(), "a location cannot be empty")
	case last >= 0 && !strings.Contains(location[last:], "}"):
		c.Errorf(l.Span(), "a ${ in this location has no closing }")
	case endpoint.Redact(location) != location:
		c.Warnf(l.Span(), "this location holds a password; write ${NAME} to take it from the environment")
	}
	return location
}

// A placedUse is a use of a location, and where it is written.
type placedUse struct {
	location source.Span
	with     *syntax.Options
}

// reviewLocations warns of what a run would refuse or ignore. It is for a diagram
// with no errors, which has an input or an output for each such statement.
func (c *checker) reviewLocations() {
	var uses []endpoint.Use
	var places []placedUse
	for _, input := range c.diagram.Inputs {
		var place placedUse
		for _, clause := range c.byName[source.Fold(input.Name)].statement.Input.Clauses {
			if clause.From != nil {
				place.location = clause.From.Span()
			}
			place.with = cmp.Or(place.with, clause.With)
		}
		uses = append(uses, input.Source.Use())
		places = append(places, place)
	}
	outputs := c.diagram.Outputs
	for _, s := range c.tree.Statements {
		if s.Output == nil {
			continue
		}
		place := placedUse{location: s.Output.Relation.Span(), with: s.Output.With}
		if s.Output.To != nil {
			place.location = s.Output.To.Span()
		}
		relation := c.graph.Relations[outputs[0].Relation]
		uses = append(uses, outputs[0].Sink.Use(relation.Name, relation.Schema))
		places = append(places, place)
		outputs = outputs[1:]
	}
	for _, doubt := range endpoint.Review(uses) {
		c.Warnf(places[doubt.Use].of(doubt.Option), "%s", doubt.Message)
	}
}

// of returns the place of an option, or else of the location.
func (p placedUse) of(name string) source.Span {
	if p.with != nil {
		for _, option := range p.with.List {
			if source.Fold(option.Name.String()) == name {
				return option.Name.Span()
			}
		}
	}
	return p.location
}

// options checks a "with" list, which may be nil, for a source, a column or a sink.
func (c *checker) options(with *syntax.Options, scope endpoint.Scope, check func(string, endpoint.Literal) error) endpoint.Options {
	if with == nil {
		return nil
	}
	options := endpoint.Options{}
	given := once{}
	names := scope.Names()
	for _, option := range with.List {
		name := source.Fold(option.Name.String())
		if !slices.Contains(names, name) {
			c.Errorf(option.Name.Span(), "unknown option %s%s", option.Name, hint(name, names, "the options here are"))
			continue
		}
		value, ok := c.optionValue(option)
		if !c.first(given, name, option.Name.Span()) || !ok {
			continue
		}
		if !c.failed(option.Expr().Span, check(name, value)) {
			options[name] = value
		}
	}
	return options
}

func (c *checker) texts(list *syntax.Expr) (endpoint.Literal, bool) {
	value := endpoint.Literal{Kind: endpoint.Texts}
	for _, e := range list.Operands {
		if e.Kind != syntax.Text {
			c.Errorf(e.Span, "a list in an option holds only text in quotes")
			return value, false
		}
		value.Texts = append(value.Texts, e.Text)
	}
	return value, true
}

func (c *checker) optionValue(option *syntax.Option) (endpoint.Literal, bool) {
	e := option.Expr()
	switch {
	case option.Rows:
		c.Errorf(option.Span(), "%s takes no number of rows", option.Name)
	case e.Kind == syntax.Text:
		return endpoint.Literal{Kind: endpoint.Text, Text: e.Text}, true
	case e.Kind == syntax.List:
		return c.texts(e)
	case e.Kind == syntax.Bool:
		return endpoint.Literal{Kind: endpoint.Bool, Bool: e.Text == "true"}, true
	case e.Kind == syntax.Duration:
		return endpoint.Literal{Kind: endpoint.Duration, Duration: durationOf(e)}, true
	case e.Kind == syntax.Number:
		n, ok := c.number(e, option.Name.String())
		return endpoint.Literal{Kind: endpoint.Number, Number: n}, ok
	default:
		c.Errorf(e.Span, "an option cannot be null; leave it out")
	}
	return endpoint.Literal{}, false
}
