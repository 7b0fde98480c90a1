package lineage

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/surmise-spe/surmise/internal/core/external"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/provenance/internal/inference"
	"github.com/surmise-spe/surmise/provenance/internal/store"
	"github.com/surmise-spe/surmise/runtime"
)

// An inferredCrossing infers a step's lineage from how many tuples each period
// has. A period's rows are in time order, so they are numbered as its log's are.
type inferredCrossing struct {
	archive *Archive
	status  store.Status
	spec    *external.Spec
	sources []loggedStream
	output  loggedStream
	step    *inference.Step

	// ctx and err belong to the question being answered, for the reads made on its behalf.
	ctx context.Context
	err error
}

type loggedStream struct {
	*inference.Log
	id runtime.ID
}

func (s loggedStream) number(ref runtime.Ref) int { return s.Before(ref.Period) + int(ref.Row) }

func (s loggedStream) ref(number int) runtime.Ref {
	period := s.Time(number)
	return runtime.Ref{Relation: s.id, Period: period, Row: int32(number - s.Before(period))}
}

func newInferredCrossing(ctx context.Context, a *Archive, step externalStep, status store.Status) (*inferredCrossing, error) {
	c := &inferredCrossing{archive: a, status: status, spec: step.Spec, output: loggedStream{new(inference.Log), step.Output}}
	logs := inference.Logs{Output: c.output.Log, End: status.Next, Interleave: c.interleave}
	for i, id := range step.Inputs {
		logs.Inputs = append(logs.Inputs, new(inference.Log))
		c.sources = append(c.sources, loggedStream{logs.Inputs[i], id})
	}
	streams := append([]loggedStream{c.output}, c.sources...)
	for summary, err := range a.Summaries(status.First, status.Next) {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		for _, s := range streams {
			s.Add(summary.Number, summary.Rows[s.id])
		}
	}
	var err error
	c.step, err = inference.NewStep(step.Spec, logs)
	return c, err
}

// uncountable reports whether the step goes by order, and its first rows are gone.
func (c *inferredCrossing) uncountable() bool { return c.status.Expired && c.step.ByOrder() }

func (c *inferredCrossing) inputs(ctx context.Context, output runtime.Ref) (finding, error) {
	if c.uncountable() || output.Period < c.status.First {
		return finding{answer: inference.Answer{Doubt: "retention has removed rows that it depends on"}}, store.ErrExpired
	}
	c.ctx = ctx
	c.err = nil
	number := c.output.number(output)
	found := finding{answer: c.step.Inputs(number)}
	for i, span := range found.answer.Inputs {
		for n := span.First; n < span.End; n++ {
			found.refs = append(found.refs, c.sources[i].ref(n))
		}
	}
	if found.answer.Doubt == "" && c.splitsTie(number, found.answer.Inputs) {
		found.answer.Doubt = "it rests on the order of tuples that have the same time"
	}
	if c.err == nil && c.status.Expired && found.answer.Start < c.status.First {
		found.answer.Doubt = "retention has removed part of its window"
		return found, store.ErrExpired
	}
	return found, c.err
}

func (c *inferredCrossing) outputs(ctx context.Context, input runtime.Ref) ([]runtime.Ref, error) {
	if c.uncountable() || input.Period < c.status.First {
		return nil, store.ErrExpired
	}
	c.ctx = ctx
	c.err = nil
	var refs []runtime.Ref
	source := slices.IndexFunc(c.sources, func(s loggedStream) bool { return s.id == input.Relation })
	for _, number := range c.step.Outputs(source, c.sources[source].number(input)) {
		refs = append(refs, c.output.ref(number))
	}
	return refs, c.err
}

// splitsTie reports whether counting rows has parted tuples of the same exact
// time, whose order the store does not keep.
func (c *inferredCrossing) splitsTie(output int, spans []inference.Span) bool {
	tied := func(s loggedStream, n int) bool {
		return n > 0 && n < s.Len() && s.Time(n-1) == s.Time(n) && c.exactTime(s, n-1) == c.exactTime(s, n)
	}
	for i, span := range spans {
		if tied(c.sources[i], span.First) {
			return true
		}
	}
	if !c.step.ByOrder() {
		return false
	}
	lastIn := tuple.Value(math.MinInt64)
	firstOut := tuple.Value(math.MaxInt64)
	for i, span := range spans {
		if span.End > 0 {
			lastIn = max(lastIn, c.exactTime(c.sources[i], span.End-1))
		}
		if span.End < c.sources[i].Len() {
			firstOut = min(firstOut, c.exactTime(c.sources[i], span.End))
		}
	}
	return lastIn == firstOut || tied(c.output, output) || tied(c.output, output+1)
}

func (c *inferredCrossing) exactTime(s loggedStream, number int) tuple.Value {
	ref := s.ref(number)
	batch, err := c.archive.Batch(c.ctx, s.id, ref.Period)
	if err != nil {
		c.err = err
		return 0
	}
	return batch.Cols[0][ref.Row]
}

// interleave lists the source of each input of a period, in order of exact time.
func (c *inferredCrossing) interleave(period int64) []int {
	type arrival struct {
		source int
		time   tuple.Value
	}
	var arrivals []arrival
	for i, s := range c.sources {
		for n, end := s.Before(period), s.Before(period+1); n < end; n++ {
			arrivals = append(arrivals, arrival{i, c.exactTime(s, n)})
		}
	}
	slices.SortStableFunc(arrivals, func(a, b arrival) int { return cmp.Compare(a.time, b.time) })
	order := make([]int, len(arrivals))
	for i, a := range arrivals {
		order[i] = a.source
	}
	return order
}
