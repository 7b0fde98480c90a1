package smooth

import (
	"math"

	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// A status is the worst that is known of a sensor.
type status uint8

const (
	isOK status = iota
	isSpiky
	isDisputed
	isDrifting
	isStuck
	isSilent
)

var (
	statusNames = [...]string{"ok", "spiky", "disputed", "drifting", "stuck", "silent"}
	faultNames  = [...]string{"", "range", "stuck", "drift", "rate", "spike"}
)

// words has those names as values. That of a sound reading's fault is null.
type words struct {
	statuses [len(statusNames)]tuple.Value
	faults   [len(faultNames)]tuple.Value
}

func newWords(dict *tuple.Dictionary) words {
	var w words
	for i, name := range statusNames {
		w.statuses[i] = dict.Intern(name)
	}
	for i, name := range faultNames {
		w.faults[i] = dict.Intern(name)
	}
	w.faults[sound] = tuple.Null
	return w
}

// The places of some of the columns of Sensors(stream), counted back from the end.
const (
	ReadingColumn = 6
	FaultColumn   = 4
	StatusColumn  = 3
)

// healthColumns come last in Sensors(stream).
var healthColumns = tuple.Schema{
	{Name: "reading", Type: tuple.Float},
	{Name: "belief", Type: tuple.Float},
	{Name: "fault", Type: tuple.String},
	{Name: "status", Type: tuple.String},
	{Name: "offset", Type: tuple.Float},
	{Name: "noise", Type: tuple.Float},
}

// HealthSchema returns the schema of Sensors(stream): the time, the columns that name a
// sensor, and then its own. One of those whose name is taken gets an underscore after it.
func HealthSchema(stream tuple.Schema, config Config) tuple.Schema {
	schema := tuple.Schema{stream[0]}
	for _, column := range config.sensorKey() {
		schema = append(schema, stream[column])
	}
	for _, column := range healthColumns {
		for schema.Index(column.Name) >= 0 {
			column.Name += "_"
		}
		schema = append(schema, column)
	}
	return schema
}

// judgeReadings finds how far each usable reading is believed, and the fault of those that are not.
func (t *thing) judgeReadings(e *evidence, estimates []estimate) {
	for _, o := range e.usable {
		var cut float64
		isOutOfReach := false
		for i := range estimates {
			h := &t.hypotheses[i]
			switch {
			case h.group != o.group || o.group == none:
				isOutOfReach = isOutOfReach || estimates[i].weight > 0.5 && t.isOutOfReach(h, o)
			case square(estimates[i].cut) > outlying*o.noise:
				cut += estimates[i].weight
			default:
				o.belief += estimates[i].weight
			}
		}
		switch {
		case o.belief >= 0.5:
		case isOutOfReach || cut >= 0.5:
			o.fault = tooFast
		default:
			o.fault = spike
		}
	}
}

// isOutOfReach reports whether a reading breaks the stated rate, by a hypothesis that disbelieves it.
func (t *thing) isOutOfReach(h *hypothesis, o *observation) bool {
	before := *h
	if h.group != none {
		before.mean -= h.lastMove
		before.age = h.step.periods
	}
	return !h.isUnknown && math.Abs(o.corrected-before.mean) > t.reach(&before, o.noise)
}

func (s *sensor) status() status {
	switch {
	case s.isSilent(s.thing.period):
		return isSilent
	case s.isStuck:
		return isStuck
	case s.isDrifting:
		return isDrifting
	case s.thing.isDisputed:
		return isDisputed
	case s.spikeShare > spikyShare:
		return isSpiky
	}
	return isOK
}

// addHealth adds a row for each of a thing's readings, and for each sensor that has none.
func (s *Smoother) addHealth(t *thing) {
	for i := range s.evidence.observations {
		o := &s.evidence.observations[i]
		belief := math.Round(o.belief*1000) / 1000
		s.addHealthRow(o.sensor, tuple.FloatValue(o.value), tuple.FloatValue(belief), o.fault)
	}
	for _, sensor := range t.sensors {
		if sensor.lastRead < t.period {
			s.addHealthRow(sensor, tuple.Null, tuple.Null, sound)
		}
	}
}

func (s *Smoother) addHealthRow(sensor *sensor, reading, belief tuple.Value, fault fault) {
	health := s.result.Health
	column := 0
	add := func(value tuple.Value) {
		column++
		health.Cols[column] = append(health.Cols[column], value)
	}
	for _, value := range sensor.thing.name {
		add(value)
	}
	if s.config.Sensor > 0 {
		add(sensor.name)
	}
	add(reading)
	add(belief)
	add(s.words.faults[fault])
	add(s.words.statuses[sensor.status()])

	noise := math.Sqrt(sensor.noiseVariance())
	if sensor.thing.isLone() {
		noise = math.Sqrt(max(sensor.thing.motion.jitter.noise(), sensor.roundingNoise()))
	}
	unit := decimalUnit(max(noise, math.Abs(sensor.offset)/100, math.Abs(sensor.last)*1e-6) / 50)
	add(tuple.FloatValue(unit.round(sensor.offset)))
	add(tuple.FloatValue(unit.round(noise)))
	health.Len++
}
