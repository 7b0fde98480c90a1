package operators

// The clean block looks behind a tuple at the readings that it merged: how many there
// were, when each came, and how strong it was. So the operators that can run before it
// do to those readings what they do to the tuple.

import (
	"slices"

	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// A readingKeeper is a worker that can run before cleaning.
type readingKeeper interface {
	// readings returns the origin of the firing's result.
	readings(f *firing, out *tuple.Batch) (*tuple.Origin, error)
}

// origin returns the readings behind the input's tuples, in the input's columns.
func (in input) origin() *tuple.Origin {
	if in.Origin == nil {
		return &tuple.Origin{Readings: in.Batch}
	}
	readings := in.Origin.Readings
	width := len(in.Schema) // without a prob column
	return &tuple.Origin{Readings: withColumns(readings, in.Schema, readings.Cols[:width:width]), Starts: in.Origin.Starts}
}

// pickedFrom returns the part of an origin that is behind the firing's results.
func (f *firing) pickedFrom(origin *tuple.Origin) *tuple.Origin {
	if f.picked == nil {
		return origin
	}
	return origin.Gather(f.picked)
}

// owners returns the tuple of each reading.
func owners(origin *tuple.Origin, tuples int) []int32 {
	rows := make([]int32, 0, origin.Readings.Len)
	for row := range tuples {
		first, end := origin.Span(row)
		for range end - first {
			rows = append(rows, int32(row))
		}
	}
	return rows
}

func (*filter) readings(f *firing, _ *tuple.Batch) (*tuple.Origin, error) {
	return f.pickedFrom(f.inputs[0].origin()), nil
}

func (*reader) readings(f *firing, out *tuple.Batch) (*tuple.Origin, error) {
	origin := f.pickedFrom(f.inputs[0].origin())
	rows := owners(origin, out.Len)
	cols := slices.Clip(origin.Readings.Cols)
	for _, added := range out.Cols[len(cols):] {
		cols = append(cols, tuple.Gather(added, rows))
	}
	origin.Readings = withColumns(origin.Readings, out.Schema, cols)
	return origin, nil
}

func (m *mapper) readings(f *firing, out *tuple.Batch) (*tuple.Origin, error) {
	in := f.inputs[0]
	origin := in.origin()
	cols := slices.Clone(out.Cols)
	if origin.Starts != nil {
		// An expression sees each reading's own values, but its tuple's time and probability.
		rows := owners(origin, in.Len)
		seen := withColumns(origin.Readings, in.Schema, slices.Clone(origin.Readings.Cols))
		seen.Cols[0] = tuple.Gather(in.Cols[0], rows)
		seen.Events = in.Events.Gather(rows)
		var err error
		cols, err = m.columns(seen, f.Period)
		if err != nil {
			return nil, err
		}
	}
	cols[0] = origin.Readings.Cols[0]
	origin.Readings = withColumns(origin.Readings, out.Schema, cols)
	return origin, nil
}

func (u *uniter) readings(f *firing, out *tuple.Batch) (*tuple.Origin, error) {
	all := &tuple.Origin{Readings: tuple.NewBatch(out.Schema, out.Dict), Starts: []int32{0}}
	for i, in := range f.inputs {
		origin := in.origin()
		for row := range in.Len {
			_, end := origin.Span(row)
			all.Starts = append(all.Starts, int32(all.Readings.Len+end))
		}
		all.Readings.Append(conform(origin.Readings, u.plan.Columns[i], out.Schema))
	}
	if all.Readings.Len == out.Len {
		all.Starts = nil
	}
	return f.pickedFrom(all), nil
}
