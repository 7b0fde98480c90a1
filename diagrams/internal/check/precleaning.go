package check

// The clean block may name a node that is made by Filter, Map, Read and Union alone.
// Such a node, and all that it is made from, is compiled first and runs before the
// clean block. Its operator's result is Raw(node): the very tuples that the node
// would have if nothing cleaned it, none of them merged. What a stream declares
// (its key, its alternatives and its keep), the node inherits.

import (
	"slices"

	"github.com/surmise-spe/surmise/diagrams/internal/source"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/operators"
	"github.com/surmise-spe/surmise/runtime"
)

// An ancestry says how a relation before cleaning comes from declared streams.
type ancestry struct {
	streams []*declaration
	// repeated is an uncertain stream of which one tuple may appear twice, or nil.
	repeated *declaration
	columns  []columnAncestry
}

// A columnAncestry lists the declared columns that decide a column's value, and those
// among them of which it is a copy.
type columnAncestry struct{ from, copies []declaredColumn }

type declaredColumn struct {
	stream *declaration
	col    int
}

func (d declaredColumn) isKey() bool { return slices.Contains(d.stream.raw.Key, d.col) }

// isDecidedByKeys reports whether all the readings of a tuple would agree in the column.
func (a columnAncestry) isDecidedByKeys() bool {
	return !slices.ContainsFunc(a.from, func(d declaredColumn) bool { return !d.isKey() })
}

func ancestryOfStream(d *declaration) *ancestry {
	a := &ancestry{streams: []*declaration{d}}
	for col := range d.raw.Schema {
		itself := []declaredColumn{{d, col}}
		a.columns = append(a.columns, columnAncestry{from: itself, copies: itself})
	}
	return a
}

func (d *declaration) isUncertain() bool { return d.raw.prob != "" || d.cleaning.Exclusive != nil }

// ancestryOfNode follows one operator.
func (c *checker) ancestryOfNode(node runtime.Node, inputs []*relation) *ancestry {
	a := &ancestry{}
	// matched holds the columns by which Read finds a table's row.
	var matched []operators.InputColumn
	for i, in := range inputs {
		if !in.isTable() {
			a.addStreamsOf(in.ancestry)
			continue
		}
		keys := operators.Of(c.graph, node).Partitioning().Keys
		for _, col := range keys[0] {
			matched = append(matched, operators.InputColumn{Col: col})
		}
		if len(in.Key) == 0 || !containsAll(keys[i], in.Key) {
			a.addStreamsOf(inputs[0].ancestry) // a tuple may match several rows
		}
	}
	for _, source := range operators.Sources(c.graph, node) {
		if source.Kind == operators.Chosen {
			source.From = matched
		}
		var column columnAncestry
		for _, from := range source.From {
			parent := inputs[from.Input].ancestry.columns[from.Col]
			column.from = appendNew(column.from, parent.from)
			if source.Kind == operators.Copied {
				column.copies = appendNew(column.copies, parent.copies)
			}
		}
		a.columns = append(a.columns, column)
	}
	return a
}

func (a *ancestry) addStreamsOf(input *ancestry) {
	if input.repeated != nil {
		a.repeated = input.repeated
	}
	for _, stream := range input.streams {
		if !slices.Contains(a.streams, stream) {
			a.streams = append(a.streams, stream)
		} else if stream.isUncertain() {
			a.repeated = stream
		}
	}
}

// key returns the columns that copy the streams' keys. A key column that the node drops
// gives its place to those that are worked out from it, as an antenna does to its zone.
func (a *ancestry) key(schema tuple.Schema) (key []int) {
	var kept []declaredColumn
	for _, column := range a.columns {
		kept = appendNew(kept, column.copies)
	}
	for col, column := range a.columns {
		standsIn := !containsAll(kept, column.from) && schema[col].Type != tuple.Float
		if column.isDecidedByKeys() && (len(column.copies) > 0 || standsIn) {
			key = append(key, col)
		}
	}
	return key
}

// keep returns the longest of the streams', or 0 if one has no limit.
func (a *ancestry) keep() (periods int64) {
	for _, stream := range a.streams {
		if stream.cleaning.Keep == 0 {
			return 0
		}
		periods = max(periods, stream.cleaning.Keep)
	}
	return periods
}

