package check

import (
	"slices"
	"strconv"

	"github.com/surmise-spe/surmise/diagrams/internal/source"
	"github.com/surmise-spe/surmise/diagrams/internal/syntax"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// maxPosition is the last column of a source that "as" can name by its number.
const maxPosition = 10_000

// A field is a checked column of a declaration.
type field struct {
	endpoint.Field
	syntax *syntax.Column
	key    bool
	fold   runtime.Fold
}

// input compiles the declaration of a stream or a table.
func (c *checker) input(d *declaration) {
	in := d.statement.Input
	src := endpoint.Source{Name: d.name.String(), Base: c.base(), Table: in.Table}
	src.ByArrival = c.diagram.ByArrival && !in.Table
	exclusive := c.inputClauses(d, &src)
	fields := c.fields(in)
	if fields == nil {
		return
	}
	declared := runtime.Relation{Name: src.Name, Kind: runtime.Table}
	var merge runtime.Merge
	for i, f := range fields {
		src.Fields = append(src.Fields, f.Field)
		merge.Folds = append(merge.Folds, f.fold)
		if f.key {
			declared.Key = append(declared.Key, i)
		}
	}
	declared.Schema = src.Schema()
	if in.Table {
		d.relation = c.relation(declared)
		c.diagram.Inputs = append(c.diagram.Inputs, Input{Name: src.Name, Relation: d.relation.ID, Source: src})
		return
	}
	readings := c.stream(d, declared, fields[len(fields)-1].Prob)
	if exclusive != nil {
		merge.Exclusive = c.exclusive(d.raw, exclusive)
		d.cleaning.Exclusive = merge.Exclusive
	}
	c.graph.Clean = append(c.graph.Clean, runtime.Node{
		Name: d.raw.Name, Plan: merge, Inputs: []runtime.ID{readings}, Outputs: []runtime.ID{d.raw.ID},
	})
	c.diagram.Inputs = append(c.diagram.Inputs, Input{Name: src.Name, Relation: readings, Source: src})
}

// stream adds a stream's relations, and returns that of its readings.
func (c *checker) stream(d *declaration, r runtime.Relation, hasProb bool) runtime.ID {
	name := r.Name
	prob := ""
	r.Name = "Readings(" + name + ")"
	r.Kind = runtime.Readings
	readings := c.graph.Add(r)
	if hasProb {
		last := len(r.Schema) - 1
		prob = r.Schema[last].Name
		r.Schema = r.Schema[:last:last]
	}
	add := func(relationName string, kind runtime.Kind) *relation {
		r.Name = relationName
		r.Kind = kind
		added := c.relation(r)
		added.qualifier = name
		added.prob = prob
		added.aligned = len(r.Key) > 0
		return added
	}
	if d.cleaned {
		d.raw = add("Raw("+name+")", runtime.Raw)
		d.relation = add(name, runtime.Cleaned)
	} else {
		d.raw = add(name, runtime.Raw)
		d.relation = d.raw
	}
	d.raw.ancestry = ancestryOfStream(d)
	d.relation.ancestry = d.raw.ancestry
	return readings
}

// inputClauses applies all but "exclusive" and "clocks", which have to wait for the columns.
func (c *checker) inputClauses(d *declaration, src *endpoint.Source) (exclusive *syntax.InputClause) {
	given := once{}
	for _, clause := range d.statement.Input.Clauses {
		keyword := clause.Keyword()
		switch {
		case !c.first(given, keyword, clause.Head()):
		case clause.From != nil:
			src.Location = c.location(clause.From)
		case clause.With != nil:
			src.Options = c.options(clause.With, endpoint.OnSource, endpoint.OnSource.Check)
		case src.Table:
			c.Errorf(clause.Head(), "%s is for streams, and %s is a table", keyword, d.name)
		case clause.Keep != nil:
			d.cleaning.Keep = c.periodsCovering(clause.Keep.Expr(), "keep")
		case keyword == "exclusive":
			exclusive = clause
		}
	}
	return exclusive
}

func (c *checker) exclusive(stream *relation, clause *syntax.InputClause) []int {
	cols, _ := c.groupColumns(stream, namesAsExprs(clause.Exclusive), "exclusive")
	return append([]int{}, cols...) // nil would mean that the tuples are independent
}

// fields returns a declaration's columns in the order of its schema, or nil if
// they do not make one.
func (c *checker) fields(in *syntax.Input) []field {
	if len(in.Columns) > maxColumns {
		c.tooManyColumns(in.Name.Span())
		return nil
	}
	var times, plain, probs []field
	given := once{}
	for _, column := range in.Columns {
		f := c.field(column, in.Table)
		switch {
		case !c.first(given, "column "+f.Name, column.Name.Span()):
		case f.Prob:
			probs = append(probs, f)
		case f.Type.IsTime() && !in.Table:
			times = append(times, f)
		default:
			plain = append(plain, f)
		}
	}
	if in.Table {
		return plain
	}
	if c.diagram.ByArrival {
		times = c.timeByArrival(times, given)
	}
	if !c.fitStream(in, times, plain, probs) {
		return nil
	}
	return slices.Concat(times, plain, probs)
}

func (c *checker) fitStream(in *syntax.Input, times, plain, probs []field) bool {
	keyed := slices.ContainsFunc(plain, func(f field) bool { return f.key })
	for _, f := range slices.Concat(plain, probs) {
		if f.fold != runtime.FoldLast && !keyed {
			const format = "%s says how readings merge, but they merge only in a stream with a key column"
			c.Errorf(f.syntax.Name.Span(), format, f.Name)
		}
	}
	switch {
	case len(times) > 1:
		const format = "a stream has one time column, and here that is %s; declare %s as a string"
		c.Errorf(times[1].syntax.Type.Span(), format, times[0].Name, times[1].Name)
	case len(probs) > 1:
		c.Errorf(probs[1].syntax.Type.Span(), "a stream has at most one prob column, and here that is %s", probs[0].Name)
	case len(times) == 1:
		return true
	case !slices.ContainsFunc(plain, func(f field) bool { return f.Type == tuple.Unknown }):
		c.Errorf(in.Name.Span(), "stream %s needs a column of type time", in.Name)
	}
	return false
}

func (c *checker) field(column *syntax.Column, inTable bool) field {
	f := field{Field: endpoint.Field{Name: column.Name.String()}, syntax: column}
	f.Type, f.Prob = c.columnType(column.Type)
	if !f.Prob {
		c.checkColumnName(f.Name, column.Name.Span())
	} else if inTable {
		c.Errorf(column.Type.Span(), "a table's rows are certain, so it has no prob column; declare %s as a float", f.Name)
		f.Prob = false
	}
	var with *syntax.Options
	given := once{}
	for _, clause := range column.Clauses {
		switch {
		case !c.first(given, clause.Keyword(), clause.Head()):
		case clause.As != nil:
			f.From = c.selectors(clause.As)
		case clause.With != nil:
			with = clause.With
		default:
			c.role(&f, clause, inTable)
		}
	}
	if f.fold == runtime.FoldMean && f.Type == tuple.Int {
		f.Type = tuple.Float
	}
	if f.Type != tuple.Unknown && (c.clockKnown || !f.Type.IsTime()) {
		f.Options = c.options(with, endpoint.OnField, f.CheckOption)
	}
	return f
}

func (c *checker) columnType(name *syntax.Name) (t tuple.Type, prob bool) {
	for _, t := range []tuple.Type{c.graph.Clock.Type, tuple.String, tuple.Int, tuple.Float, tuple.Bool, tuple.Duration} {
		if same(name.String(), t.String()) {
			return t, false
		}
	}
	if same(name.String(), "prob") {
		return tuple.Float, true
	}
	meant, known := map[string]string{
		"timestamp": "time", "datetime": "time", "date": "time", "text": "string", "varchar": "string", "str": "string",
		"integer": "int", "bigint": "int", "long": "int", "double": "float", "real": "float", "number": "float",
		"boolean": "bool", "probability": "prob",
	}[source.Fold(name.String())]
	if !known {
		meant = name.String()
	}
	types := []string{"time", "string", "int", "float", "bool", "duration", "prob"}
	c.Errorf(name.Span(), "unknown type %s%s", name, hint(meant, types, "the types are"))
	return tuple.Unknown, false
}

// role applies "key", or a word that says how the column's readings merge.
func (c *checker) role(f *field, clause *syntax.ColumnClause, inTable bool) {
	word := clause.Keyword()
	folds := map[string]runtime.Fold{
		"mean": runtime.FoldMean, "min": runtime.FoldMin, "max": runtime.FoldMax, "sum": runtime.FoldSum,
	}
	switch {
	case f.key || f.fold != runtime.FoldLast:
		c.Errorf(clause.Span(), "a column takes only one of key, mean, min, max and sum")
	case inTable && word != "key":
		c.Errorf(clause.Span(), "%s is for streams: a table's rows do not merge", word)
	case !inTable && f.Type.IsTime():
		c.Errorf(clause.Span(), "the time column takes no %s: readings merge by period already", word)
	case f.Prob && (word == "key" || word == "sum"):
		c.Errorf(clause.Span(), "a prob column takes mean, min or max, but not %s", word)
	case (word == "mean" || word == "sum") && !f.Type.IsNumber() && f.Type != tuple.Unknown:
		c.Errorf(clause.Span(), "%s needs a number, and %s is a %s", word, f.Name, f.Type)
	default:
		f.key = word == "key"
		f.fold = folds[word]
	}
}

func (c *checker) selectors(written []*syntax.Selector) []endpoint.Selector {
	var selectors []endpoint.Selector
	for _, s := range written {
		if s.Column != nil {
			selectors = append(selectors, c.columnSelector(s.Column.Expr()))
		} else {
			selectors = append(selectors, c.partSelector(s))
		}
	}
	return selectors
}

func (c *checker) columnSelector(e *syntax.Expr) endpoint.Selector {
	if e.Kind == syntax.Number {
		position, _ := c.whole(e, "a column's position", maxPosition)
		return endpoint.Selector{Position: int(position)}
	}
	if e.Kind != syntax.Text || e.Text == "" {
		c.Errorf(e.Span, "as takes the source's name for the column, in quotes, or its position")
	}
	return endpoint.Selector{Name: e.Text}
}

func (c *checker) partSelector(s *syntax.Selector) endpoint.Selector {
	selector := endpoint.Selector{Part: endpoint.Part(source.Fold(s.Part))}
	if !slices.Contains(endpoint.Parts(), selector.Part) {
		var names []string
		for _, part := range endpoint.Parts() {
			names = append(names, string(part))
		}
		c.Errorf(s.Head(), "a row's origin has no %s%s", s.Part, hint(s.Part, names, "it has"))
	}
	if s.Level == nil {
		return selector
	}
	e := s.Level.Expr()
	level, err := strconv.Atoi(e.Text)
	switch {
	case selector.Part == endpoint.FromArrival:
		c.Errorf(e.Span, "%s has no levels", s.Part)
	case e.Kind != syntax.Number || err != nil || level == 0:
		c.Errorf(e.Span, "levels count from 1, or back from -1 for the last")
	}
	selector.Level = level
	return selector
}

// timeByArrival returns a stream's time columns under "by arrival", where the time
// is never read, and so need not be declared.
func (c *checker) timeByArrival(times []field, declared once) []field {
	const name = "t"
	if len(times) == 0 && !declared[name] {
		times = []field{{Field: endpoint.Field{Name: name, Type: c.graph.Clock.Type}}}
	}
	for i := range times {
		times[i].From = []endpoint.Selector{{Part: endpoint.FromArrival}}
	}
	return times
}
