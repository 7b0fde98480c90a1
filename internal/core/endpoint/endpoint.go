// Package endpoint declares where a diagram's data comes from and goes to. The
// language fills these declarations in, and the connectors obey them.
package endpoint

import (
	"fmt"
	"maps"
	"strconv"
	"strings"

	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// A Source is the input behind a stream or a table.
type Source struct {
	Name string
	// Location is as written, with any ${NAME} unexpanded: a path, a glob, a URL
	// or [Standard].
	Location string
	// Base is the folder that a relative path starts from.
	Base  string
	Table bool
	// ByArrival means that the time column is never read: it is [FromArrival].
	ByArrival bool
	// Fields follow the schema of the table or of the stream's readings. In a
	// stream the time is first, and the prob column, if any, is last.
	Fields  []Field
	Options Options
	// ClockTable is nil unless devices have clocks of their own. A [Timekeeper] then sets Clocks.
	ClockTable *ClockTable
	Clocks     *Clocks
	// Written has the absolute paths of the files that the run writes, which it must not follow.
	Written []string
}

// Schema returns the columns of the batches that the source yields.
func (s Source) Schema() tuple.Schema {
	schema := make(tuple.Schema, len(s.Fields))
	for i, f := range s.Fields {
		schema[i] = tuple.Column{Name: f.Name, Type: f.Type}
	}
	return schema
}

// A Field is one declared column.
type Field struct {
	Name string
	// Type is Timestamp or Tick for a time, and Float for a prob column.
	Type tuple.Type
	// Prob confines the values to [0, 1].
	Prob bool
	// From is what follows `as`. Several selectors, such as a date and a time of
	// day, are joined with a space. If it is empty, Name selects the column.
	From    []Selector
	Options Options
}

// Selectors returns where the field's text is found.
func (f Field) Selectors() []Selector {
	if len(f.From) == 0 {
		return []Selector{{Name: f.Name}}
	}
	return f.From
}

// A Selector picks a column of a source, by name or by position, or else a part
// of the row's [Origin].
type Selector struct {
	// Name is a column's name or a JSON path such as "data.antenna".
	Name string
	// Position counts from 1. It is 0 when Name is used.
	Position int
	// Part is set in place of both. Level, unless it is 0, picks one of the pieces
	// between its slashes: 1 is the first, and -1 the last.
	Part  Part
	Level int
}

// ByName reports whether the selector has a name rather than a position.
func (s Selector) ByName() bool { return s.Position == 0 && s.Part == "" }

// String returns the selector as it is written after `as`.
func (s Selector) String() string {
	switch {
	case s.Position > 0:
		return strconv.Itoa(s.Position)
	case s.Level != 0:
		return fmt.Sprintf("%s[%d]", s.Part, s.Level)
	case s.Part != "":
		return string(s.Part)
	}
	return strconv.Quote(s.Name)
}

// A Sink is the destination of an output.
type Sink struct {
	// Location is as written. Empty, like [Standard], means standard output.
	Location string
	// Base is the folder that a relative path starts from.
	Base    string
	Options Options
}

// FileOptions returns the sink's options, with any that its file's extension implies.
func (s Sink) FileOptions() Options {
	options := Options{}
	if extension(s.Location) == ".tsv" {
		options["separator"] = Literal{Text: "\t"}
	}
	maps.Copy(options, s.Options)
	return options
}

// Format returns the format that the sink's options or its file's extension
// ask for, or "" if neither does.
func (s Sink) Format() Format {
	return Format(strings.ToLower(s.Options.Text("format", string(FormatOf(s.Location)))))
}
