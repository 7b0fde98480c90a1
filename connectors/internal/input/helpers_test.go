package input

import (
	"context"
	"fmt"
	"strings"
	"testing/fstest"
	"time"

	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

func field(name string, t tuple.Type, from ...endpoint.Selector) endpoint.Field {
	return endpoint.Field{Name: name, Type: t, From: from}
}

func at(position int) endpoint.Selector { return endpoint.Selector{Position: position} }

func key(name string) endpoint.Selector { return endpoint.Selector{Name: name} }

func stream(location string, fields ...endpoint.Field) endpoint.Source {
	return endpoint.Source{Name: "s", Location: location, Fields: fields}
}

// An outcome is all that a reading told its caller.
type outcome struct {
	Rows       [][]string
	Rejections []endpoint.Rejection
	Warnings   []string
	Error      string
}

func (o *outcome) add(b *tuple.Batch) error {
	for row := range b.Len {
		cells := make([]string, len(b.Cols))
		for c := range cells {
			cells[c] = b.Text(row, c, time.UTC)
		}
		o.Rows = append(o.Rows, cells)
	}
	return nil
}

func (o *outcome) String() string {
	var lines []string
	for _, row := range o.Rows {
		lines = append(lines, strings.Join(row, "|"))
	}
	for _, r := range o.Rejections {
		lines = append(lines, fmt.Sprintf("%d: %s", r.Line, r.Reason))
	}
	return strings.TrimSpace(strings.Join(append(lines, o.Error), "\n"))
}

// readBytes reads a source whose one file has the given content.
func readBytes(source endpoint.Source, content []byte, chunkSize int) outcome {
	var o outcome
	options := Options{
		FS: fstest.MapFS{source.Location: {Data: content}}, Borrow: true,
		Reject: func(r endpoint.Rejection) error { o.Rejections = append(o.Rejections, r); return nil },
		Warn:   func(message string) { o.Warnings = append(o.Warnings, message) },
	}
	if err := read(context.Background(), source, options, chunkSize, o.add); err != nil {
		o.Error = err.Error()
	}
	return o
}
