package operators

import (
	"fmt"
	"slices"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// Read adds a table's columns to a stream. Its inputs are the stream and then
// the table. A tuple gives one result for each row that it matches, or one with
// nulls if it matches none. Null matches nothing.
type Read struct {
	// On and TableOn list the columns to match, in pairs of the same type.
	On, TableOn []int
	Arguments   []runtime.Parameter
}

// Schema returns the stream's columns, then the table's without TableOn.
func (r Read) Schema(stream, table tuple.Schema) tuple.Schema {
	return slices.Concat(stream, pick(table, r.added(table)))
}

func (r Read) added(table tuple.Schema) []int {
	var cols []int
	for c := range table {
		if !slices.Contains(r.TableOn, c) {
			cols = append(cols, c)
		}
	}
	return cols
}

// Spec implements [runtime.Plan].
func (r Read) Spec() runtime.Spec {
	return eachPeriod("Read", runtime.ManyToMany, r.Arguments, runtime.OnePeriod(), wholeTable())
}

// Sources implements [Plan].
func (r Read) Sources(inputs []runtime.Relation) []Source {
	sources := copiedWhole(inputs, 0)
	for _, col := range r.added(inputs[1].Schema) {
		sources = append(sources, chosen(1, col))
	}
	return sources
}

// Partitioning implements [Plan].
func (r Read) Partitioning() Partitioning {
	return Partitioning{Scope: ByKey, Keys: [][]int{r.On, r.TableOn}, Option: "on"}
}

// Analyse implements [Plan].
func (r Read) Analyse(inputs []Dependence) (Plan, Dependence) { return r, inputs[0].repeated() }

// Linking implements [Plan].
func (Read) Linking() Linking { return Linking{Joint: NoJoint} }

// EventMemory implements [Plan].
func (Read) EventMemory() int64 { return 0 }

// ReadsP implements [Plan].
func (Read) ReadsP() bool { return false }

// Worlds implements [Plan].
func (Read) Worlds() Worlds { return Worlds{Additive: true} }

// Start implements [runtime.Plan].
func (r Read) Start(env runtime.Env) runtime.Operator {
	return start(env, &reader{plan: r, table: newIndex(r.TableOn)})
}

type reader struct {
	runtime.Stateless
	runtime.Reactive
	plan  Read
	table *index
	// added holds the table's columns, each with a null before it for row -1.
	added [][]tuple.Value
	// unique means that every row has a key of its own, whose number is the row's.
	unique bool
}

func (r *reader) work(f *firing) (*tuple.Batch, error) {
	stream := f.inputs[0]
	table := f.inputs[1]
	if r.table.update(table.Batch) {
		r.load(table.Batch)
	}
	matches := r.table.find(stream.Batch, r.plan.On)
	var out *tuple.Batch
	if r.unique {
		out = f.share(stream)
	} else {
		var rows []int32
		var err error
		rows, matches, err = r.expand(matches)
		if err != nil {
			return nil, err
		}
		out = f.gather(stream, rows)
	}
	for _, column := range r.added {
		values := make([]tuple.Value, len(matches))
		for i, row := range matches {
			values[i] = column[row+1]
		}
		out.Cols = append(out.Cols, values)
	}
	r.report(f, out, matches)
	return out, nil
}

func (r *reader) load(table *tuple.Batch) {
	r.unique = r.table.Len() == table.Len && len(r.table.Rows) == table.Len
	r.added = table.Select(r.plan.added(table.Schema))
	for c, column := range r.added {
		r.added[c] = append([]tuple.Value{tuple.Null}, column...)
	}
}

// expand returns each result's row in the stream, and its row in the table or -1.
func (r *reader) expand(groups []int32) (rows, matches []int32, err error) {
	n := 0
	for _, group := range groups {
		n += max(1, len(r.table.rows(group)))
	}
	if err := checkSize(n, "too many of the table's rows have the same values in the columns to match"); err != nil {
		return nil, nil, err
	}
	rows = make([]int32, 0, n)
	matches = make([]int32, 0, n)
	for row, group := range groups {
		matches = append(matches, r.table.rows(group)...)
		if len(matches) == len(rows) {
			matches = append(matches, -1)
		}
		for len(rows) < len(matches) {
			rows = append(rows, int32(row))
		}
	}
	return rows, matches, nil
}

// report notes the tuples that had no match, and traces those that had.
func (r *reader) report(f *firing, out *tuple.Batch, matches []int32) {
	unmatched := 0
	for _, row := range matches {
		if row < 0 {
			unmatched++
		}
	}
	if unmatched > 0 {
		detail := f.env.Inputs[1].Name + " has no row with"
		first := slices.Index(matches, -1)
		for _, c := range r.plan.On {
			detail += fmt.Sprintf(" %s=%q", out.Schema[c].Name, out.Text(first, c, f.env.Clock.Zone))
		}
		f.Note(runtime.Note{Kind: runtime.Unmatched, Count: unmatched, Detail: detail})
	}
	if f.Trace == nil {
		return
	}
	for i, row := range matches {
		if row >= 0 {
			f.link(runtime.Lookup, f.inputs[1].refs(row), int32(i))
		}
	}
}
