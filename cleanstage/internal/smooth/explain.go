package smooth

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// An account is what lineage is told of one thing's period. It waits for the rows that
// the thing's tuples end in.
type account struct {
	// first and count are its rows in the result, and firstHealth its first in Sensors.
	first, count, firstHealth int32
	summary                   string
	// verdicts has one for each of its rows in Sensors.
	verdicts []verdict
	later    []runtime.Ref
	earlier  runtime.Ref
}

// A verdict is what was made of one reading, or of a sensor that had none.
type verdict struct {
	// row is none if there was no reading.
	row        int32
	isBelieved bool
	text       string
}

func (s *Smoother) accountOf(t *thing) account {
	a := account{
		first:       int32(s.result.Batch.Len),
		count:       int32(len(s.alternatives)),
		firstHealth: int32(s.result.Health.Len),
		summary:     s.summarise(t),
		earlier:     t.likeliest,
	}
	for i := range s.evidence.observations {
		o := &s.evidence.observations[i]
		a.verdicts = append(a.verdicts, verdict{row: o.row, isBelieved: o.fault == sound, text: s.describe(o)})
	}
	for _, sensor := range t.sensors {
		if sensor.lastRead < t.period {
			text := s.sensorName(sensor) + " has had no reading since " + s.env.Clock.Text(sensor.lastRead)
			a.verdicts = append(a.verdicts, verdict{row: none, text: text})
		}
	}
	for _, r := range t.coming[:s.lookahead.used] {
		a.later = append(a.later, runtime.Ref{Relation: s.env.Raw.ID, Period: r.period, Row: r.row})
	}
	return a
}

// summarise says where the alternatives lie, and what they rest on.
func (s *Smoother) summarise(t *thing) string {
	var mean, variance float64
	for _, a := range s.alternatives {
		mean += a.p * a.value
	}
	for _, a := range s.alternatives {
		variance += a.p * square(a.value-mean)
	}
	deviation := math.Sqrt(variance)
	text := "smoothing puts " + s.env.Raw.Schema[s.config.Column].Name
	if len(t.name) > 0 {
		text += " of " + s.thingName(t)
	}
	text += " at " + number(rounded(mean, deviation/10))
	if deviation > 0 {
		text += " ± " + number(rounded(deviation, deviation/10))
	}
	best := &t.hypotheses[0]
	isBelieved := func(o observation) bool { return o.fault == sound }
	switch {
	case slices.ContainsFunc(s.evidence.observations, isBelieved):
	case best.age > 0 && best.age < t.forget() && !best.isUnknown:
		text += ", with no reading believed since " + s.env.Clock.Text(t.period-best.age)
	default:
		text += ", with no reading believed in this period"
	}
	if t.isDisputed {
		text += "; its sensors disagree, and nothing says which is right"
	}
	return text
}

// describe says what was made of a reading.
func (s *Smoother) describe(o *observation) string {
	read := s.sensorName(o.sensor) + " read " + number(o.value)
	switch o.fault {
	case sound:
		return read + s.describeBelief(o)
	case outOfRange:
		limits := s.config.limits()
		return fmt.Sprintf("disbelieved: %s, outside the range %s to %s", read, number(limits.Low), number(limits.High))
	case stuck:
		return fmt.Sprintf("disbelieved: %s, %.0f times running, so it is stuck", read, o.sensor.run+1)
	case drifting:
		return fmt.Sprintf("disbelieved: %s, but it has drifted %.3g from its fellows", read, o.sensor.offset)
	case tooFast:
		return fmt.Sprintf("disbelieved: %s, which would take a change of over %.4g in a period", read, s.config.Rate)
	}
	return fmt.Sprintf("disbelieved: %s, which is a spike with probability %.3g: the readings around it do not bear it out",
		read, 1-o.belief)
}

func (s *Smoother) describeBelief(o *observation) string {
	text := ""
	if square(o.sensor.offset) > o.noise {
		text += fmt.Sprintf(", less an offset of %.3g", o.sensor.offset)
	}
	if o.belief < 1-leastShown {
		text += fmt.Sprintf(", which is right with probability %.3g", o.belief)
	}
	return text
}

func (s *Smoother) thingName(t *thing) string {
	parts := make([]string, len(t.name))
	for i, column := range s.config.By {
		parts[i] = s.text(column, t.name[i])
	}
	return strings.Join(parts, "/")
}

func (s *Smoother) sensorName(sensor *sensor) string {
	if s.config.Sensor == 0 {
		return "the sensor"
	}
	return s.env.Raw.Schema[s.config.Sensor].Name + " " + s.text(s.config.Sensor, sensor.name)
}

func (s *Smoother) text(column int, v tuple.Value) string {
	if v == tuple.Null {
		return "null"
	}
	return string(tuple.AppendText(nil, s.env.Raw.Schema[column].Type, v, s.env.Dict, s.env.Clock.Zone))
}

func number(x float64) string { return strconv.FormatFloat(x, 'g', 10, 64) }

// explain adds the period's links to the trace. Rows is as given to Settle.
func (s *Smoother) explain(step *runtime.Step, rows []int32) {
	link := func(outputs []runtime.Ref, role runtime.Role, inputs []runtime.Ref, detail string) {
		if len(outputs) > 0 {
			step.Trace.Add(runtime.Link{Outputs: outputs, Inputs: inputs, Role: role, Rule: "smooth", Detail: detail})
		}
	}
	for _, a := range s.accounts {
		var tuples []runtime.Ref
		for row := a.first; row < a.first+a.count; row++ {
			if finalRow(row, rows) != none {
				tuples = append(tuples, runtime.Ref{Relation: s.env.Cleaned.ID, Period: step.Period, Row: finalRow(row, rows)})
			}
		}
		link(tuples, runtime.Input, nil, a.summary)
		for i, v := range a.verdicts {
			health := runtime.Refs(s.env.Sensors.ID, step.Period, a.firstHealth+int32(i))
			if v.row == none {
				link(health, runtime.Input, nil, v.text)
				continue
			}
			reading := runtime.Refs(s.env.Raw.ID, step.Period, v.row)
			link(health, runtime.Input, reading, v.text)
			if v.isBelieved {
				link(tuples, runtime.Input, reading, v.text)
			} else {
				link(tuples, runtime.Rival, reading, v.text)
			}
		}
		if len(a.later) > 0 {
			link(tuples, runtime.Support, a.later, "these later readings were weighed too")
		}
		if a.earlier.Row != none {
			link(tuples, runtime.Earlier, []runtime.Ref{a.earlier}, "this was the likeliest value a period earlier")
		}
	}
}
