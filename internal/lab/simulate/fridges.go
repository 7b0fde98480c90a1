package simulate

// A period is a minute. Each fridge's compressor swings it gently about its setting. Now and
// then the door is left open, and the air warms towards the room's. Two probes read it
// through noise and a small error of calibration. In four fridges of five, one probe has
// a fault.

import (
	"fmt"
	"math"
	"time"

	"github.com/surmise-spe/surmise/internal/core/tuple"
)

const (
	maxFridges = 100_000

	// In degrees.
	setting, swing, openAir      = 4.0, 0.4, 12.0
	probeNoise, calibrationError = 0.15, 0.05
	// resetValue is what a common digital thermometer reports after losing power.
	resetValue = 85

	// In minutes.
	compressorCycle, warmingTime, coolingTime  = 40, 4, 3
	betweenOpenings, briefOpening, longOpening = 120, 3, 30
	dropout                                    = 5

	longOpenings = 0.3 // of the openings
	resetChance  = 0.015
	spikeChance  = 0.015
	dropChance   = 0.03
	driftRate    = 0.015 // degrees a minute
)

var (
	probeFaults = [...]string{"none", "spikes", "sticks", "drifts", "drops out"}
	firstMinute = time.Date(2026, time.March, 2, 8, 0, 0, 0, time.UTC)
)

type fridge struct {
	name        tuple.Value
	phase       float64
	temperature float64
	// openFor is the minutes left until the door is shut.
	openFor int
	probes  [2]probe
}

type probe struct {
	name  tuple.Value
	fault string
	// since is the minute from which it sticks or drifts.
	since     int
	bias      float64
	last      float64
	silentFor int
}

// Fridges is a [Scene] with the table probes(fridge, probe, fault), and the streams
// temps(t, fridge, probe, c) and truth(t, fridge, c). Where its periods are numbered, it
// stamps them with minutes from a fixed date.
type Fridges struct {
	dice
	minute               int
	fridges              []fridge
	probes, temps, truth Relation
}

// NewFridges returns the given number of fridges.
func NewFridges(seed uint64, count int) (*Fridges, error) {
	if err := checkCount("fridges", count, maxFridges); err != nil {
		return nil, err
	}
	dict := tuple.NewDictionary()
	s := &Fridges{
		dice:   newDice(seed),
		probes: newTable(dict, "probes", "fridge", "probe", "fault"),
		temps:  newStream(dict, Temps, "fridge", "probe", "c"),
		truth:  newStream(dict, Truth, "fridge", "c"),
	}
	s.temps.Schema[3].Type = tuple.Float
	s.truth.Schema[2].Type = tuple.Float
	for i := range count {
		f := fridge{name: dict.Intern(fmt.Sprint("F", i+1)), phase: s.between(0, 2*math.Pi), temperature: setting}
		faulty := s.IntN(len(f.probes))
		for k, name := range []string{"A", "B"} {
			p := probe{name: dict.Intern(name), fault: "none", bias: calibrationError * s.NormFloat64()}
			if k == faulty {
				p.fault = probeFaults[i%len(probeFaults)]
				p.since = 40 + s.IntN(60)
			}
			f.probes[k] = p
			s.probes.AppendRow(f.name, p.name, dict.Intern(p.fault))
		}
		s.fridges = append(s.fridges, f)
	}
	return s, nil
}

// Tables implements [Scene].
func (s *Fridges) Tables() []Relation { return []Relation{s.probes} }

// Next implements [Scene].
func (s *Fridges) Next(at Moment) []Relation {
	if at.Type == tuple.Tick {
		at = instant(firstMinute.Add(time.Duration(s.minute) * time.Minute))
	}
	s.temps.restart(at)
	s.truth.restart(at)
	for i := range s.fridges {
		f := &s.fridges[i]
		s.warm(f)
		s.truth.AppendRow(at.Value, f.name, tuple.FloatValue(math.Round(f.temperature*1000)/1000))
		for k := range f.probes {
			p := &f.probes[k]
			if reading, ok := s.read(p, f.temperature); ok {
				s.temps.AppendRow(at.Value, f.name, p.name, tuple.FloatValue(math.Round(reading*100)/100))
			}
		}
	}
	s.minute++
	return []Relation{s.temps, s.truth}
}

func (s *Fridges) warm(f *fridge) {
	if f.openFor == 0 && s.chance(1.0/betweenOpenings) {
		f.openFor = s.spell(briefOpening)
		if s.chance(longOpenings) {
			f.openFor = longOpening/2 + s.spell(longOpening/2)
		}
	}
	if f.openFor > 0 {
		f.openFor--
		f.temperature += (openAir - f.temperature) / warmingTime
		return
	}
	goal := setting + swing*math.Sin(f.phase+2*math.Pi*float64(s.minute)/compressorCycle)
	f.temperature += (goal - f.temperature) / coolingTime
}

// read returns a probe's reading, unless it gives none.
func (s *Fridges) read(p *probe, temperature float64) (float64, bool) {
	reading := temperature + p.bias + probeNoise*s.NormFloat64()
	age := s.minute - p.since
	switch {
	case p.fault == "spikes" && s.chance(resetChance):
		return resetValue, true
	case p.fault == "spikes" && s.chance(spikeChance):
		return reading + math.Copysign(s.between(3, 10), s.NormFloat64()), true
	case p.fault == "sticks" && age > 0:
		return p.last, true
	case p.fault == "drifts" && age > 0:
		return reading + driftRate*float64(age), true
	case p.fault == "drops out" && p.silentFor > 0:
		p.silentFor--
		return 0, false
	case p.fault == "drops out" && s.chance(dropChance):
		p.silentFor = s.spell(dropout)
	}
	p.last = reading
	return reading, true
}
