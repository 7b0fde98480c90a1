package web

// The routes of smoothed streams: the health of their sensors, and one thing's readings beside its estimate.

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/surmise-spe/surmise/cleanstage"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/provenance/internal/replay"
	"github.com/surmise-spe/surmise/runtime"
)

const (
	defaultSpan = 300
	longestSpan = 3000
	// mostReadings bounds those that are believed, and likewise the others.
	mostReadings = 10_000
	// tail is the probability that lies below the band, and likewise above it.
	tail = 0.05
)

// A gauge says where to find things in a smoothed stream and in its Sensors.
type gauge struct {
	stream, sensors runtime.Relation
	// value and thing are columns of the stream, and the rest of Sensors.
	value               int
	thing               []int
	sensorThing, sensor []int
	cleanstage.SensorColumns
}

func gauges(g *runtime.Graph) map[runtime.ID]gauge {
	all := map[runtime.ID]gauge{}
	plan := cleanPlan(g)
	if plan == nil {
		return all
	}
	for _, smoothed := range plan.Smoothed() {
		one := gauge{stream: g.Relations[smoothed.Cleaned.ID], value: smoothed.Smooth.Column}
		one.sensors = g.Relations[smoothed.Smooth.Sensors.ID]
		one.SensorColumns = cleanstage.SensorColumnsOf(one.sensors.Schema)
		end := one.Reading
		if smoothed.Smooth.Sensor > 0 {
			end--
		}
		one.sensorThing = between(1, end)
		one.sensor = between(end, one.Reading)
		one.thing = each(columnNames(one.sensors, one.sensorThing), one.stream.Schema.Index)
		all[one.stream.ID] = one
	}
	return all
}

func (s *scene) gauge(q *query) gauge {
	r := s.relation(q)
	g, found := s.gauges[r.ID]
	if !found {
		_ = q.blame(fmt.Errorf("%s is not a smoothed stream", r.Name))
	}
	return g
}

type sensorsAnswer struct {
	moment
	warned
	Counts  map[string]int `json:"counts"`
	Things  []string       `json:"things"`
	Sensors []sensorAnswer `json:"sensors"`
}

type sensorAnswer struct {
	Thing  string  `json:"thing"`
	Name   string  `json:"name"`
	Status string  `json:"status"`
	Offset float64 `json:"offset"`
	Noise  float64 `json:"noise"`
}

// sensors lists those of one period, the unsound first.
func (s *scene) sensors(ctx context.Context, q *query) (a sensorsAnswer, err error) {
	o, err := s.timeline.now(ctx)
	g := s.gauge(q)
	period := q.period(o.latest())
	paging := q.paging()
	if err = cmp.Or(err, q.fault); err != nil {
		return a, err
	}
	b, err := s.slice(ctx, q, g.sensors, period)
	if err != nil {
		return a, err
	}
	a = sensorsAnswer{moment: *s.moment(period), warned: warningsOf(q.found), Counts: map[string]int{}}
	var sound, unsound []sensorAnswer
	listed := map[[2]string]bool{}
	for row := range b.Len {
		one := sensorAnswer{
			Thing: label(b.Batch, row, g.sensorThing), Name: label(b.Batch, row, g.sensor), Status: label(b.Batch, row, []int{g.Status}),
			Offset: b.Cols[g.Status+1][row].Float(), Noise: b.Cols[g.Status+2][row].Float(),
		}
		key := [...]string{one.Thing, one.Name}
		if listed[key] {
			continue // it has a row for each reading
		}
		listed[key] = true
		a.Counts[one.Status]++
		a.Things = append(a.Things, one.Thing)
		if one.Status == "ok" {
			sound = append(sound, one)
		} else {
			unsound = append(unsound, one)
		}
	}
	byName := func(x, y sensorAnswer) int {
		return cmp.Or(compareNames(x.Thing, y.Thing), compareNames(x.Name, y.Name))
	}
	slices.SortFunc(unsound, byName)
	slices.SortFunc(sound, byName)
	slices.SortFunc(a.Things, compareNames)
	a.Things = append([]string{}, first(slices.Compact(a.Things), mostGroups)...)
	a.Sensors = append([]sensorAnswer{}, pageOf(append(unsound, sound...), paging)...)
	return a, nil
}

