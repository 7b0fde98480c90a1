package surmise

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/surmise-spe/surmise/diagrams"
	"github.com/surmise-spe/surmise/internal/app/binding"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// ErrLate is what [Push] wraps for a reading whose period has been closed.
var ErrLate = errors.New("its period is already closed")

// Push adds readings to a stream, in any order. T needs a field for each
// declared column. After an error none has been added, and the run may go on.
func Push[T any](run *Run, stream string, readings ...T) error {
	in, err := run.input(stream, false, reflect.TypeFor[T]())
	if err != nil {
		return err
	}
	batch, err := run.readings(in, reflect.ValueOf(readings))
	if err != nil {
		return err
	}
	driver := run.inside().Driver
	clock := run.graph().Clock
	for row, t := range batch.Cols[0] {
		if driver.Closed(clock.Period(t)) {
			return fmt.Errorf("%s, the reading at %s: %w", in.Name, batch.Text(row, 0, clock.Zone), ErrLate)
		}
	}
	driver.Add(in.Relation, batch)
	return nil
}

// SetTable gives a table its rows, for every period that has not yet run. Each
// table needs them before the first.
func SetTable[T any](run *Run, table string, rows []T) error {
	in, err := run.input(table, true, reflect.TypeFor[T]())
	if err != nil {
		return err
	}
	batch, err := run.batch(in, reflect.ValueOf(rows))
	if err != nil {
		return err
	}
	if err := run.inside().Driver.SetTable(in.Relation, batch); err != nil {
		return err
	}
	return run.inside().Clocks.SetTable(in.Name, batch)
}

// An input is a stream or table, bound to a Go type.
type input struct {
	diagrams.Input
	rowType reflect.Type
	fields  *binding.Binding
}

func (run *Run) input(name string, table bool, rowType reflect.Type) (input, error) {
	matches := func(in diagrams.Input) bool { return strings.EqualFold(in.Name, name) && in.Source.Table == table }
	if i := slices.IndexFunc(run.bound, func(in input) bool { return in.rowType == rowType && matches(in.Input) }); i >= 0 {
		return run.bound[i], nil
	}
	i := slices.IndexFunc(run.inside().Inputs, matches)
	switch {
	case i < 0 && table:
		return input{}, fmt.Errorf("the diagram has no table named %s", name)
	case i < 0:
		return input{}, fmt.Errorf("the diagram has no stream named %s", name)
	}
	declared := run.inside().Inputs[i]
	fields, err := binding.ForWriting(rowType, declared.Source.Schema())
	if err != nil {
		return input{}, fmt.Errorf("%s: %w", declared.Name, err)
	}
	run.bound = append(run.bound, input{declared, rowType, fields})
	return run.bound[len(run.bound)-1], nil
}

// readings returns a slice of a stream's rows as a batch.
func (run *Run) readings(in input, rows reflect.Value) (*tuple.Batch, error) {
	batch, err := run.batch(in, rows)
	if err != nil {
		return nil, err
	}
	if row := slices.Index(batch.Cols[0], tuple.Null); row >= 0 {
		return nil, fmt.Errorf("%s, row %d: there is no time", in.Name, row)
	}
	if in.Source.ClockTable != nil {
		return batch, run.correct(in.Source, batch)
	}
	return batch, nil
}

// correct takes the error of each device's clock off its readings' times.
func (run *Run) correct(stream endpoint.Source, readings *tuple.Batch) error {
	table := stream.ClockTable.Table
	if stream.ClockTable.Zone != nil {
		const advice = "leave zone out of its clocks, and make each time with time.ParseInLocation"
		return fmt.Errorf("%s: a time.Time has its zone already, and cannot take one from %s; %s", stream.Name, table, advice)
	}
	if !stream.Clocks.Ready() {
		return fmt.Errorf("%s: call SetTable for %s first, since it has the stream's clocks", stream.Name, table)
	}
	unlisted := runtime.Note{Kind: runtime.Warning, Subject: stream.Name}
	times := readings.Cols[0]
	for row, t := range times {
		clock, warning := stream.Clocks.Of(readings, row)
		if warning != "" {
			unlisted.Count++
			unlisted.Detail = "the time " + warning
		}
		times[row] = clock.Correct(t)
		if times[row] == tuple.Null {
			return fmt.Errorf("%s, row %d: the time is out of range once its device's clock is corrected", stream.Name, row)
		}
	}
	if unlisted.Count > 0 {
		run.note(unlisted)
	}
	return nil
}

func (run *Run) batch(in input, rows reflect.Value) (*tuple.Batch, error) {
	if err := run.usable(); err != nil {
		return nil, err
	}
	batch := tuple.NewBatch(run.graph().Relations[in.Relation].Schema, run.inside().Driver.Dictionary())
	last := len(batch.Cols) - 1
	for row := range rows.Len() {
		if err := in.fields.Append(batch, rows.Index(row)); err != nil {
			return nil, fmt.Errorf("%s, row %d: %w", in.Name, row, err)
		}
		if field, p := in.Source.Fields[last], batch.Cols[last][row]; field.Prob && (p.Float() < 0 || p.Float() > 1) {
			return nil, fmt.Errorf("%s, row %d: the probability %s must be from 0 to 1", in.Name, row, field.Name)
		}
	}
	return batch, nil
}
