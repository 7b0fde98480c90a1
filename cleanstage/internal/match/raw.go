package match

// The tuples of a stream as read are fixed from the moment that they are known, so
// they go straight into the history of each alias: those of the current period, and
// under hindsight those of later ones. Each is thus filtered and indexed once, however
// many periods see it ahead of them.

import (
	"math"
	"sort"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// A RawStream is the relation Raw(stream).
type RawStream struct {
	Relation
	// input is the stream's position among the stage's inputs.
	input int
	empty *tuple.Batch
	// latest is the last period that the aliases have been given.
	latest int64
	// edition is that of the previews which they have.
	edition int
}

// NewRawStream returns the relation for one of the stage's inputs.
func NewRawStream(env *Env, raw runtime.Relation, keep int64, input int) *RawStream {
	r := &RawStream{input: input, empty: tuple.NewBatch(raw.Schema, env.Dict), latest: math.MinInt64}
	r.Relation = Relation{Relation: raw, Keep: keep}
	r.Ref = func(row int32) runtime.Ref { return runtime.Ref{Relation: raw.ID, Period: r.latest, Row: row} }
	r.Load(r.empty, nil)
	return r
}

// Advance gives the aliases those periods up to the step's horizon that are new to them.
func (r *RawStream) Advance(step *runtime.Step, in []*tuple.Batch) {
	if len(r.rawViews) == 0 {
		return
	}
	if step.Edition != r.edition {
		r.edition = step.Edition
		r.latest = math.MinInt64
		for _, v := range r.rawViews {
			v.dropAhead()
		}
	}
	if step.Period > r.latest {
		r.add(step.Period, in[r.input])
	}
	known := sort.Search(len(step.Ahead), func(i int) bool { return step.Ahead[i].Period > r.latest })
	for _, preview := range step.Ahead[known:] {
		r.add(preview.Period, preview.Batches[r.input])
	}
}

func (r *RawStream) add(period int64, batch *tuple.Batch) {
	r.latest = period
	r.Load(batch, batch.Events.Probabilities())
	r.UseExactTimes(batch, nil)
	for _, v := range r.rawViews {
		before := v.past
		v.storeCurrent()
		v.ahead += v.past - before
	}
	r.Load(r.empty, nil)
}

// dropAhead forgets the rows of the periods still to come.
func (v *view) dropAhead() {
	for row := v.past - v.ahead; row < v.past; row++ {
		v.retired[row] = true
	}
	v.retirements += v.ahead
	v.ahead = 0
	v.compact()
}

// passPeriod makes the rows of the period in hand past. Only now is it known what
// they are called among the rows of all partitions.
func (v *view) passPeriod() {
	env := v.scope.env
	for v.ahead > 0 && v.refs[v.past-v.ahead].Period <= env.Step.Period {
		if env.Rename != nil {
			ref := &v.refs[v.past-v.ahead]
			*ref = env.Rename(*ref)
		}
		v.ahead--
	}
}
