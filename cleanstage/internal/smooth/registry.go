package smooth

import (
	"math"
	"slices"
	"sort"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// A registry finds things and sensors by their names, and deals the readings out to them.
type registry struct {
	config    *Config
	sensorKey []int
	// period is the last that was admitted.
	period int64

	thingNames, sensorNames *tuple.Keys
	things                  []*thing
	sensors                 []*sensor
	// live lists the things that have tuples, in the order in which they came to.
	live []*thing
	// sweepAt is the number of sensors at which those that are stale are cleared out.
	sweepAt int

	// previewed is the last period whose readings are among the things' coming ones, and
	// edition is that of the previews.
	previewed int64
	edition   int

	numbers []int32
}

func newRegistry(config *Config) registry {
	r := registry{config: config, sensorKey: config.sensorKey(), previewed: math.MinInt64}
	r.thingNames = tuple.NewKeys(len(config.By))
	r.sensorNames = tuple.NewKeys(len(r.sensorKey))
	return r
}

// admit begins a period. It leaves each live thing with its readings, and those to come.
func (r *registry) admit(step *runtime.Step, batch *tuple.Batch, input int) {
	const fewSensors = 1024
	r.period = step.Period
	r.forgetSilent()
	if len(r.sensors) >= r.sweepAt {
		r.sweep()
	}
	r.deal(batch)
	r.preview(step, input)
	if r.sweepAt == 0 {
		r.sweepAt = max(fewSensors, 2*len(r.sensors))
	}
}

// forgetSilent ends the things whose gap has grown too long.
func (r *registry) forgetSilent() {
	r.live = slices.DeleteFunc(r.live, func(t *thing) bool {
		if !t.isDue(r.period) {
			t.hypotheses = t.hypotheses[:0]
		}
		return !t.isLive()
	})
}

// deal gives the period's readings to their things, and makes those live.
func (r *registry) deal(batch *tuple.Batch) {
	r.eachReading(r.period, batch, func(read reading) {
		t := read.sensor.thing
		wasLive := t.isLive()
		t.hear(read)
		if !wasLive {
			t.start(read.value)
			t.period = r.period - 1
			t.values = t.values[:0]
			t.likeliest.Row = none
			r.live = append(r.live, t)
		}
	})
}

// preview gives the things the later readings that are new to them.
func (r *registry) preview(step *runtime.Step, input int) {
	if step.Edition != r.edition {
		r.edition = step.Edition
		r.previewed = math.MinInt64
		for _, t := range r.things {
			t.coming = nil
		}
	}
	known := sort.Search(len(step.Ahead), func(i int) bool { return step.Ahead[i].Period > r.previewed })
	for _, preview := range step.Ahead[known:] {
		r.previewed = preview.Period
		r.eachReading(preview.Period, preview.Batches[input], func(read reading) {
			t := read.sensor.thing
			t.coming = append(t.coming, read)
		})
	}
}

// eachReading visits the tuples of a batch that have a value and may be true.
func (r *registry) eachReading(period int64, batch *tuple.Batch, visit func(reading)) {
	if batch.Len == 0 {
		return
	}
	r.numbers = r.sensorNames.Add(r.numbers, batch.Select(r.sensorKey), batch.Len)
	r.addSensors()
	column := batch.Cols[r.config.Column]
	columnType := batch.Schema[r.config.Column].Type
	for row, number := range r.numbers {
		prior := batch.Events.P(row)
		if column[row] != tuple.Null && prior > 0 {
			value := column[row].Number(columnType)
			visit(reading{sensor: r.sensors[number], period: period, row: int32(row), value: value, prior: prior})
		}
	}
}

// addSensors makes a sensor, and if need be a thing, for each name that is new.
func (r *registry) addSensors() {
	first := len(r.sensors)
	added := r.sensorNames.Len() - first
	if added == 0 {
		return
	}
	var names [][]tuple.Value
	for _, column := range r.sensorNames.Columns() {
		names = append(names, column[first:])
	}
	by := names[:len(r.config.By)]
	for i, number := range r.thingNames.Add(nil, by, added) {
		if int(number) == len(r.things) {
			t := &thing{config: r.config, motion: newMotion()}
			for _, column := range by {
				t.name = append(t.name, column[i])
			}
			r.things = append(r.things, t)
		}
		s := new(newSensor(r.things[number], 0))
		if r.config.Sensor > 0 {
			s.name = names[len(by)][i]
		}
		r.sensors = append(r.sensors, s)
	}
}

// register adds a thing that has its sensors already.
func (r *registry) register(t *thing) {
	name := make([][]tuple.Value, len(t.name))
	for i := range t.name {
		name[i] = t.name[i : i+1]
	}
	r.numbers = r.thingNames.Add(r.numbers, name, 1)
	r.things = append(r.things, t)
	for _, s := range t.sensors {
		key := slices.Concat(name, [][]tuple.Value{{s.name}})
		r.numbers = r.sensorNames.Add(r.numbers, key[:len(r.sensorKey)], 1)
		r.sensors = append(r.sensors, s)
	}
}

// sweep clears out what is stale, and the previews with it.
func (r *registry) sweep() {
	things := r.things
	r.things = nil
	r.sensors = nil
	r.thingNames.Reset()
	r.sensorNames.Reset()
	r.previewed = math.MinInt64
	for _, t := range things {
		t.coming = t.coming[:0]
		if !t.isLive() {
			t.dropStaleSensors(r.period)
		}
		if len(t.sensors) > 0 {
			r.register(t)
		}
	}
	r.sweepAt = 0
}
