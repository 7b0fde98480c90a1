package input

// Whether a line break ends a record cannot be told without reading all that
// comes before it: it may be inside quotes, or inside a JSON array. But it nearly
// always does. So chunks are cut at line breaks and parsed side by side, each on
// the guess that the one before left nothing over. Results are taken in order,
// and one whose guess proves wrong is thrown away and parsed again with the
// leftover before it. The outcome is that of reading from start to end.

import (
	"context"
	"io"
	"runtime"
	"slices"

	"github.com/surmise-spe/surmise/connectors/internal/cell"
	"github.com/surmise-spe/surmise/connectors/internal/sheet"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

const (
	// mostWorkers is about as many as one goroutine that reads and delivers can
	// keep busy. Each has caches of its own.
	mostWorkers = 8
	// chunksEach is how far reading runs ahead, for each worker.
	chunksEach = 4
)

// A worker is the memory that parsing a chunk needs.
type worker struct {
	sheet     sheet.Sheet
	converter *cell.Converter
}

// A job is a chunk and, once it has been run, what became of it.
type job struct {
	chunk []byte
	final bool
	done  chan struct{} // nil if it was not started on a guess

	result
	leftover
	lines int
}

func (r *reader) hireWorkers(ctx context.Context) error {
	survey, workers := r.surveyor(ctx), make(chan *worker, min(runtime.GOMAXPROCS(0), mostWorkers))
	for range cap(workers) {
		converter, err := cell.NewConverter(r.source, r.Zone, survey)
		if err != nil {
			return err
		}
		workers <- &worker{converter: converter}
	}
	r.workers = workers
	return nil
}

// convert turns the worker's sheet into a result whose lines count from 0.
func (w *worker) convert(file string, into *tuple.Batch) result {
	w.converter.Convert(&w.sheet, into)
	return result{
		batch: into, rejections: rejections(&w.sheet, file, 0), warnings: w.converter.Warnings(),
		ambiguous: slices.IndexFunc(w.sheet.Faults, func(f sheet.Fault) bool { return f.Ambiguous }),
	}
}

func (r *reader) run(j *job, t *text, before leftover) {
	w := <-r.workers
	j.leftover, j.lines = t.split(&w.sheet, before, j.chunk, j.final)
	r.selection.widen(&w.sheet, t.origin)
	j.result = w.convert(t.name, j.batch)
	r.workers <- w
}

func (r *reader) readText(ctx context.Context, t *text, content io.Seeker) error {
	var queue []*job
	for more := true; more || len(queue) > 0; {
		if more && len(queue) < chunksEach*cap(r.workers) {
			j, err := r.start(t)
			if err != nil {
				return err
			}
			queue, more = append(queue, j), !j.final
			continue
		}
		if err := r.finish(ctx, queue[0], t); err != nil {
			return err
		}
		r.spare = append(r.spare, queue[0])
		queue = slices.Delete(queue, 0, 1)
		offset, _ := content.Seek(0, io.SeekCurrent)
		r.report(offset)
	}
	return nil
}

// start reads a chunk, and begins to parse it unless the last guess was wrong.
func (r *reader) start(t *text) (_ *job, err error) {
	j := &job{}
	if n := len(r.spare); n > 0 {
		j, r.spare = r.spare[n-1], r.spare[:n-1]
	}
	if j.chunk, j.final, err = t.next(j.chunk, r.chunkSize); err != nil {
		return nil, err
	}
	if j.done = nil; t.none() {
		j.batch, j.done = r.nextBatch(j.batch), make(chan struct{})
		r.running.Go(func() {
			r.run(j, t, leftover{})
			close(j.done)
		})
	}
	return j, nil
}

func (r *reader) finish(ctx context.Context, j *job, t *text) error {
	if j.done != nil {
		<-j.done
	}
	if j.done == nil || !t.none() {
		j.batch = r.nextBatch(j.batch)
		r.run(j, t, t.leftover)
	}
	if err := ctx.Err(); err != nil { // a survey may have been cut short
		return err
	}
	if err := r.deliver(j.result, t.line); err != nil {
		return err
	}
	return t.advance(j.leftover, j.lines)
}
