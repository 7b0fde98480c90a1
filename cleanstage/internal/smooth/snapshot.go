package smooth

// The state is a list of things, the live ones first. It depends on the smoothed column, on
// By and on Sensor, and on nothing else of the diagram. Each type lists its fields once,
// for both writing and reading.

import (
	"math"

	"github.com/surmise-spe/surmise/internal/core/snapshot"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// A codec writes each field that it is shown, or reads it. It has an encoder or a decoder.
type codec struct {
	encoder *snapshot.Encoder
	decoder *snapshot.Decoder
}

func (c codec) floats(fields ...*float64) {
	for _, field := range fields {
		if c.encoder != nil {
			c.encoder.Float(*field)
		} else {
			*field = c.decoder.Float()
		}
	}
}

func integer[T int32 | int64 | uint64](c codec, field *T) {
	if c.encoder != nil {
		c.encoder.Int(int64(*field))
	} else {
		*field = T(c.decoder.Int())
	}
}

func (c codec) bools(fields ...*bool) {
	for _, field := range fields {
		if c.encoder != nil {
			c.encoder.Bool(*field)
		} else {
			*field = c.decoder.Bool()
		}
	}
}

func (c codec) value(t tuple.Type, field *tuple.Value) {
	if c.encoder != nil {
		c.encoder.Value(t, *field)
	} else {
		*field = c.decoder.Value(t)
	}
}

// length writes a list's length, or makes a list of the length that it reads.
func length[T any](c codec, list *[]T) {
	if c.encoder != nil {
		c.encoder.Len(len(*list))
	} else {
		*list = make([]T, c.decoder.Len())
	}
}

// Snapshot implements [prior.Model].
func (s *Smoother) Snapshot(e *snapshot.Encoder) {
	things := append([]*thing{}, s.live...)
	for _, t := range s.things {
		if !t.isLive() && len(t.sensors) > 0 && !t.isStale(t.lastRead, s.period) {
			things = append(things, t)
		}
	}
	e.Int(s.period)
	e.Len(len(things))
	for _, t := range things {
		s.codeThing(codec{encoder: e}, t)
	}
}

// Restore implements [prior.Model].
func (s *Smoother) Restore(d *snapshot.Decoder) {
	s.period = d.Int()
	for range d.Len() {
		t := &thing{config: s.config, name: make([]tuple.Value, len(s.config.By))}
		s.codeThing(codec{decoder: d}, t)
		s.register(t)
		hasRepeats := len(s.things) != s.thingNames.Len() || len(s.sensors) != s.sensorNames.Len()
		if hasRepeats || len(t.hypotheses) > maxHypotheses {
			d.Fail(snapshot.ErrDamaged)
		}
		if d.Err() != nil {
			return
		}
		t.likeliest.Relation = s.env.Cleaned.ID
		t.likeliest.Period = t.period
		if t.isLive() {
			s.live = append(s.live, t)
		}
	}
}

func (s *Smoother) codeThing(c codec, t *thing) {
	schema := s.env.Raw.Schema
	for i, column := range s.config.By {
		c.value(schema[column].Type, &t.name[i])
	}
	integer(c, &t.period)
	integer(c, &t.lastRead)
	integer(c, &t.lastBelieved)
	integer(c, &t.likeliest.Row)
	t.motion.code(c)
	t.noise.code(c)
	c.floats(&t.habit.repeats, &t.habit.changes, &t.disagreement, &t.offsetDoubt)
	c.floats(&t.usual.centre, &t.usual.variance, &t.usual.samples)
	c.bools(&t.isDisputed)

	length(c, &t.values)
	for i := range t.values {
		c.value(schema[s.config.Column].Type, &t.values[i])
	}
	length(c, &t.hypotheses)
	for i := range t.hypotheses {
		t.hypotheses[i].code(c)
	}
	length(c, &t.sensors)
	for i := range t.sensors {
		if t.sensors[i] == nil {
			t.sensors[i] = &sensor{thing: t}
		}
		if s.config.Sensor > 0 {
			c.value(schema[s.config.Sensor].Type, &t.sensors[i].name)
		}
		t.sensors[i].code(c)
	}
}

func (h *hypothesis) code(c codec) {
	c.floats(&h.weight, &h.mean, &h.variance, &h.lastMove, &h.activity, &h.surprise.size)
	c.bools(&h.isUnknown, &h.surprise.wasWild)
	integer(c, &h.age)
	integer(c, &h.faults)
	integer(c, &h.faultRun)
	integer(c, &h.surprise.age)
}

func (m *motion) code(c codec) {
	c.floats((*float64)(&m.interval), &m.gain, &m.echo, &m.spanValue)
	integer(c, &m.spanPeriod)
	m.errors.code(c)
	m.wander.code(c)
	c.floats(&m.jitter.last, &m.jitter.change, &m.jitter.bend, &m.jitter.share)
	integer(c, &m.jitter.run)
	m.jitter.bends.code(c)
	m.jumps.code(c)
}

func (s *sensor) code(c codec) {
	integer(c, &s.bit)
	integer(c, &s.lastRead)
	integer(c, &s.outvoted)
	c.floats((*float64)(&s.interval), &s.noisiness, &s.spikeShare, &s.offset, &s.lastOutvotedBy, &s.fit)
	c.floats(&s.last, &s.resolution, &s.run, &s.runChance, &s.longestRun, &s.habit.repeats, &s.habit.changes)
	c.bools(&s.hasValue, &s.isStuck, &s.isDrifting)
	s.spikes.code(c)
}

func (s *scale) code(c codec) { c.floats(&s.variance, &s.seen, &s.samples, &s.recent, &s.last) }

func (h *histogram) code(c codec) {
	c.short(&h.trials)
	for class := range h.counts {
		c.short(&h.counts[class])
	}
}

// short takes one byte for a zero.
func (c codec) short(field *float32) {
	bits := uint64(math.Float32bits(*field))
	integer(c, &bits)
	*field = math.Float32frombits(uint32(bits))
}
