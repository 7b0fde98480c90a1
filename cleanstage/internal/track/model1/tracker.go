// Package model1 is the first model of the tracker. It is frozen: stores of
// format 1 are replayed with it, so none of its results may change.
//
// Each tag has a forward filter over places. Its belief is sparse: a few
// hypotheses, and a remainder that is spread evenly over every other place. A
// period takes it through three stages:
//
//  1. Predict: the tag may have moved (motion.go).
//  2. Weigh: each place is judged by which antennas read the tag, how strongly,
//     and which did not (filter.go). Portals need less (portal.go).
//  3. Learn: the result stands in for a label, and adds to the tallies behind
//     every rate that the first two stages use (antenna.go, silence.go, gauge.go).
//
// Rates change only between periods, so no tag's result depends on its turn. The
// commonest cases skip straight to the answer (shortcut.go).
package model1

import (
	"fmt"
	"slices"

	"github.com/surmise-spe/surmise/cleanstage/internal/prior"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// The periods of silence after which a tag has departed, unless the diagram
// says. Between portals a long silence is ordinary.
const (
	defaultForget       = 1_000
	defaultPortalForget = 100_000
)

// none stands for no place, antenna or row.
const none = -1

// A tag is all that is known of one tag, but for its hypotheses.
type tag struct {
	heardAt int64   // the period of its last read
	rest    float64 // the chance that it is at a place with no hypothesis
	// first and count locate its hypotheses in the tracker's list.
	first, count int32
	present      bool
	lastAntenna  int32
	habits
	audibility
}

// A Tracker is the state of one track statement. Each period, history included,
// takes one call of Step and then one of Settle.
type Tracker struct {
	config       Config
	env          Env
	healthSchema tuple.Schema

	names      *tuple.Keys // numbers the tags
	tags       []tag
	present    int // of the tags
	hypotheses []hypothesis
	period     int64 // of the last step

	site            site
	motion          motion
	silence         silence
	regime          regime
	signal, repeats gauge

	// The rest describes the period in hand, and is kept only for its memory.
	portal, steady bool
	contested      float64
	forget         int64
	reads          readings
	belief         belief
	earlier        earlier
	out            output
}

// earlier holds the beliefs that the period in hand began with.
type earlier struct {
	period     int64
	hypotheses []hypothesis
	tags       []tag // only while tracing
}

// New returns a tracker that knows no tags.
func New(config Config, env Env) *Tracker {
	return &Tracker{
		config: config, env: env, healthSchema: HealthSchema(env.Cleaned.Schema, config.At),
		names: tuple.NewKeys(len(config.By)), site: newSite(),
	}
}

// Step weighs one period's raw batch.
func (t *Tracker) Step(step *runtime.Step, raw *tuple.Batch, tables Tables) (prior.Result, error) {
	if err := t.site.adopt(tables); err != nil {
		return prior.Result{}, err
	}
	t.sweep()
	t.gather(step, raw)
	t.prepare(step)
	for i := range t.tags {
		t.follow(int32(i))
	}
	if n := len(t.out.priors); n > runtime.MaxTuples {
		return prior.Result{}, fmt.Errorf(
			"tracking gives %d tuples, over the limit of %d in one period; use a shorter forget", n, runtime.MaxTuples,
		)
	}
	t.site.learn(t.portal)
	result := t.result(step, raw)
	result.Health = t.health(step)
	return result, nil
}

// prepare fixes the rates for this period, and turns the beliefs over.
func (t *Tracker) prepare(step *runtime.Step) {
	t.regime.prepare()
	t.portal = t.config.Portal || t.regime.portal()
	t.forget = t.patience()
	t.contested = t.regime.contested()
	t.site.prepare(t.regime.trust(len(t.tags)), t.portal)
	t.motion.prepare(t.config.Move, t.contested, &t.site)
	t.silence.prepare()
	t.steady = t.isSteady()
	t.out.reset(len(t.tags))

	t.earlier.period = t.period
	t.period = step.Period
	t.earlier.hypotheses, t.hypotheses = t.hypotheses, t.earlier.hypotheses[:0]
	t.earlier.tags = nil
	if step.Trace != nil {
		t.earlier.tags = slices.Clone(t.tags)
	}
}

// follow takes one tag through the period.
func (t *Tracker) follow(number int32) {
	g := &t.tags[number]
	reads := t.reads.of(number)
	// Its unbroken silent periods, this one included.
	silent := t.period - g.heardAt
	if len(reads) > 0 {
		silent--
	}
	if g.present && silent >= t.forget {
		*g = tag{}
		t.present--
	}
	switch {
	case !g.present && len(reads) == 0:
		return
	case !g.present:
		*g = tag{present: true, rest: 1, lastAntenna: none, habits: habits{settled: none, home: none}}
		t.present++
		silent = 0
	case len(reads) > 0:
		t.regime.observe(g.lastAntenna, reads, silent)
	}

	was := t.earlier.hypotheses[g.first : g.first+g.count]
	g.first = int32(len(t.hypotheses))
	if !t.shortcut(g, was, reads, silent) {
		b := &t.belief
		b.load(was, g.rest, len(t.site.places))
		if t.portal {
			t.pass(g, reads, silent)
		} else {
			t.filter(g, reads, silent)
		}
		g.rest = b.rest
		t.hypotheses = append(t.hypotheses, b.at...)
	}
	g.count = int32(len(t.hypotheses)) - g.first
	t.emit(number, reads)
	if len(reads) > 0 {
		g.heardAt = t.period
		g.lastAntenna = latest(reads).antenna
	}
}

// patience returns the silent periods after which a tag has departed.
func (t *Tracker) patience() int64 {
	switch {
	case t.config.Forget > 0:
		return t.config.Forget
	case t.portal:
		return defaultPortalForget
	default:
		return defaultForget
	}
}

// sweep frees the departed tags once they are a quarter of all, so that memory
// follows the tags that are present.
func (t *Tracker) sweep() {
	if 4*t.present >= 3*len(t.tags) {
		return
	}
	kept := make([]int32, 0, t.present)
	for i := range t.tags {
		if t.tags[i].present {
			kept = append(kept, int32(i))
		}
	}
	names := slices.Clone(t.names.Columns())
	for c := range names {
		names[c] = tuple.Gather(names[c], kept)
	}
	t.tags = tuple.Gather(t.tags, kept)
	t.names.Reset()
	t.names.Add(kept, names, len(kept))
}