type measurementsAnswer struct {
	warned
	Band     []estimate      `json:"band"`
	Readings []readingAnswer `json:"readings"`
}

// An estimate is the mean of a period's alternatives, and the band in which they lie but for the tails.
type estimate struct {
	moment
	Mean float64 `json:"mean"`
	Min  float64 `json:"min"`
	Max  float64 `json:"max"`
	// ID is that of the likeliest.
	ID string `json:"id"`
}

type readingAnswer struct {
	moment
	Sensor string  `json:"sensor"`
	Value  float64 `json:"value"`
	// Fault is empty if it was believed.
	Fault string `json:"fault"`
}

func (s *scene) measurements(ctx context.Context, q *query) (a measurementsAnswer, err error) {
	o, err := s.timeline.now(ctx)
	g := s.gauge(q)
	period := q.period(o.latest())
	span := q.number("span", defaultSpan, 1, longestSpan)
	if err = cmp.Or(err, q.fault); err != nil {
		return a, err
	}
	from, to, err := o.around(period, span)
	if err != nil {
		return a, err
	}
	a.Band = []estimate{}
	var believed, disbelieved []readingAnswer
	err = s.replayBoth(ctx, q, g, from, to+1, func(stream, sensors slice) {
		if rows := rowsLabelled(stream.Batch, g.thing, q.Get("thing")); len(rows) > 0 {
			a.Band = append(a.Band, s.estimate(stream, rows, g.value))
		}
		for _, row := range rowsLabelled(sensors.Batch, g.sensorThing, q.Get("thing")) {
			value := sensors.Cols[g.Reading][row]
			one := readingAnswer{*s.moment(sensors.period), label(sensors.Batch, row, g.sensor), value.Float(), label(sensors.Batch, row, []int{g.Fault})}
			if one.Fault != "" {
				disbelieved = append(disbelieved, one)
			} else if value != tuple.Null {
				believed = append(believed, one)
			}
		}
	})
	if max(len(believed), len(disbelieved)) > mostReadings {
		q.found.Warn("there are too many readings to draw them all; choose fewer periods")
	}
	a.Readings = append(append([]readingAnswer{}, first(believed, mostReadings)...), first(disbelieved, mostReadings)...)
	a.warned = warningsOf(q.found)
	return a, err
}

// replayBoth gives visit a smoothed stream and its Sensors in each period of [from, to), from one replay.
func (s *scene) replayBoth(ctx context.Context, q *query, g gauge, from, to int64, visit func(stream, sensors slice)) error {
	q.found.Undigested = q.found.Undigested || s.archive.IsUndigested(g.sensors.ID, from, to)
	cursor := s.archive.NewCursor(q.found.Report)
	for summary, err := range s.archive.Summaries(from, to) {
		if err != nil {
			return err
		}
		p, err := cursor.Replay(ctx, summary.Number)
		if err != nil {
			return err
		}
		of := func(r runtime.Relation) slice {
			return slice{replay.Conform(p.Batches[r.ID], r.Schema, s.graph.Clock), r.ID, p.Number}
		}
		if summary.Rows[g.sensors.ID] > 0 {
			visit(of(g.stream), of(g.sensors))
		}
	}
	return cursor.Finish(ctx)
}

// estimate sums up the alternatives in some rows.
func (s *scene) estimate(b slice, rows []int, column int) estimate {
	value := func(row int) float64 { return b.Cols[column][row].Number(b.Schema[column].Type) }
	slices.SortFunc(rows, func(x, y int) int { return cmp.Compare(value(x), value(y)) })
	likeliest := slices.MaxFunc(rows, func(x, y int) int { return cmp.Compare(b.Events.P(x), b.Events.P(y)) })
	e := estimate{moment: *s.moment(b.period), ID: s.graph.TupleID(b.ref(int32(likeliest)))}
	var total, below float64
	for _, row := range rows {
		total += b.Events.P(row)
	}
	for _, row := range rows {
		if below < tail {
			e.Min = value(row)
		}
		if below < 1-tail {
			e.Max = value(row)
		}
		share := b.Events.P(row) / cmp.Or(total, 1)
		e.Mean += share * value(row)
		below += share
	}
	return e
}
