package provenance

import (
	"context"
	"fmt"
	"iter"
	"reflect"

	"github.com/surmise-spe/surmise/internal/app/binding"
	"github.com/surmise-spe/surmise/internal/app/embedded"
	"github.com/surmise-spe/surmise/provenance/internal/lineage"
	"github.com/surmise-spe/surmise/runtime"
)

// A Selection is some tuples of a stored run, which [Rows] reads. Its Check and its
// Warnings cover those that have been read.
type Selection struct {
	checked
	selectionHandle
}

type selectionHandle = embedded.Handle[embedded.Selection]

// Select chooses the tuples of a node, stream or table that meet the conditions. The
// name may also be Raw(stream) or Readings(stream). Each version of a table comes once.
func (s *Store) Select(ctx context.Context, name string, span Span, conditions ...string) (*Selection, error) {
	selection := &Selection{checked: newChecked()}
	relation, err := s.archive.Relation(name)
	if err != nil {
		return nil, err
	}
	from, to, err := s.periods(span, selection.found)
	if err != nil {
		return nil, err
	}
	relation = s.archive.Widest(relation.ID, from, to)
	filter, err := s.archive.ParseFilter(relation, conditions)
	if err != nil {
		return nil, err
	}
	selection.found.Undigested = s.archive.IsUndigested(relation.ID, from, to)
	slices := s.archive.Slices(ctx, relation, from, to, selection.found.Report)
	selection.selectionHandle = embedded.Hide(&embedded.Selection{
		Relation: relation, Clock: s.archive.Graph.Clock, Slices: choose(slices, filter), Owns: s.archive.Store.Owns,
	})
	return selection, nil
}

func choose(slices iter.Seq2[runtime.Slice, error], filter lineage.Filter) iter.Seq2[embedded.Chosen, error] {
	return func(yield func(embedded.Chosen, error) bool) {
		for slice, err := range slices {
			chosen := embedded.Chosen{Slice: slice}
			if err == nil {
				chosen.Rows = filter.Rows(slice.Batch)
			}
			if !yield(chosen, err) {
				return
			}
		}
	}
}

// A Row is a stored tuple, with its _id and its probability.
type Row[T any] struct {
	Row T
	ID  string
	P   float64
}

// Rows reads a selection in order, and ends with the first error. T is a struct, as in
// package surmise, and needs fields only for the columns that are of interest.
func Rows[T any](selection *Selection) iter.Seq2[Row[T], error] {
	return func(yield func(Row[T], error) bool) {
		err := scan(embedded.Inside(selection), func(row Row[T]) bool { return yield(row, nil) })
		if err != nil {
			yield(Row[T]{}, err)
		}
	}
}

func scan[T any](selection *embedded.Selection, take func(Row[T]) bool) error {
	name := selection.Relation.Name
	fields, err := binding.ForReading(reflect.TypeFor[T](), selection.Relation.Schema)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	for chosen, err := range selection.Slices {
		if err != nil {
			return err
		}
		for _, i := range chosen.Rows {
			row := Row[T]{ID: fmt.Sprintf("%s:%d:%d", name, chosen.Period, i), P: chosen.Events.P(int(i))}
			if err := fields.Scan(reflect.ValueOf(&row.Row).Elem(), chosen.Batch, int(i), selection.Clock.Zone); err != nil {
				return fmt.Errorf("%s: %w", row.ID, err)
			}
			if !take(row) {
				return nil
			}
		}
	}
	return nil
}
