// Package binding moves rows between Go structs and batches.
//
// A field stands for the column of its name, without regard to case or
// underscores, or for the one that its `surmise:"name"` tag gives. The tag "-"
// leaves a field out.
package binding

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// A Field is a struct's field, and the column that it would make.
type Field struct {
	tuple.Column
	Go reflect.StructField
}

// Fields lists a struct's exported fields, with those of embedded structs.
func Fields(t reflect.Type) ([]Field, error) {
	if t.Kind() != reflect.Struct {
		return nil, fmt.Errorf("%s is not a struct", t)
	}
	var fields []Field
	for _, f := range reflect.VisibleFields(t) {
		name := f.Tag.Get("surmise")
		if f.Anonymous && f.Type.Kind() == reflect.Pointer {
			return nil, fmt.Errorf("%s embeds a pointer; embed %s itself", t, f.Type.Elem())
		}
		if name == "-" || !f.IsExported() || f.Anonymous && TypeOf(f.Type) == tuple.Unknown {
			continue
		}
		if name == "" {
			name = snakeCase(f.Name)
		}
		fields = append(fields, Field{tuple.Column{Name: name, Type: TypeOf(f.Type)}, f})
	}
	return fields, nil
}

func snakeCase(name string) string {
	var out []rune
	afterLower := false
	for _, letter := range name {
		if afterLower && unicode.IsUpper(letter) {
			out = append(out, '_')
		}
		out = append(out, unicode.ToLower(letter))
		afterLower = unicode.IsLower(letter)
	}
	return string(out)
}

// Index returns the position of the best match for a name, or -1.
func Index[T any](items []T, nameOf func(T) string, name string) int {
	if i := slices.IndexFunc(items, func(item T) bool { return strings.EqualFold(nameOf(item), name) }); i >= 0 {
		return i
	}
	bare := func(s string) string { return strings.ReplaceAll(s, "_", "") }
	return slices.IndexFunc(items, func(item T) bool { return strings.EqualFold(bare(nameOf(item)), bare(name)) })
}

// A Binding pairs the fields of a struct with columns.
type Binding struct {
	schema tuple.Schema
	pairs  []pair
}

type pair struct {
	field reflect.StructField
	col   int
}

// ForWriting finds a field for every column. Other fields are ignored.
func ForWriting(t reflect.Type, schema tuple.Schema) (*Binding, error) {
	fields, err := Fields(t)
	if err != nil {
		return nil, err
	}
	b := &Binding{schema: schema}
	for c, column := range schema {
		i := Index(fields, func(f Field) string { return f.Name }, column.Name)
		if i < 0 {
			return nil, fmt.Errorf("%s has no field for the column %s", t, column.Name)
		}
		if !fits(fields[i].Type, column.Type) {
			return nil, misfit(fields[i], column)
		}
		b.pairs = append(b.pairs, pair{fields[i].Go, c})
	}
	return b, nil
}

// ForReading finds a column for every field. Other columns are ignored.
func ForReading(t reflect.Type, schema tuple.Schema) (*Binding, error) {
	fields, err := Fields(t)
	if err != nil {
		return nil, err
	}
	b := &Binding{schema: schema}
	for _, f := range fields {
		c := Index(schema, func(c tuple.Column) string { return c.Name }, f.Name)
		if c < 0 {
			return nil, fmt.Errorf("there is no column for the field %s; the columns are %s", f.Go.Name, list(schema))
		}
		if !fits(schema[c].Type, f.Type) {
			return nil, misfit(f, schema[c])
		}
		b.pairs = append(b.pairs, pair{f.Go, c})
	}
	return b, nil
}

func list(schema tuple.Schema) string {
	names := make([]string, len(schema))
	for c, column := range schema {
		names[c] = column.Name
	}
	return strings.Join(names, ", ")
}

func misfit(f Field, column tuple.Column) error {
	wanted := [...]string{
		tuple.Unknown: "no field", tuple.Bool: "bool", tuple.Int: "int", tuple.Float: "float64", tuple.String: "string",
		tuple.Timestamp: "time.Time", tuple.Tick: "int or float64", tuple.Duration: "time.Duration",
	}[column.Type]
	return fmt.Errorf("the field %s is %s, but the column %s needs %s", f.Go.Name, f.Go.Type, column.Name, wanted)
}

// Append adds a struct to a batch. After an error the batch is of no more use.
func (b *Binding) Append(batch *tuple.Batch, row reflect.Value) error {
	for _, p := range b.pairs {
		v, err := Encode(row.FieldByIndex(p.field.Index), b.schema[p.col].Type, batch.Dict)
		if err != nil {
			return fmt.Errorf("field %s: %w", p.field.Name, err)
		}
		batch.Cols[p.col] = append(batch.Cols[p.col], v)
	}
	batch.Len++
	return nil
}

// Scan fills a struct from one row of a batch.
func (b *Binding) Scan(into reflect.Value, batch *tuple.Batch, row int, zone *time.Location) error {
	for _, p := range b.pairs {
		if err := Decode(into.FieldByIndex(p.field.Index), batch.Cols[p.col][row], b.schema[p.col].Type, batch.Dict, zone); err != nil {
			return fmt.Errorf("field %s: %w", p.field.Name, err)
		}
	}
	return nil
}
