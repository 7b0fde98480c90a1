package smooth

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/surmise-spe/surmise/internal/core/tuple"
)

func wantMeans(t *testing.T, periods []period, want series, within float64) {
	t.Helper()
	for n, p := range periods {
		if !(math.Abs(p.mean()-want[n]) <= within) {
			t.Fatalf("period %d has %v with %v, want a mean of %g", n, p.values, p.p, want[n])
		}
	}
}

func wantWord(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAPlausibleReadingStaysAsItIs(t *testing.T) {
	d := newDice(1)
	peak := func(n int, value float64) float64 { return value + 30*math.Exp(-math.Abs(float64(n-210))/2) }
	for name, readings := range map[string]series{
		"a noisy wave":  d.read(seriesOf(500, func(n int) float64 { return 5 * math.Sin(float64(n)/15) }), 0.3),
		"a sharp peak":  d.read(constant(500, 10), 0.3).with(190, 230, peak),
		"a constant":    constant(500, 7),
		"coarse steps":  seriesOf(500, func(n int) float64 { return float64(n / 70) }),
		"a tiny walk":   seriesOf(500, func(n int) float64 { return 1e-9 * float64(n%50) * float64(50-n%50) }),
		"a pump's rest": d.read(constant(500, 50), 0.3).with(200, 300, set(0)),
	} {
		t.Run(name, func(t *testing.T) {
			wantMeans(t, newRig(Config{}, 8).run(t, readings), readings, 1e-9*slices.Max(readings))
		})
	}
}

func TestSeveralReadingsOfALoneSensorInOnePeriod(t *testing.T) {
	d := newDice(1)
	r := newRig(Config{}, 0)
	for n, truth := range d.walk(400, 0.2) {
		values := d.read(constant(1+n%7/5, truth), 0.3)
		want := stat.Mean(values, nil)
		if n%50 == 49 {
			values = append(values, 85)
		}
		readings := r.newReadings()
		for _, value := range values {
			readings.AppendRow(0, 0, 0, tuple.FloatValue(value))
		}
		wantMeans(t, []period{periodOf(r.step(t, int64(n), readings, nil))}, series{want}, 1e-9)
	}
}

func TestARateSaysWhatIsPlausible(t *testing.T) {
	for _, hindsight := range []int{0, 8} {
		calm := newDice(1).read(constant(100, 4), 0.05)
		allowed := calm.with(50, 51, raise(20))
		wantMeans(t, newRig(Config{Rate: 25}, hindsight).run(t, allowed), allowed, 1e-9)

		periods := newRig(Config{Rate: 2}, hindsight).run(t, series{4, 85, 85, 4, 4})
		wantMeans(t, periods, constant(5, 4), 1e-9)
		wantWord(t, fmt.Sprint(periods[1].faults, periods[2].faults, periods[3].faults), "map[0:rate] map[0:rate] map[0:]")

		// A reading that is just too far is cut back, and the one after it stays.
		periods = newRig(Config{Rate: 2}, hindsight).run(t, calm.with(50, 51, raise(2.6)))
		wantMeans(t, periods[51:], calm[51:], 1e-9)
		rise := periods[50].mean() - calm[49]
		if rise > 2.3 {
			t.Errorf("the value rose by %g", rise)
		}
	}
}

func TestAWildFirstReadingIsOutnumbered(t *testing.T) {
	readings := newDice(1).read(constant(20, 4), 0.1).with(0, 1, set(85))
	wantMeans(t, newRig(Config{Rate: 2}, 8).run(t, readings), constant(20, 4), 0.4)
	wantMeans(t, newRig(Config{Rate: 2}, 0).run(t, readings)[6:], constant(14, 4), 0.4)
}

func TestARangeRulesReadingsOut(t *testing.T) {
	readings := newDice(1).read(constant(60, 99), 0.3).with(0, 3, set(-9999)).with(40, 43, set(150))
	periods := newRig(Config{Range: &Range{0, 100}}, 0).run(t, readings)
	wantMeans(t, periods[3:], constant(57, 99), 1)
	for n, p := range periods {
		isWild := n < 3 || 40 <= n && n < 43
		if isWild != (p.faults[0] == "range") || n < 3 && len(p.values) > 0 || n >= 3 && slices.Max(p.values) > 100 {
			t.Errorf("period %d has %v, and the fault %q", n, p.values, p.faults[0])
		}
	}
}

func TestLaterReadingsTellASpikeFromAStep(t *testing.T) {
	d := newDice(1)
	truth := constant(400, 10).with(300, 400, raise(200))
	periods := newRig(Config{}, 8).run(t, d.read(truth, 0.1).with(200, 201, raise(200)))
	wantMeans(t, periods, truth, 0.5)
	wantWord(t, periods[200].faults[0], "spike")

	// With no hindsight, the second reading confirms the step.
	wantMeans(t, newRig(Config{}, 0).run(t, d.read(truth, 0.1))[301:], truth[301:], 0.5)
}

func TestSensorsThatAgreeAreFollowedAtOnce(t *testing.T) {
	for _, hindsight := range []int{0, 8} {
		d := newDice(1)
		truth := constant(300, 10).with(100, 101, raise(500)).with(200, 300, raise(500))
		spiky := d.read(truth, 0.2).with(150, 151, raise(6)).with(250, 253, set(85))
		periods := newRig(Config{}, hindsight).run(t, d.read(truth, 0.2), spiky)
		wantMeans(t, periods, truth, 0.7)
		wantWord(t, fmt.Sprint(periods[150].faults, periods[252].faults), "map[0: 1:spike] map[0: 1:spike]")
	}
}

func TestAFaultySensorIsNamedAndSetAside(t *testing.T) {
	const n = 1200
	truth := seriesOf(n, func(n int) float64 { return 4 + math.Max(0, math.Min(6, 30-1.5*math.Abs(float64(n%400-350)))) })
	coarse := func(_ int, value float64) float64 { return math.Round(2*value) / 2 }
	for seed := range uint64(5) {
		d := newDice(seed)
		read := func() series { return d.read(truth, 0.2) }
		drift := func(rate float64) series {
			return read().with(100, n, func(n int, value float64) float64 { return value + rate*float64(n-100) })
		}
		spiky := read().with(0, n, func(n int, value float64) float64 { return value + 9*float64(n%20/19) })
		for name, c := range map[string]struct {
			sound, faulty series
			status        string
		}{
			"healthy":          {read(), read(), "ok"},
			"spiky":            {read(), spiky, "spiky"},
			"stuck":            {read(), read().with(100, n, set(4.07)), "stuck"},
			"dead throughout":  {read(), constant(n, 0), "stuck"},
			"coarse and stuck": {truth.with(0, n, coarse), truth.with(0, n, coarse).with(500, n, set(4)), "stuck"},
			"drifts up":        {read(), drift(0.005), "drifting"},
			"drifts down":      {read(), drift(-0.005), "drifting"},
			"falls out":        {read(), d.read(truth.with(200, n, set(20)), 0.2), "drifting"},
			"falls silent":     {read(), read().with(900, n, set(gap)), "silent"},
		} {
			t.Run(fmt.Sprint(name, seed), func(t *testing.T) {
				periods := newRig(Config{}, 0).run(t, c.sound, c.faulty)
				wantWord(t, fmt.Sprint(periods[n-1].statuses), "map[0:ok 1:"+c.status+"]")
				wantMeans(t, periods[700:], truth[700:], 1)
			})
		}
	}
}

func TestTwoSensorsOfAWanderingValueAreInDispute(t *testing.T) {
	d := newDice(1)
	truth := seriesOf(1000, func(n int) float64 { return 3 * math.Sin(float64(n)/15) })
	drifting := d.read(truth, 0.2).with(200, 1000, func(n int, value float64) float64 { return value + float64(n-200)/200 })

	periods := newRig(Config{}, 0).run(t, d.read(truth, 0.2), drifting)
	wantWord(t, fmt.Sprint(periods[999].statuses), "map[0:disputed 1:disputed]")
	if !periods[999].covers(truth[999]) || !periods[999].covers(drifting[999]) {
		t.Errorf("the alternatives %v do not cover both sensors", periods[999].values)
	}

	periods = newRig(Config{}, 0).run(t, d.read(truth, 0.2), drifting, d.read(truth, 0.2))
	wantWord(t, fmt.Sprint(periods[999].statuses), "map[0:ok 1:drifting 2:ok]")
	wantMeans(t, periods[800:], truth[800:], 0.6)
}

func TestSensorsThatReportInTurnAreCompared(t *testing.T) {
	d := newDice(1)
	turn := func(parity int, drift float64) series {
		return d.read(constant(1500, 4), 0.2).with(0, 1500, func(n int, value float64) float64 {
			if n%2 != parity {
				return gap
			}
			return value + drift*float64(max(0, n-300))
		})
	}
	periods := newRig(Config{}, 0).run(t, turn(0, 0), turn(1, 0.004))
	wantWord(t, fmt.Sprint(periods[1499].statuses), "map[0:ok 1:drifting]")
}

func TestAGapIsFilledWithGrowingDoubtUntilItIsForgotten(t *testing.T) {
	readings := newDice(1).walk(130, 0.5).with(100, 120, set(gap))
	r := newRig(Config{Forget: 10}, 0)
	periods := r.run(t, readings)
	for n := 100; n < 120; n++ {
		isFilled := len(periods[n].values) > 0
		if isFilled != (n < 110) || isFilled && periods[n].width() <= periods[n-1].width() {
			t.Errorf("period %d has %v, after %v", n, periods[n].values, periods[n-1].values)
		}
	}
	wantMeans(t, periods[120:], readings[120:], 1e-9)
	if r.Due(139) != 139 || r.Due(140) == 140 {
		t.Errorf("it is due at %d and %d", r.Due(139), r.Due(140))
	}
}

func TestHindsightBridgesAGap(t *testing.T) {
	ramp := seriesOf(120, func(n int) float64 { return float64(n) })
	wantMeans(t, newRig(Config{}, 10).run(t, ramp.with(100, 106, set(gap))), ramp, 0.3)
}

func TestSparseReadingsAreNotForgottenInBetween(t *testing.T) {
	readings := seriesOf(2000, func(n int) float64 { return []float64{5, gap}[min(n%100, 1)] })
	wantMeans(t, newRig(Config{}, 0).run(t, readings)[100:], constant(1900, 5), 1e-9)
}

func TestTheCentralAlternativesHoldTheTruthNineTimesInTen(t *testing.T) {
	const n = 8000
	d := newDice(1)
	for name, truth := range map[string]series{
		"slow walk": d.walk(n, 0.1),
		"walk":      d.walk(n, 1),
		"fast walk": d.walk(n, 3),
		"wave":      seriesOf(n, func(n int) float64 { return 30 * math.Sin(float64(n)/15) }),
	} {
		read := func() series { return d.read(truth, 1) }
		for how, c := range map[string]struct {
			periods []period
			// rmse is what averaging a period's readings gives.
			rmse float64
		}{
			"alone":        {newRig(Config{}, 0).run(t, read()), 1},
			"stated noise": {newRig(Config{Noise: 1}, 0).run(t, read()), 1},
			"pair":         {newRig(Config{}, 0).run(t, read(), read()), math.Sqrt(0.5)},
			"hindsight":    {newRig(Config{}, 8).run(t, read(), read()), math.Sqrt(0.5)},
		} {
			rmse, coverage := score(c.periods, truth)
			if rmse > 1.03*c.rmse || coverage < 0.85 || coverage > 0.95 {
				t.Errorf("%s, %s: the error is %.3f, and the coverage %.3f", name, how, rmse, coverage)
			}
		}
	}
}

func TestNoiseThatRisesIsLearnedAgain(t *testing.T) {
	for seed := range uint64(5) {
		d := newDice(seed)
		truth := d.walk(1000, 0.05)
		read := func() series { return append(d.read(truth[:500], 0.05), d.read(truth[500:], 2)...) }
		periods := newRig(Config{}, 0).run(t, read(), read())
		rmse, _ := score(periods[600:], truth[600:])
		if rmse > 1.2 || fmt.Sprint(periods[999].statuses) != "map[0:ok 1:ok]" {
			t.Errorf("seed %d: the error is %.3f, and the sensors are %v", seed, rmse, periods[999].statuses)
		}
	}
}

func TestTheQuieterSensorCountsForMore(t *testing.T) {
	d := newDice(1)
	truth := d.walk(3000, 0.1)
	rmse, coverage := score(newRig(Config{}, 0).run(t, d.read(truth, 1), d.read(truth, 0.1))[1000:], truth[1000:])
	if rmse > 0.1 || coverage < 0.85 {
		t.Errorf("the error is %.3f, and the coverage %.3f", rmse, coverage)
	}
}

// The chance of being above a threshold in two periods running is checked against how
// often that was so, where the periods taken alone would say something else.
func TestLinksGiveTheChanceOfTwoPeriodsTogether(t *testing.T) {
	d := newDice(1)
	truth := d.walk(20_000, 0.1)
	periods := newRig(Config{}, 0).run(t, d.read(truth, 1), d.read(truth, 1))
	var linked, independent, happened float64
	for n := 500; n < len(periods); n++ {
		now := periods[n]
		threshold := now.mean() + 1e-6
		for i, value := range now.values {
			if value <= threshold {
				continue
			}
			for previous, chance := range now.linksOf(t, value, periods[n-1]) {
				if previous > threshold {
					linked += now.p[i] * chance
				}
			}
			independent += now.p[i] * periods[n-1].chanceAbove(threshold)
		}
		// The central alternative stands for a stretch of values, and is not counted.
		margin := (now.values[3] - now.values[2]) / 2
		if truth[n] > threshold+margin && truth[n-1] > threshold {
			happened++
		}
	}
	if math.Abs(linked/happened-1) > 0.1 || independent/happened > 0.7 {
		t.Errorf("it happened %.0f times; the links say %.0f, and independence %.0f", happened, linked, independent)
	}
}

func (p period) chanceAbove(threshold float64) (chance float64) {
	for i, value := range p.values {
		if value > threshold {
			chance += p.p[i]
		}
	}
	return chance
}

// linksOf returns the chance of each of the last period's values, given one of this period's.
func (p period) linksOf(t *testing.T, value float64, before period) map[float64]float64 {
	t.Helper()
	chances := map[float64]float64{}
	left := 1.0
	for row, state := range p.links.Cols[2] {
		if state.Float() == value {
			chance := p.links.Cols[4][row].Float()
			chances[p.links.Cols[3][row].Float()] = chance
			left -= chance
		}
	}
	if left > 1e-9 {
		chances[value] = left
	}
	for previous := range chances {
		if left < -1e-9 || !slices.Contains(before.values, previous) {
			t.Fatalf("%g has the links %v, but the last period had %v", value, chances, before.values)
		}
	}
	return chances
}

func TestAnyReadingsGiveProbabilities(t *testing.T) {
	odd := []float64{0, 0, 1, 1, -1, 4.5, 85, 1e-300, 1e-12, 1e15, -1e49, 1e308, gap, gap}
	configs := []Config{{}, {Rate: 2}, {Rate: 1e-50}, {Noise: 1e-50}, {Noise: 1e50, Forget: 2}, {Range: &Range{0, 1}}}
	for seed := range uint64(600) {
		d := newDice(seed)
		config := configs[seed%6]
		sensors := make([]series, 1+d.IntN(5))
		for i := range sensors {
			value := 0.0
			sensors[i] = seriesOf(200, func(int) float64 {
				if d.IntN(1+int(seed%7)) == 0 {
					value = odd[d.IntN(len(odd)*(1+int(seed%2))/2)] * float64(1+d.IntN(2)) / 2
				}
				return value
			})
		}
		periods := newRig(config, d.IntN(4)).run(t, sensors...)
		for n, p := range periods {
			if len(p.values) == 0 {
				continue
			}
			limits := config.limits()
			inRange := p.values[0] >= limits.Low && p.values[len(p.values)-1] <= limits.High
			areValues := slices.IsSorted(p.values) && !slices.Contains(p.links.Cols[2], tuple.Null)
			if !inRange || !areValues || !(math.Abs(p.chanceAbove(math.Inf(-1))-1) < 1e-9) {
				t.Fatalf("seed %d, period %d: %v with %v", seed, n, p.values, p.p)
			}
			if n > 0 && len(periods[n-1].values) > 0 {
				p.linksOf(t, p.values[0], periods[n-1])
			}
		}
	}
}

func TestThingsThatAreGoneTakeNoMemory(t *testing.T) {
	r := newRig(Config{Forget: 1}, 0)
	for period := range int64(3000) {
		readings := r.newReadings()
		for thing := range tuple.Value(10) {
			readings.AppendRow(0, 10*tuple.Value(period)+thing, 0, tuple.FloatValue(1))
		}
		r.step(t, period, readings, nil)
	}
	if len(r.sensors) > 5000 || len(r.live) != 20 {
		t.Errorf("it has %d sensors, and %d live things", len(r.sensors), len(r.live))
	}
}

func TestModestSpikesThatKeepComingAreLearned(t *testing.T) {
	truth := newDice(1).walk(3000, 1)
	read := slices.Clone(truth)
	for n := 50; n < len(read); n += 100 {
		read[n] += 12
	}
	wantMeans(t, newRig(Config{}, 8).run(t, read)[1000:], truth[1000:], 4)
}

func TestTheBandOfAGapHoldsARoughSeries(t *testing.T) {
	d := newDice(1)
	gust := 0.0
	wind := seriesOf(4000, func(int) float64 {
		gust = 0.5*gust + d.NormFloat64()
		return 10 + gust
	})
	read := slices.Clone(wind)
	for n := 200; n < len(read); n += 20 {
		read = read.with(n, n+4, set(gap))
	}
	var filled []period
	var hidden series
	for n, p := range newRig(Config{}, 8).run(t, read) {
		if math.IsNaN(read[n]) {
			filled = append(filled, p)
			hidden = append(hidden, wind[n])
		}
	}
	_, coverage := score(filled, hidden)
	if coverage < 0.85 || coverage > 0.97 {
		t.Errorf("the band holds %.2f of the hidden readings", coverage)
	}
}
