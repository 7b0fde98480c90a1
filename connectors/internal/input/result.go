package input

import (
	"slices"

	"github.com/surmise-spe/surmise/connectors/internal/cell"
	"github.com/surmise-spe/surmise/connectors/internal/csvsplit"
	"github.com/surmise-spe/surmise/connectors/internal/sheet"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// A worker is the memory that parsing a chunk needs.
type worker struct {
	sheet     sheet.Sheet
	converter *cell.Converter
	live      bool // so that no row is the last
}

// A result is what a sheet came to. Its lines count from 0.
type result struct {
	batch      *tuple.Batch
	rejections []endpoint.Rejection
	// ambiguous is the index of a rejection that must stop the run, or -1.
	ambiguous int
	warnings  []string

	annotations, short lineCount
	unmatched          int
	// total counts the sheet's last row, if that calls itself one.
	total lineCount
}

// convert turns the worker's sheet into a result. Faults in records that
// isAnnotation, which may be nil, is true of are only counted.
func (w *worker) convert(file string, into *tuple.Batch, isAnnotation func(record []byte) bool) result {
	s := &w.sheet
	w.converter.Convert(s, into)
	var total sheet.Count
	if !w.live {
		total = lastTotal(s)
	}
	var annotations sheet.Count
	s.Faults = slices.DeleteFunc(s.Faults, func(f sheet.Fault) bool {
		excused := isAnnotation != nil && !f.Ambiguous && isAnnotation(s.Bytes(f.Record))
		if excused {
			annotations.Add(f.Record)
		}
		return excused
	})
	return result{
		batch:       into,
		rejections:  rejections(s, file),
		ambiguous:   slices.IndexFunc(s.Faults, func(f sheet.Fault) bool { return f.Ambiguous }),
		warnings:    w.converter.Warnings(),
		annotations: countOf(s, annotations, file),
		short:       countOf(s, s.Short, file),
		unmatched:   s.Unmatched,
		total:       countOf(s, total, file),
	}
}

func lastTotal(s *sheet.Sheet) (total sheet.Count) {
	if len(s.Records) == 0 {
		return total
	}
	last := s.Records[len(s.Records)-1]
	isLast := func(f sheet.Fault) bool { return f.Record == last }
	if csvsplit.IsTotal(s.Bytes(last)) && !slices.ContainsFunc(s.Faults, isLast) {
		total.Add(last)
	}
	return total
}

// rejections describes a sheet's faults.
func rejections(s *sheet.Sheet, file string) []endpoint.Rejection {
	const longestValue = 1 << 10
	var found []endpoint.Rejection
	var previous sheet.Span
	line := 0
	for _, fault := range s.Faults {
		line += sheet.CountLines(s.Text[previous.Start:fault.Record.Start])
		value := s.Bytes(fault.Value)
		value = value[:min(len(value), longestValue)]
		r := endpoint.Rejection{File: file, Line: line, Column: fault.Column, Value: string(value), Reason: fault.Reason}
		if fault.Record != previous { // a record that gave many rows is spelled out once
			r.Text = string(s.Bytes(fault.Record))
		}
		found = append(found, r)
		previous = fault.Record
	}
	return found
}
