package smooth

import (
	"slices"

	"github.com/surmise-spe/surmise/cleanstage/internal/prior"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// A Smoother is the [prior.Model] of one smoothed stream.
type Smoother struct {
	registry
	env       Env
	isInteger bool
	// carried lists the columns that a tuple takes from one of its period's readings.
	carried []int
	words   words

	// The period in hand.
	raw    *tuple.Batch
	result prior.Result
	// likeliest has, for each live thing, its likeliest row in the result, or none.
	likeliest []int32
	// accounts has one for each live thing, under a trace.
	accounts []account

	filter       filter
	evidence     evidence
	lookahead    lookahead
	alternatives []alternative
	voters       []*sensor
	chances      []float64
}

// New returns a smoother that has seen nothing.
func New(config Config, env Env) *Smoother {
	s := &Smoother{registry: newRegistry(&config), env: env, words: newWords(env.Dict)}
	s.isInteger = env.Raw.Schema[config.Column].Type == tuple.Int
	for column := 1; column < len(env.Raw.Schema); column++ {
		if column != config.Column && !slices.Contains(s.sensorKey, column) {
			s.carried = append(s.carried, column)
		}
	}
	return s
}

// Step implements [prior.Model].
func (s *Smoother) Step(step *runtime.Step, in prior.Inputs) (prior.Result, error) {
	s.raw = in.Of(s.env.Raw.ID)
	s.admit(step, s.raw, slices.Index(in.Relations, s.env.Raw.ID))
	s.startResult()
	for _, t := range s.live {
		s.follow(step, t)
	}
	s.finishResult(step.Start)
	return s.result, nil
}

// follow takes one thing through the period.
func (s *Smoother) follow(step *runtime.Step, t *thing) {
	now := step.Period
	periods := now - t.period
	t.period = now
	for len(t.coming) > 0 && t.coming[0].period <= now {
		t.coming = t.coming[1:]
	}
	e := &s.evidence
	e.gatherNow(t, t.readings)
	t.readings = t.readings[:0]
	t.giveUpIfLost(e, periods)
	for i := range t.hypotheses {
		t.hypotheses[i].aim()
	}
	t.hypotheses, _ = s.filter.advance(t, t.hypotheses, e, periods)
	t.learn(e)

	estimates := s.lookahead.estimate(t, e.flatLine == nil)
	s.alternatives = s.alternatives[:0]
	if t.hypotheses[0].age <= t.forget() {
		s.alternatives = s.alternativesOf(s.alternatives, t, estimates)
	}
	t.judgeReadings(e, estimates)
	if step.Trace != nil {
		s.accounts = append(s.accounts, s.accountOf(t))
	}
	s.addTuples(t)
	s.addLinks(t, periods == 1)
	s.addHealth(t)
	if len(t.sensors) > 1 && len(e.observations) > 0 {
		s.voters = t.judgeOffsets(now, s.voters)
	}
}

func (s *Smoother) startResult() {
	tuples := len(nodes) * len(s.live)
	linksBefore := 0
	if s.result.Links != nil {
		linksBefore = s.result.Links.Len
	}
	s.result = prior.Result{
		Batch:   s.newBatch(s.env.Cleaned.Schema, tuples),
		Priors:  make([]float64, 0, tuples),
		Groups:  s.result.Groups[:0],
		Sources: s.result.Sources[:0],
		Health:  s.newBatch(s.env.Sensors.Schema, max(s.raw.Len, len(s.live))),
	}
	if s.env.Cleaned.Chain != nil {
		s.result.Links = s.newBatch(s.env.Cleaned.Chain.Schema(s.env.Cleaned.Schema), linksBefore+tuples)
	}
	s.likeliest = s.likeliest[:0]
	s.accounts = s.accounts[:0]
}

// newBatch returns a batch with room for some tuples. Its time is filled in last.
func (s *Smoother) newBatch(schema tuple.Schema, room int) *tuple.Batch {
	batch := tuple.NewBatch(schema, s.env.Dict)
	for column := 1; column < len(schema); column++ {
		batch.Cols[column] = make([]tuple.Value, 0, room)
	}
	return batch
}

func (s *Smoother) finishResult(start tuple.Value) {
	for _, batch := range []*tuple.Batch{s.result.Batch, s.result.Health, s.result.Links} {
		if batch != nil {
			batch.Cols[0] = tuple.Repeat(start, batch.Len)
		}
	}
}

// addTuples adds a thing's alternatives to the result.
func (s *Smoother) addTuples(t *thing) {
	r := &s.result
	if len(s.alternatives) == 0 {
		s.likeliest = append(s.likeliest, none)
		return
	}
	var group int32
	if len(r.Groups) > 0 {
		group = r.Groups[len(r.Groups)-1] + 1
	}
	likeliest := 0
	for i, a := range s.alternatives {
		r.Batch.Cols[s.config.Column] = append(r.Batch.Cols[s.config.Column], s.encode(a.value))
		r.Priors = append(r.Priors, a.p)
		r.Groups = append(r.Groups, group)
		r.Sources = append(r.Sources, s.sourceOf(t, a))
		if a.p > s.alternatives[likeliest].p {
			likeliest = i
		}
	}
	s.likeliest = append(s.likeliest, int32(r.Batch.Len+likeliest))

	n := len(s.alternatives)
	for i, column := range s.config.By {
		appendCopies(r.Batch, column, t.name[i], n)
	}
	if s.config.Sensor > 0 {
		appendCopies(r.Batch, s.config.Sensor, tuple.Null, n)
	}
	for _, column := range s.carried {
		appendCopies(r.Batch, column, s.carriedValue(column), n)
	}
	r.Batch.Len += n
}

func appendCopies(batch *tuple.Batch, column int, value tuple.Value, n int) {
	values := batch.Cols[column]
	for range n {
		values = append(values, value)
	}
	batch.Cols[column] = values
}

// sourceOf returns the row of a reading that an alternative stands for, or none.
func (s *Smoother) sourceOf(t *thing, a alternative) int32 {
	group := t.hypotheses[a.hypothesis].group
	if !a.isCentre || group == none {
		return none
	}
	return s.evidence.usable[s.evidence.groups[group].first].row
}

// carriedValue returns a column of the reading that is believed most, or null if there is no reading.
func (s *Smoother) carriedValue(column int) tuple.Value {
	var best *observation
	for i := range s.evidence.observations {
		o := &s.evidence.observations[i]
		if best == nil || o.belief > best.belief {
			best = o
		}
	}
	if best == nil {
		return tuple.Null
	}
	return s.raw.Cols[column][best.row]
}

// Settle implements [prior.Model]. Constraints judge the alternatives, but teach the
// smoother nothing.
func (s *Smoother) Settle(step *runtime.Step, _ []float64, rows []int32) {
	if step.Trace != nil && step.Phase != runtime.History {
		s.explain(step, rows)
	}
	for i, t := range s.live {
		t.likeliest = runtime.Ref{Relation: s.env.Cleaned.ID, Period: step.Period, Row: finalRow(s.likeliest[i], rows)}
		if step.Phase == runtime.History {
			t.likeliest.Row = none
			t.values = t.values[:0]
		}
	}
}

// finalRow returns a tuple's row in the cleaned batch, or none.
func finalRow(row int32, rows []int32) int32 {
	if row == none || rows == nil {
		return row
	}
	return rows[row]
}

// Rename implements [prior.Model].
func (s *Smoother) Rename(rename func(runtime.Ref) runtime.Ref) {
	for _, t := range s.live {
		t.likeliest = rename(t.likeliest)
	}
}

// Due implements [prior.Model].
func (s *Smoother) Due(from int64) int64 {
	if slices.ContainsFunc(s.live, func(t *thing) bool { return t.isDue(from) }) {
		return from
	}
	return runtime.Never
}
