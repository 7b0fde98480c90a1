package simulate

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// A Recording says how a scene is played and where its rows go.
type Recording struct {
	// Periods is how many to play, or 0 to play until the context ends.
	Periods int
	// Pace, if set, is the real time from one period to the next.
	Pace time.Duration
	// Timestamps stamps each period with the time at which it is due, and not with
	// its number. It needs a Pace.
	Timestamps bool
	// JSON asks for JSON Lines rather than CSV.
	JSON bool
	// Folder, if set, gets a file for each table and stream.
	Folder string
	// Sightings, if set, takes the readings in place of their file.
	Sightings io.Writer
	// NoTruth leaves out the largest file.
	NoTruth bool
}

// Record plays a scene. The tables are whole before the first sighting, and each
// period is written out as it ends. The end of the context is not an error.
func Record(ctx context.Context, scene Scene, r Recording) (err error) {
	w := writer{Recording: r, outputs: make(map[string]io.Writer)}
	defer func() {
		for _, file := range w.files {
			err = errors.Join(err, file.Close())
		}
	}()
	if r.Folder != "" {
		if err := os.MkdirAll(r.Folder, 0o777); err != nil {
			return err
		}
	}
	if err := w.write(scene.Tables()); err != nil {
		return err
	}
	start := time.Now()
	for n := 0; n < r.Periods || r.Periods == 0; n++ {
		due := start.Add(time.Duration(n) * r.Pace)
		if !wait(ctx, due) {
			break
		}
		at := Number(n + 1)
		if r.Timestamps {
			at = instant(due.Truncate(min(r.Pace, time.Millisecond)))
		}
		if err := w.write(scene.Next(at)); err != nil {
			return err
		}
	}
	return nil
}

// wait reports whether the time came before the context ended.
func wait(ctx context.Context, until time.Time) bool {
	select {
	case <-ctx.Done():
	case <-time.After(time.Until(until)):
	}
	return ctx.Err() == nil
}

// A writer lays rows out by hand, since a scene's strings need no quoting and its
// rows have no probability.
type writer struct {
	Recording
	outputs map[string]io.Writer // nil for a relation that is not wanted
	files   []*os.File
	text    []byte
}

func (w *writer) write(relations []Relation) error {
	for _, r := range relations {
		w.text = w.text[:0]
		out, opened := w.outputs[r.Name]
		if !opened {
			var err error
			if out, err = w.open(r.Name); err != nil {
				return err
			}
			w.outputs[r.Name] = out
			w.header(r.Schema)
		}
		if out == nil {
			continue
		}
		w.rows(r.Batch)
		if _, err := out.Write(w.text); err != nil {
			return err
		}
	}
	return nil
}

func (w *writer) open(name string) (io.Writer, error) {
	switch {
	case (name == Sightings || name == Temps) && w.Sightings != nil:
		return w.Sightings, nil
	case name == Truth && w.NoTruth, w.Folder == "":
		return nil, nil
	}
	extension := ".csv"
	if w.JSON {
		extension = ".jsonl"
	}
	file, err := os.Create(filepath.Join(w.Folder, name+extension))
	if err != nil {
		return nil, err
	}
	w.files = append(w.files, file)
	return file, nil
}

func (w *writer) header(schema tuple.Schema) {
	if w.JSON {
		return
	}
	for _, column := range schema {
		w.text = append(append(w.text, column.Name...), ',')
	}
	w.text[len(w.text)-1] = '\n'
}

func (w *writer) rows(b *tuple.Batch) {
	glue := w.glue(b.Schema)
	// A stream's time is the same in every row, so it is part of the first glue.
	first := 0
	if t := b.Schema[0].Type; t.IsTime() && b.Len > 0 {
		glue[1] = string(tuple.AppendText([]byte(glue[0]), t, b.Cols[0][0], nil, time.UTC)) + glue[1]
		first = 1
	}
	text := w.text
	for row := range b.Len {
		for c := first; c < len(b.Cols); c++ {
			text = tuple.AppendText(append(text, glue[c]...), b.Schema[c].Type, b.Cols[c][row], b.Dict, time.UTC)
		}
		text = append(text, glue[len(b.Cols)]...)
	}
	w.text = text
}

// glue returns the text before each value of a row, and then the row's end.
func (w *writer) glue(schema tuple.Schema) []string {
	glue := make([]string, len(schema)+1)
	separator := ""
	end := "\n"
	if w.JSON {
		separator = "{"
		end = "}\n"
	}
	for c, column := range schema {
		glue[c] += separator
		separator = ","
		if !w.JSON {
			continue
		}
		glue[c] += `"` + column.Name + `":`
		if column.Type == tuple.String || column.Type == tuple.Timestamp {
			glue[c] += `"`
			glue[c+1] = `"`
		}
	}
	glue[len(schema)] += end
	return glue
}
