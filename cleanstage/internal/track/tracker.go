// Package track turns readings of tags into the probability of each tag's place.
//
// Each tag is a hidden Markov model over places, followed by a forward filter. Its
// belief is sparse: a few hypotheses, and a remainder that every other place shares.
// A period has three stages:
//
//  1. Prepare: the reads are sorted by tag (frame.go), and the site's figures are fixed
//     (conditions.go, fingerprint.go).
//  2. Follow: each tag may have moved (motion.go), and each place is judged by the reads,
//     the silences and the labels (evidence.go, portal.go). With hindsight the filter then
//     runs ahead and back (hindsight.go). Tags are followed in parallel.
//  3. Learn: labels, and otherwise the beliefs themselves, add to the tallies behind all
//     those figures (learn.go, health.go, calibration.go).
//
// docs/tracking-model.md has the equations, and says how each constant was chosen.
package track

import (
	"errors"
	"fmt"
	goruntime "runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/surmise-spe/surmise/cleanstage/internal/prior"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// A tag is all that is known of one tag.
type tag struct {
	opinion
	memory
	// rehearsal is nil unless it has been labelled lately.
	rehearsal *rehearsal
	// shown is the place that last had a clear lead.
	shown int32
	// shownBefore is that of the period before, or none if it had no tuple.
	shownBefore int32
	present     bool
	// adrift means that its last tuples left a share of 1 that is worth linking to.
	adrift bool
	// unread means that it was last seen by a label alone, so how long it has been silent is not known.
	unread bool
}

// A Tracker is the state of one track statement. It implements [prior.Model].
type Tracker struct {
	config Config

	names   *tuple.Keys // numbers the tags
	tags    []tag
	present int   // of the tags
	period  int64 // of the last step that did anything

	site        site
	signals     signals
	silence     silence
	motion      motion
	regime      regime
	calibration calibration
	health      health

	// The rest can be made again from the inputs, or describes the period in hand.
	given      given
	references references
	queue      queue
	shown      []showing
	sorter     sorter
	frame      *frame
	nothing    frame // the frame of a period with no reads and no labels
	now        conditions
	idle       bool
	departed   bool // some tag did in the last period
	shards     []shard
	filters    []*filter
	touched    []int32 // the places that have something pending
	out        output
	inserted   []insertion
	// unplaced means that the hypotheses' rows are still those within their shards.
	unplaced bool
	tracing  bool
	earlier  int64 // the period of the step before
}

// New returns a tracker that knows no tags.
func New(config Config) *Tracker {
	return &Tracker{config: config, names: tuple.NewKeys(len(config.By)), site: newSite(), out: newOutput(&config)}
}

// Due implements [prior.Model]. A tag has tuples in every period until it departs.
func (t *Tracker) Due(from int64) int64 {
	if t.present > 0 || t.config.Watched {
		return from
	}
	return runtime.Never
}

// Step implements [prior.Model].
func (t *Tracker) Step(step *runtime.Step, in prior.Inputs) (prior.Result, error) {
	if err := t.checkTables(in); err != nil {
		return prior.Result{}, err
	}
	list := t.showings(step, in)
	t.idle = list[0].isEmpty() && t.Due(step.Period) == runtime.Never
	if t.idle {
		return t.out.empty, nil // and nothing changes, just as if it had not been stepped
	}
	t.adoptTables()
	t.earlier = t.period
	t.period = step.Period
	t.tracing = step.Trace != nil
	if t.tracing {
		t.placeRows()
	}
	t.frame = t.advance(list)
	t.references.extend(t)
	t.noteLeftOut(step)

	t.regime.crowd.add(t.frame.crowd.hits, t.frame.crowd.trials)
	if t.config.Signal > 0 || t.frame.repeats {
		t.signals.observe(t.frame)
	} else if len(t.frame.reads) > 0 {
		t.signals.observeSingles(t.frame)
	}
	t.countWorking()
	t.prepare()
	workers := t.followAll()
	if err := t.checkSize(); err != nil {
		return prior.Result{}, err
	}
	var result prior.Result
	jobs := [...]func(){t.learn, func() { result = t.result(step) }}
	share(len(jobs), workers, func(_, job int) { jobs[job]() })
	result.Health = t.healthRows(step)
	return result, nil
}

func (t *Tracker) noteLeftOut(step *runtime.Step) {
	if t.frame.nameless > 0 {
		at := t.config.Raw.Schema[t.config.At].Name
		step.Note(runtime.Note{
			Kind: runtime.Warning, Subject: t.config.Cleaned.Name, Count: t.frame.nameless,
			Detail: fmt.Sprintf("tuples with no tag or no %s cannot be tracked, and were left out", at),
		})
	}
	if t.frame.vague > 0 {
		step.Note(runtime.Note{
			Kind: runtime.Warning, Subject: t.config.Cleaned.Name, Count: t.frame.vague,
			Detail: "labels with no tag or no place say nothing, and were left out",
		})
	}
}

// shardSize is the number of tags that are followed together. Shards do not depend on
// the number of processors, and are merged in order, so neither do the results.
const shardSize = 2048

// followAll takes every tag through the period, and returns the number of workers that this took.
func (t *Tracker) followAll() (workers int) {
	count := (len(t.tags) + shardSize - 1) / shardSize
	t.shards = append(t.shards, make([]shard, max(0, count-len(t.shards)))...)[:count]
	workers = 1
	// Workers share the views, so all must be made beforehand. That pays only for many tags.
	if count > 1 && len(t.tags) >= len(t.site.places) {
		workers = min(count, goruntime.GOMAXPROCS(0))
		for place := range int32(len(t.site.places)) {
			t.viewOf(place)
		}
	}
	for len(t.filters) < workers {
		t.filters = append(t.filters, &filter{Tracker: t})
	}
	share(count, workers, func(worker, shard int) { t.filters[worker].followShard(shard) })
	return workers
}

// share does some jobs on a number of workers. With one, it does them in order on this goroutine.
func share(jobs, workers int, do func(worker, job int)) {
	if workers <= 1 {
		for job := range jobs {
			do(0, job)
		}
		return
	}
	var taken atomic.Int32
	faults := make([]error, workers)
	var group sync.WaitGroup
	for worker := range workers {
		group.Go(func() {
			// The engine can stop a panic only on its own goroutine.
			defer func() {
				if fault := recover(); fault != nil {
					faults[worker] = fmt.Errorf("%v", fault)
				}
			}()
			for job := int(taken.Add(1)); job <= jobs; job = int(taken.Add(1)) {
				do(worker, job-1)
			}
		})
	}
	group.Wait()
	if fault := errors.Join(faults...); fault != nil {
		panic(fault)
	}
}

// sweep frees the departed tags once they are a quarter of all, so that memory
// follows the tags that are present or in sight.
func (t *Tracker) sweep() {
	if !t.departed || 4*t.present >= 3*len(t.tags) {
		return
	}
	var kept []int32
	for i := range t.tags {
		if t.tags[i].present || !t.queue.next[i].isNone() {
			kept = append(kept, int32(i))
		}
	}
	if 4*len(kept) >= 3*len(t.tags) {
		return
	}
	t.placeRows()
	names := slices.Clone(t.names.Columns())
	for c := range names {
		names[c] = tuple.Gather(names[c], kept)
	}
	t.tags = tuple.Gather(t.tags, kept)
	t.names.Reset()
	t.names.Add(nil, names, len(kept))
	t.queue.clear()
	t.references.renumber(kept)
}
