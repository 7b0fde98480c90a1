package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem"

	surmisebeam "github.com/surmise-spe/surmise/beam"
	"github.com/surmise-spe/surmise/beam/internal/stages"
	"github.com/surmise-spe/surmise/diagrams"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
)

// build returns the pipeline that runs a diagram's files into a folder.
func build(ctx context.Context, filename, folder, format string) (*beam.Pipeline, error) {
	text, err := os.ReadFile(filename)
	if err != nil {
		return nil, err
	}
	d, err := stages.Compile(filename, text)
	if err != nil {
		return nil, err
	}
	for _, warning := range d.Warnings {
		fmt.Fprintln(os.Stderr, warning.Summary())
	}
	streams, tables, err := locate(ctx, d)
	if err != nil {
		return nil, err
	}
	inputs := slices.Concat(streams, tables)
	for i := range tables {
		if tables[i], err = load(ctx, tables[i]); err != nil {
			return nil, err
		}
	}
	pipeline, s := beam.NewPipelineWithRoot()
	job := surmisebeam.Job{Filename: filename, Diagram: text, Tables: tables, Format: format, Stride: surmisebeam.WholeInput}
	results, notes, err := surmisebeam.Run(s, job, beam.Reshuffle(s, beam.CreateList(s, streams)))
	if err != nil {
		return nil, err
	}
	return pipeline, write(s.Scope("Write"), d, destination{folder, format, inputs}, results, notes)
}

// locate returns a chunk, with no data yet, for each file that a diagram reads.
func locate(ctx context.Context, d *diagrams.Diagram) (streams, tables []surmisebeam.Chunk, err error) {
	for _, in := range d.Inputs {
		files, err := list(ctx, in.Source)
		if err != nil {
			return nil, nil, fmt.Errorf("%s: %w", in.Name, err)
		}
		for _, file := range files {
			if in.Source.Table {
				tables = append(tables, chunkOf(in, file))
			} else {
				streams = append(streams, chunkOf(in, file))
			}
		}
	}
	return streams, tables, nil
}

// chunkOf gives a file's path as a local run does for @file: from the diagram's
// folder if it is inside that, and else from the root or the bucket.
func chunkOf(in diagrams.Input, file string) surmisebeam.Chunk {
	if scheme, object, remote := strings.Cut(file, "://"); remote {
		bucket, name, _ := strings.Cut(object, "/")
		return surmisebeam.Chunk{Input: in.Name, Folder: scheme + "://" + bucket, File: name}
	}
	folder := absolute(in.Source.Base)
	relative, err := filepath.Rel(folder, file)
	if err == nil && filepath.IsLocal(relative) {
		file = relative
	}
	return surmisebeam.Chunk{Input: in.Name, Folder: folder, File: file}
}

// pathOf returns the whole location of a chunk's file.
func pathOf(chunk surmisebeam.Chunk) string {
	if filepath.IsAbs(chunk.File) {
		return chunk.File
	}
	return chunk.Folder + "/" + chunk.File
}

func list(ctx context.Context, source endpoint.Source) ([]string, error) {
	pattern, err := endpoint.Resolve(source.Base, source.Location)
	if err != nil {
		return nil, err
	}
	if pattern == "" || pattern == endpoint.Standard || !isFile(pattern) {
		return nil, fmt.Errorf("surmise-beam reads only files, not %q", endpoint.Redact(source.Location))
	}
	fs, err := filesystem.New(ctx, absolute(pattern))
	if err != nil {
		return nil, err
	}
	defer fs.Close() //nolint:errcheck // nothing was written
	files, err := fs.List(ctx, absolute(pattern))
	if err == nil && len(files) == 0 {
		err = fmt.Errorf("no file matches %q", pattern)
	}
	return files, err
}

func isFile(location string) bool {
	scheme := endpoint.Scheme(location)
	return scheme == "" || scheme == "gs"
}

// absolute returns a location that does not depend on a worker's own folder.
func absolute(location string) string {
	if path, err := filepath.Abs(location); err == nil && endpoint.Scheme(location) == "" {
		return path
	}
	return strings.TrimSuffix(location, "/")
}

// load puts a chunk's file in its Data, so that a table can travel inside the pipeline.
func load(ctx context.Context, chunk surmisebeam.Chunk) (surmisebeam.Chunk, error) {
	fs, err := filesystem.New(ctx, pathOf(chunk))
	if err != nil {
		return chunk, err
	}
	defer fs.Close() //nolint:errcheck // nothing was written
	data, err := filesystem.Read(ctx, fs, pathOf(chunk))
	return surmisebeam.Chunk{Input: chunk.Input, File: chunk.File, Data: data}, err
}
