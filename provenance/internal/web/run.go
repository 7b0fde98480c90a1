package web

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"github.com/surmise-spe/surmise/internal/app/summary"
	"github.com/surmise-spe/surmise/runtime"
)

// A moment is a period's number and its start.
type moment struct {
	Period int64  `json:"period"`
	Time   string `json:"time"`
}

func (s *scene) moment(period int64) *moment { return &moment{period, s.graph.Clock.Text(period)} }

type runAnswer struct {
	pulse
	Periods   int64           `json:"periods"`
	First     *moment         `json:"first"`
	Last      *moment         `json:"last"`
	Latest    *moment         `json:"latest"`
	Expired   bool            `json:"expired"`
	Relations map[string]flow `json:"relations"`
	Epochs    []epochAnswer   `json:"epochs"`
	// Refused counts the late and rejected rows, and the warnings of inputs.
	Refused int64 `json:"refused"`
	// Activity is the mean number of readings a period, stretch by stretch.
	Activity []float64 `json:"activity"`
}

type flow struct {
	Tuples int64   `json:"tuples"`
	Rate   float64 `json:"rate"`
}

func (s *scene) run(ctx context.Context, _ *query) (runAnswer, error) {
	// The state is read first, so that a finished run is never short of periods.
	a := runAnswer{pulse: s.pulse(), Relations: map[string]flow{}, Activity: []float64{}, Epochs: []epochAnswer{}}
	o, err := s.timeline.now(ctx)
	for _, refused := range o.status.Refused {
		a.Refused += refused.Count
	}
	if err != nil || len(o.stretches) == 0 {
		return a, err
	}
	whole := o.whole()
	last := o.stretches[len(o.stretches)-1]
	a.Periods = whole.periods
	a.Expired = o.status.Expired
	a.First = s.moment(whole.first)
	a.Last = s.moment(whole.last)
	a.Latest = s.moment(o.latest())
	quiet := s.config.since(last.stored)
	a.Quiet = quiet.Seconds()
	a.Overdue = quiet > s.longestLull()
	for _, r := range s.graph.Relations {
		if r.Kind == runtime.Table {
			a.Relations[r.Name] = flow{Tuples: last.lastRows[r.ID]}
		} else {
			a.Relations[r.Name] = flow{whole.rows[r.ID], o.rate(r.ID)}
		}
	}
	readings := s.graph.OfKind(runtime.Readings)
	a.Activity = each(o.stretches, func(s stretch) (mean float64) {
		for _, r := range readings {
			mean += float64(s.rows[r.ID]) / float64(s.periods)
		}
		return mean
	})
	a.Epochs, err = s.epochs(o)
	return a, err
}

func (o outline) rate(id runtime.ID) float64 {
	rows := 0
	for _, summary := range o.recent {
		rows += summary.Rows[id]
	}
	return float64(rows) / float64(max(1, len(o.recent)))
}

type periodAnswer struct {
	moment
	// Asked is the period that the request named, which may not be stored.
	Asked *moment        `json:"asked,omitempty"`
	Index int64          `json:"index"`
	Epoch int            `json:"epoch"`
	Phase string         `json:"phase"`
	Rows  map[string]int `json:"rows"`
	Notes []runtime.Note `json:"notes"`
}

func (s *scene) period(ctx context.Context, q *query) (a periodAnswer, err error) {
	o, err := s.timeline.now(ctx)
	if err != nil {
		return a, err
	}
	a.Index, a.Asked, err = s.indexAskedFor(o, q)
	if err != nil {
		return a, err
	}
	number, err := o.at(a.Index)
	if err != nil {
		return a, err
	}
	// The archive's own cursor may be busy with a long replay.
	summary, err := s.archive.NewCursor(nil).Summary(number)
	if err != nil {
		return a, err
	}
	a.moment = *s.moment(number)
	a.Epoch = s.archive.At(number).Number
	a.Rows = map[string]int{}
	a.Notes = append([]runtime.Note{}, summary.Notes...)
	a.Phase = [...]string{runtime.Running: "running", runtime.History: "history", runtime.Draining: "draining"}[summary.Phase]
	for id, n := range summary.Rows {
		a.Rows[s.graph.Relations[id].Name] = n
	}
	return a, nil
}

func (s *scene) indexAskedFor(o outline, q *query) (index int64, asked *moment, err error) {
	if q.Has("index") {
		return min(q.number("index", 0, 0, math.MaxInt64), max(0, o.whole().periods-1)), nil, nil
	}
	period := q.period(o.latest())
	if q.Has("time") {
		t, err := s.archive.ParseTime(q.Get("time"))
		if q.blame(err) != nil {
			return 0, nil, err
		}
		period = s.graph.Clock.Period(t)
	}
	index, err = o.index(period)
	return index, s.moment(period), err
}

type topicAnswer struct {
	Kind    runtime.NoteKind `json:"kind"`
	Subject string           `json:"subject"`
	Count   int64            `json:"count"`
	Latest  *moment          `json:"latest"`
	Detail  string           `json:"detail"`
	// Counts has the count in each stretch.
	Counts []int64 `json:"counts"`
}

func (s *scene) notes(ctx context.Context, _ *query) ([]topicAnswer, error) {
	o, err := s.timeline.now(ctx)
	totals := o.whole().notes
	topics := slices.SortedFunc(maps.Keys(totals), func(a, b summary.Topic) int {
		return cmp.Or(cmp.Compare(a.Subject, b.Subject), cmp.Compare(a.Kind, b.Kind))
	})
	return each(topics, func(topic summary.Topic) topicAnswer {
		total := totals[topic]
		counts := each(o.stretches, func(s stretch) int64 { return s.notes[topic].count })
		return topicAnswer{topic.Kind, topic.Subject, total.count, s.moment(total.period), total.detail, counts}
	}), err
}
