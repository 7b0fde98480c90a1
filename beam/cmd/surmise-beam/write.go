package main

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	surmisebeam "github.com/surmise-spe/surmise/beam"
	"github.com/surmise-spe/surmise/beam/internal/stages"
	"github.com/surmise-spe/surmise/diagrams"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
)

// notesFile cannot be an output's, since no relation's name has a hyphen.
const notesFile = "run-notes.jsonl"

func init() {
	beam.RegisterFunction(noteAsResult)
	beam.RegisterFunction(byOutput)
	beam.RegisterDoFn(&writeFn{})
	register.Iter1[surmisebeam.Result]()
}

// A destination is a folder of results, which must spare the files that are read.
type destination struct {
	folder, format string
	inputs         []surmisebeam.Chunk
}

// write gives each output a file, even if it has no rows, and the notes another.
func write(s beam.Scope, d *diagrams.Diagram, to destination, results, notes beam.PCollection) error {
	if !isFile(to.folder) {
		return fmt.Errorf("--out needs a folder, not %q", endpoint.Redact(to.folder))
	}
	folder := absolute(to.folder) + "/"
	fn := &writeFn{Files: map[string]file{notesFile: {Path: folder + notesFile}}}
	empty := []surmisebeam.Result{{Output: notesFile}}
	for _, id := range stages.Outputs(d) {
		name := d.Graph.Relations[id].Name
		header, err := stages.Header(d.Graph, id, to.format)
		if err != nil {
			return err
		}
		path := folder + name + "." + to.format
		if slices.ContainsFunc(to.inputs, func(in surmisebeam.Chunk) bool { return filepath.Clean(pathOf(in)) == filepath.Clean(path) }) {
			return fmt.Errorf("the output %s would overwrite the input %s; choose another --out", name, path)
		}
		fn.Files[name] = file{path, header}
		empty = append(empty, surmisebeam.Result{Output: name})
	}
	all := beam.Flatten(s, results, beam.ParDo(s, noteAsResult, notes), beam.CreateList(s, empty))
	beam.ParDo0(s, fn, beam.GroupByKey(s, beam.ParDo(s, byOutput, all)))
	return nil
}

func noteAsResult(note surmisebeam.Note) (surmisebeam.Result, error) {
	line, err := json.Marshal(note)
	return surmisebeam.Result{Output: notesFile, Partition: note.Partition, Period: note.Period, Rows: append(line, '\n')}, err
}

func byOutput(r surmisebeam.Result) (string, surmisebeam.Result) { return r.Output, r }

// A writeFn writes an output's rows in order of period, and then of partition.
type writeFn struct{ Files map[string]file }

type file struct {
	Path   string
	Header []byte
}

func (f *writeFn) ProcessElement(ctx context.Context, output string, next func(*surmisebeam.Result) bool) error {
	var results []surmisebeam.Result
	for r := (surmisebeam.Result{}); next(&r); r = (surmisebeam.Result{}) {
		results = append(results, r)
	}
	slices.SortFunc(results, func(a, b surmisebeam.Result) int {
		return cmp.Or(cmp.Compare(a.Period, b.Period), cmp.Compare(a.Partition, b.Partition), slices.Compare(a.Rows, b.Rows))
	})
	file := f.Files[output]
	fs, err := filesystem.New(ctx, file.Path)
	if err != nil {
		return err
	}
	opened, err := fs.OpenWrite(ctx, file.Path)
	if err != nil {
		return errors.Join(err, fs.Close())
	}
	w := bufio.NewWriter(opened) // which keeps its first error for Flush
	_, _ = w.Write(file.Header)
	for _, r := range results {
		_, _ = w.Write(r.Rows)
	}
	return errors.Join(w.Flush(), opened.Close(), fs.Close())
}