// mergesAcross reports whether readings that differ in a column may have become one tuple.
func (r *relation) mergesAcross(col int) bool {
	return slices.ContainsFunc(r.ancestry.columns[col].from, func(d declaredColumn) bool {
		return len(d.stream.raw.Key) > 0 && !d.isKey() && d.col > 0
	})
}

func (d *declaration) isCleanedNode() bool { return d.cleaned && d.statement.Node != nil }

// nodesBeforeCleaning compiles the nodes that the clean block names.
func (c *checker) nodesBeforeCleaning() {
	c.beforeCleaning = true
	for _, d := range c.declarations {
		if d.isCleanedNode() {
			c.node(d)
		}
	}
	c.beforeCleaning = false
}

// refuseBeforeCleaning reports that the node in hand cannot be cleaned.
func (c *checker) refuseBeforeCleaning(at source.Span, what string) {
	const format = "the clean block names %s, so it must be made from streams by Filter, Map, Read and Union alone, without %s"
	c.Errorf(at, format, c.compiling[0].name, what)
}

// splitCleaned makes Raw(node) of a node's result, and returns the cleaned relation, or nil.
func (c *checker) splitCleaned(d *declaration, raw *relation) *relation {
	if raw == nil || !c.inheritAlternatives(d, raw.ancestry) {
		return nil
	}
	if name := c.diagram.Partition; name != "" && raw.Schema.Index(name) < 1 {
		c.Errorf(d.name.Span(), "%s is cleaned partition by partition, so it must pass on the column %s unchanged", d.name, name)
		return nil
	}
	d.cleaning.Keep = raw.ancestry.keep()
	raw.Key = raw.ancestry.key(raw.Schema)
	cleaned := c.relation(runtime.Relation{Name: raw.Name, Kind: runtime.Cleaned, Schema: raw.Schema, Key: raw.Key})
	cleaned.origins = raw.origins
	cleaned.aligned = raw.aligned
	cleaned.ancestry = raw.ancestry

	raw.Name = "Raw(" + raw.Name + ")"
	raw.Kind = runtime.Raw
	c.graph.Relations[raw.ID] = raw.Relation
	d.raw = raw
	return cleaned
}

// inheritAlternatives gives a node the exclusive of its stream. Constraints take all
// other tuples for independent, so it refuses a node whose tuples depend on each
// other in another way. To a tracker or a smoother they are only evidence.
func (c *checker) inheritAlternatives(d *declaration, a *ancestry) bool {
	at := d.name.Span()
	i := slices.IndexFunc(a.streams, func(stream *declaration) bool { return stream.cleaning.Exclusive != nil })
	switch {
	case d.tracked || d.smoothed:
		return true
	case a.repeated != nil:
		c.Errorf(at, "%s cannot be cleaned, since it may hold one uncertain tuple of %s twice; "+
			"let a Union take that stream once, and a Read match its table's whole key", d.name, a.repeated.name)
		return false
	case i < 0:
		return true
	case len(a.streams) > 1:
		c.Errorf(at, "%s cannot be cleaned, since it mixes the alternatives of %s with another stream; "+
			"name each of the streams in the constraints instead", d.name, a.streams[i].name)
		return false
	}
	stream := a.streams[i]
	d.cleaning.Exclusive = []int{}
	for _, col := range stream.cleaning.Exclusive {
		isCopy := func(column columnAncestry) bool { return slices.Contains(column.copies, declaredColumn{stream, col}) }
		own := slices.IndexFunc(a.columns, isCopy)
		if own < 0 {
			c.Errorf(at, "%s must pass on the column %s unchanged, since it tells the alternatives of %s apart",
				d.name, stream.raw.Schema[col].Name, stream.name)
			return false
		}
		d.cleaning.Exclusive = append(d.cleaning.Exclusive, own)
	}
	return true
}

func containsAll[T comparable](list, wanted []T) bool {
	return !slices.ContainsFunc(wanted, func(item T) bool { return !slices.Contains(list, item) })
}

// appendNew appends the items that a list does not have yet.
func appendNew[T comparable](list, items []T) []T {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}
