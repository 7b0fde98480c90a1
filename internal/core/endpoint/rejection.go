package endpoint

import (
	"fmt"
	"strings"
)

// A Rejection is a row of input that could not be read. It is also the error
// that stops a run which collects no rejected rows.
type Rejection struct {
	// File is the file's name, or a live source's redacted location.
	File string
	// Line counts from 1. In a Parquet file it is the row's number.
	Line int
	// Column is the declared column at fault, and Value its text. Both are empty
	// if the fault is the whole row's.
	Column, Value string
	// Reason continues a sentence that begins with Value, if there is a Column.
	Reason string
	// Text is the row as it was read.
	Text string
}

// longestShown is the most of a value that an error repeats, in bytes.
const longestShown = 80

func (r Rejection) Error() string {
	place := r.File
	if r.Line > 0 {
		place = fmt.Sprintf("%s:%d", r.File, r.Line)
	}
	if r.Column == "" {
		return place + ": " + r.Reason
	}
	value := r.Value
	if len(value) > longestShown {
		value = strings.ToValidUTF8(value[:longestShown], "") + "…"
	}
	return fmt.Sprintf("%s: column %s: %q %s", place, r.Column, value, r.Reason)
}
