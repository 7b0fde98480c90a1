package smooth

import (
	"fmt"
	"testing"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// BenchmarkSmooth follows 1,000 things, of whose readings one in a hundred is a spike.
func BenchmarkSmooth(b *testing.B) {
	for _, c := range []struct {
		sensors, hindsight int
		links              bool
	}{{1, 0, false}, {2, 0, false}, {2, 0, true}, {1, 10, false}, {2, 10, false}, {2, 100, false}} {
		b.Run(fmt.Sprintf("sensors=%d/hindsight=%d/links=%v", c.sensors, c.hindsight, c.links), func(b *testing.B) {
			const things, cycle = 1000, 400
			r := newRig(Config{}, c.hindsight)
			if !c.links {
				r.env.Cleaned.Chain = nil
			}
			batches := r.cycle(things, c.sensors, cycle)
			var previews []runtime.Preview
			next := int64(0)
			step := func() {
				for len(previews) <= c.hindsight {
					previews = append(previews, runtime.Preview{Period: next, Batches: batches[next%cycle:][:1]})
					next++
				}
				r.step(b, previews[0].Period, previews[0].Batches[0], previews[1:])
				previews = previews[1:]
			}
			for range cycle / 2 {
				step()
			}
			b.ReportAllocs()
			for b.Loop() {
				step()
			}
			b.ReportMetric(float64(b.N*things*c.sensors)/b.Elapsed().Seconds(), "readings/s")
		})
	}
}

// cycle returns some periods of readings that can be repeated.
func (r *rig) cycle(things, sensors, periods int) (batches []*tuple.Batch) {
	d := newDice(1)
	for period := range periods {
		batch := r.newReadings()
		for thing := range things {
			phase := (period + thing) % periods
			truth := 0.02 * float64(min(phase, periods-phase))
			for sensor, value := range d.read(constant(sensors, truth), 0.2) {
				if d.IntN(100) == 0 {
					value += 20 * d.NormFloat64()
				}
				batch.AppendRow(0, tuple.Value(thing), tuple.Value(sensor), tuple.FloatValue(value))
			}
		}
		batches = append(batches, batch)
	}
	return batches
}
