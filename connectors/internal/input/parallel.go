package input

// Whether a line break ends a record cannot be told without reading all that
// comes before it: it may be inside quotes, or inside a JSON array. But it nearly
// always does. So chunks are cut at line breaks and parsed side by side, each on
// the guess that the one before left nothing over. Results are taken in order,
// and one whose guess proves wrong is thrown away and parsed again with the
// leftover before it. The outcome is that of reading from start to end.

import (
	"context"
	"runtime"
	"slices"

	"github.com/surmise-spe/surmise/connectors/internal/cell"
)

const (
	// mostWorkers is about as many as one goroutine that reads and delivers can
	// keep busy. Each has caches of its own.
	mostWorkers = 8
	// chunksEach is how far reading runs ahead, for each worker.
	chunksEach = 4
)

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
	survey := r.surveyor(ctx)
	r.workers = make(chan *worker, min(runtime.GOMAXPROCS(0), mostWorkers))
	for range cap(r.workers) {
		converter, err := cell.NewConverter(r.source, r.Zone, survey)
		if err != nil {
			return err
		}
		r.workers <- &worker{converter: converter}
	}
	return nil
}

func (r *reader) run(j *job, t *text, before leftover) {
	w := <-r.workers
	j.leftover, j.lines = t.split(&w.sheet, before, j.chunk, j.final)
	r.selection.widen(&w.sheet, t.origin)
	w.converter.Head(t.headings)
	var isAnnotation func([]byte) bool
	if t.layout != nil {
		isAnnotation = t.layout.IsAnnotation
	}
	j.result = w.convert(t.name, j.batch, isAnnotation)
	r.workers <- w
}

func (r *reader) readText(ctx context.Context, t *text, content *content) error {
	var queue []*job
	for more := true; more || len(queue) > 0; {
		if more && len(queue) < chunksEach*cap(r.workers) {
			j, err := r.start(t)
			if err != nil {
				return err
			}
			queue = append(queue, j)
			more = !j.final
			continue
		}
		if err := r.finish(ctx, queue[0], t, content); err != nil {
			return err
		}
		r.spare = append(r.spare, queue[0])
		queue = slices.Delete(queue, 0, 1)
		r.report(content.share())
	}
	return nil
}

// start reads a chunk, and begins to parse it unless the last guess was wrong.
func (r *reader) start(t *text) (_ *job, err error) {
	j := &job{}
	last := len(r.spare) - 1
	if last >= 0 {
		j = r.spare[last]
		r.spare = r.spare[:last]
	}
	j.chunk, j.final, err = t.next(j.chunk, r.chunkSize)
	if err != nil {
		return nil, err
	}
	j.done = nil
	if t.none() {
		j.batch = r.nextBatch(j.batch)
		j.done = make(chan struct{})
		r.running.Go(func() {
			r.run(j, t, leftover{})
			close(j.done)
		})
	}
	return j, nil
}

func (r *reader) finish(ctx context.Context, j *job, t *text, content *content) error {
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
	if err := r.deliver(j.result, func(line int) int { return content.place(t.line + line) }); err != nil {
		return err
	}
	return t.advance(j.leftover, j.lines)
}
