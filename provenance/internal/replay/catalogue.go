package replay

// This file turns what an epoch gives into the catalogue's numbers.

import (
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/provenance/internal/store"
	"github.com/surmise-spe/surmise/runtime"
)

func (e *Epoch) listSummary(summary store.Summary) store.Summary {
	if !e.renumbered {
		return summary
	}
	rows := make([]int, len(e.own))
	for id, n := range summary.Rows {
		rows[e.listed[id]] = n
	}
	summary.Rows = rows
	return summary
}

// listPeriod gives the relations that the epoch lacks no tuples. The others keep
// the columns that they had then.
func (e *Epoch) listPeriod(p *runtime.Period) *runtime.Period {
	if !e.renumbered {
		return p
	}
	listed := *p
	listed.Batches = make([]*tuple.Batch, len(e.own))
	for id, own := range e.own {
		if own >= 0 {
			listed.Batches[id] = p.Batches[own]
		} else {
			listed.Batches[id] = tuple.NewBatch(e.View.Relations[id].Schema, p.Dict)
		}
	}
	if p.Trace != nil {
		listed.Trace = new(runtime.Trace)
		for _, link := range p.Trace.Links {
			link.Inputs = e.listRefs(link.Inputs)
			link.Outputs = e.listRefs(link.Outputs)
			listed.Trace.Add(link)
		}
	}
	return &listed
}

func (e *Epoch) listRefs(refs []runtime.Ref) []runtime.Ref {
	listed := make([]runtime.Ref, len(refs))
	for i, ref := range refs {
		ref.Relation = e.listed[ref.Relation]
		listed[i] = ref
	}
	return listed
}

// Conform returns a batch's tuples under other columns, which are matched by name.
// One that the batch lacks is null. So is one of another type, unless a number or
// text can stand for its values.
func Conform(b *tuple.Batch, schema tuple.Schema, clock runtime.Clock) *tuple.Batch {
	if b.Schema.Equal(schema) {
		return b
	}
	out := *b
	out.Schema = schema
	out.Origin = nil
	out.Cols = make([][]tuple.Value, len(schema))
	for c, column := range schema {
		from := b.Schema.Index(column.Name)
		if c == 0 && from < 0 && column.Type.IsTime() && b.Schema[0].Type == column.Type {
			from = 0 // the time, under another name
		}
		out.Cols[c] = convert(b, from, column.Type, clock)
	}
	return &out
}

func convert(b *tuple.Batch, col int, to tuple.Type, clock runtime.Clock) []tuple.Value {
	if col >= 0 && b.Schema[col].Type == to {
		return b.Cols[col]
	}
	values := tuple.Repeat(tuple.Null, b.Len)
	for row := 0; col >= 0 && row < b.Len; row++ {
		switch v := b.Cols[col][row]; {
		case v == tuple.Null:
		case to == tuple.String:
			values[row] = b.Dict.Intern(b.Text(row, col, clock.Zone))
		case to == tuple.Float && b.Schema[col].Type == tuple.Int:
			values[row] = tuple.FloatValue(float64(v))
		}
	}
	return values
}

// converts reports whether Conform loses nothing of the values of one type in another.
func converts(from, to tuple.Type) bool {
	return from == to || to == tuple.String || from == tuple.Int && to == tuple.Float
}

// covers reports whether a schema has the values of every column of another.
func covers(have, want tuple.Schema) bool { return Lacking(have, want) == nil }

// Lacking returns the columns of want that Conform can only fill with nulls.
func Lacking(have, want tuple.Schema) (columns []int) {
	for c, column := range want {
		i := have.Index(column.Name)
		if c == 0 && column.Type.IsTime() && have[0].Type == column.Type {
			continue
		}
		if i < 0 || !converts(have[i].Type, column.Type) {
			columns = append(columns, c)
		}
	}
	return columns
}

// Widest returns a relation with every column that it has in any epoch of the
// periods in [from, to), each of a type that can hold all its values.
func (a *Archive) Widest(id runtime.ID, from, to int64) runtime.Relation {
	widest := a.Graph.Relations[id]
	var schema tuple.Schema
	for number := a.At(max(from, to-1)).Number; number >= a.At(from).Number; number-- {
		if e := a.Epochs[number]; e.Has(id) {
			schema = widen(schema, e.View.Relations[id])
			widest.MayEstimate = widest.MayEstimate || e.View.Relations[id].MayEstimate
		}
	}
	if schema != nil {
		widest.Schema = schema
	}
	return widest
}

func widen(schema tuple.Schema, r runtime.Relation) tuple.Schema {
	hasTime := len(schema) > 0 && r.Kind != runtime.Table
	for c, column := range r.Schema {
		switch i := schema.Index(column.Name); {
		case c == 0 && hasTime:
		case i < 0:
			schema = append(schema, column)
		case converts(column.Type, schema[i].Type):
		case converts(schema[i].Type, column.Type):
			schema[i].Type = column.Type
		default:
			schema[i].Type = tuple.String
		}
	}
	return schema
}
