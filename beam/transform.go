// Package beam runs a partitioned Surmise diagram on Apache Beam.
//
// Each partition takes the same deterministic steps as in a local run, with its
// snapshot in keyed state and an event-time timer to close each period. Only the
// Prism and Flink runners have been tested. See docs/partitions.md in the repository.
package beam

import (
	"cmp"
	"context"
	"math"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/surmise-spe/surmise/beam/internal/stages"
)

type (
	// A Chunk is some of an input's rows as a whole file would hold them, a CSV
	// header included. Input names the stream or table, Data holds the bytes, and
	// File names them in errors; its extension may tell their format.
	//
	// A stream's chunk may have a Folder in place of Data, on the workers' disks or in one
	// of Beam's file systems. A worker then reads File from there, a piece at a time.
	Chunk = stages.Chunk
	// A Result holds the Rows, as lines of text with no header, that an Output has in
	// one Period of one Partition. Partition is as in site="north", or is empty
	// for combined rows.
	Result = stages.Result
	// A Note is a Count of some Kind, such as "violations" or "late", about a
	// Subject in one Period of one Partition. It may have a Detail.
	Note = stages.Note
)

// WholeInput is the [Job.Stride] that runs nothing until the input has ended,
// which is the cheapest for a bounded one.
const WholeInput = math.MaxInt64

// A Job is a diagram and its tables. Both travel inside the pipeline.
type Job struct {
	// Filename names the diagram in errors.
	Filename string
	// Diagram is its text, with a "partition by". Its locations are not used.
	Diagram []byte
	// Tables holds at least one chunk of each table.
	Tables []Chunk
	// Format is that of the results: "csv", the default, or "jsonl".
	Format string
	// Stride is how many periods close together, 1 by default. State is read and
	// written once for each stride, so a longer one trades delay for speed.
	Stride int64
}

// Run applies a job to a PCollection<Chunk> of its streams in the global window,
// and returns a PCollection<Result> and a PCollection<Note>.
//
// Chunks may come in any order. A chunk's timestamp must not be after its first
// reading's period; where times are plain numbers, one unit counts as a second.
// Readings that come after their period has run are left out, and noted as late.
func Run(s beam.Scope, job Job, chunks beam.PCollection) (results, notes beam.PCollection, err error) {
	config := stages.Config{
		Filename: job.Filename, Diagram: string(job.Diagram), Tables: job.Tables,
		Format: cmp.Or(job.Format, "csv"), Stride: cmp.Or(job.Stride, 1),
	}
	program, err := stages.NewProgram(context.Background(), config)
	if err != nil {
		return results, notes, err
	}
	config.Diagram = program.Diagram.Text // which has no passwords
	s = s.Scope("surmise.Run")

	readings, arrivals, warnings := beam.ParDo3(s.Scope("Split"), &splitFn{Config: config}, chunks)
	turns, _, gaps := beam.ParDo3(s.Scope(coordinatorStage), newStageFn(coordinatorStage, config), arrivals)
	shipped, apart, notesApart := beam.ParDo3(s.Scope(partitionStage), newStageFn(partitionStage, config), beam.Flatten(s, readings, turns))
	_, combined, notesCombined := beam.ParDo3(s.Scope(combinerStage), newStageFn(combinerStage, config), shipped)
	return beam.Flatten(s, apart, combined), beam.Flatten(s, warnings, gaps, notesApart, notesCombined), nil
}
