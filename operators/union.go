package operators

import (
	"slices"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// Union gives the tuples of all its inputs, duplicates too, in order of time
// and then of input.
type Union struct {
	// Columns lists, for each input, the column that fills each of the result's,
	// beginning with the time. Those that fill the same one have one type, except
	// that ints may mix with floats, and a bare null with anything.
	Columns   [][]int
	Arguments []runtime.Parameter
}

// Schema returns the columns under the first input's names. Where ints mix with
// floats, the column is a float.
func (u Union) Schema(in ...tuple.Schema) tuple.Schema {
	schema := pick(in[0], u.Columns[0])
	for i, cols := range u.Columns {
		for c, col := range cols {
			t := in[i][col].Type
			if t == tuple.Float || schema[c].Type == tuple.Unknown {
				schema[c].Type = t
			}
		}
	}
	return schema
}

// Spec implements [runtime.Plan].
func (u Union) Spec() runtime.Spec {
	windows := slices.Repeat([]runtime.Extent{runtime.OnePeriod()}, len(u.Columns))
	return eachPeriod("Union", runtime.OneToOne, u.Arguments, windows...)
}

// Sources implements [Plan].
func (u Union) Sources([]runtime.Relation) []Source {
	sources := make([]Source, len(u.Columns[0]))
	for input, cols := range u.Columns {
		for i, col := range cols {
			sources[i].Kind = Copied
			sources[i].From = append(sources[i].From, InputColumn{input, col})
		}
	}
	return sources
}

// Partitioning implements [Plan].
func (Union) Partitioning() Partitioning { return Partitioning{Scope: EachTuple} }

// Analyse implements [Plan].
func (u Union) Analyse(inputs []Dependence) (Plan, Dependence) { return u, together(inputs).repeated() }

// Linking implements [Plan].
func (Union) Linking() Linking { return Linking{Joint: NoJoint} }

// EventMemory implements [Plan].
func (Union) EventMemory() int64 { return 0 }

// ReadsP implements [Plan].
func (Union) ReadsP() bool { return false }

// Worlds implements [Plan].
func (Union) Worlds() Worlds { return Worlds{Additive: true} }

// Start implements [runtime.Plan].
func (u Union) Start(env runtime.Env) runtime.Operator { return start(env, &uniter{plan: u}) }

type uniter struct {
	runtime.Stateless
	runtime.Reactive
	plan Union
	all  rowNumbers
}

func (u *uniter) work(f *firing) (*tuple.Batch, error) {
	size := 0
	for _, in := range f.inputs {
		size += in.Len
	}
	if err := checkSize(size, "use a shorter period"); err != nil {
		return nil, err
	}
	out := f.newResult()
	var refs []runtime.Ref
	for i, in := range f.inputs {
		rows := u.all.upTo(in.Len)
		out.addRows(conform(in.Batch, u.plan.Columns[i], out.Schema), rows)
		if f.Trace != nil {
			refs = append(refs, in.refs(rows...)...)
		}
	}
	order := timeOrder(out.Cols[0])
	if order != nil {
		f.picked = order
		out.Batch = out.Gather(order)
		if refs != nil {
			refs = tuple.Gather(refs, order)
		}
	}
	for row, ref := range refs {
		f.link(runtime.Input, []runtime.Ref{ref}, int32(row))
	}
	return out.Batch, nil
}

// conform returns the given columns of a batch, with the types of a schema.
func conform(b *tuple.Batch, cols []int, schema tuple.Schema) *tuple.Batch {
	out := *b
	out.Schema = schema
	out.Cols = b.Select(cols)
	for c, col := range cols {
		if b.Schema[col].Type != tuple.Int || schema[c].Type != tuple.Float {
			continue
		}
		out.Cols[c] = slices.Clone(out.Cols[c])
		for row, v := range out.Cols[c] {
			if v != tuple.Null {
				out.Cols[c][row] = tuple.FloatValue(float64(v))
			}
		}
	}
	return &out
}
