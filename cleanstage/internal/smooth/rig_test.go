package smooth

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/surmise-spe/surmise/cleanstage/internal/prior"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// The columns of the rig's stream.
const (
	thingColumn = 1 + iota
	sensorColumn
	valueColumn
)

var gap = math.NaN()

// A series has a reading for each period, or gap.
type series []float64

// A rig steps a smoother of the stream (t, thing, sensor, x).
type rig struct {
	*Smoother
	hindsight int
}

func newRig(config Config, hindsight int) *rig {
	config.Column = valueColumn
	config.By = []int{thingColumn}
	config.Sensor = sensorColumn
	schema := tuple.Schema{
		{Name: "t", Type: tuple.Tick}, {Name: "thing", Type: tuple.Int},
		{Name: "sensor", Type: tuple.Int}, {Name: "x", Type: tuple.Float},
	}
	env := Env{
		Clock:   runtime.Clock{Type: tuple.Tick, Length: tuple.TicksPerUnit},
		Dict:    tuple.NewDictionary(),
		Raw:     runtime.Relation{ID: 0, Schema: schema},
		Cleaned: runtime.Relation{ID: 1, Schema: schema, Chain: &runtime.Chain{By: config.By, State: valueColumn}},
		Sensors: runtime.Relation{ID: 2, Schema: HealthSchema(schema, config)},
	}
	return &rig{Smoother: New(config, env), hindsight: hindsight}
}

func (r *rig) newReadings() *tuple.Batch { return tuple.NewBatch(r.env.Raw.Schema, r.env.Dict) }

func (r *rig) step(t testing.TB, period int64, readings *tuple.Batch, ahead []runtime.Preview) prior.Result {
	step := &runtime.Step{Period: period, Start: r.env.Clock.Start(period), Ahead: ahead}
	result, err := r.Step(step, prior.Inputs{Relations: []runtime.ID{0}, Batches: []*tuple.Batch{readings}})
	if err != nil {
		t.Fatal(err)
	}
	r.Settle(step, result.Priors, nil)
	return result
}

// A period is what the smoother said of one thing in one.
type period struct {
	values, p []float64
	// faults and statuses are by sensor.
	faults, statuses map[int]string
	links            *tuple.Batch
}

// run gives one thing the readings of some sensors.
func (r *rig) run(t testing.TB, sensors ...series) []period {
	previews := make([]runtime.Preview, len(sensors[0]))
	for n := range previews {
		readings := r.newReadings()
		for sensor, s := range sensors {
			if !math.IsNaN(s[n]) {
				readings.AppendRow(0, 0, tuple.Value(sensor), tuple.FloatValue(s[n]))
			}
		}
		previews[n] = runtime.Preview{Period: int64(n), Batches: []*tuple.Batch{readings}}
	}
	var periods []period
	for n, now := range previews {
		ahead := previews[n+1 : min(n+1+r.hindsight, len(previews))]
		periods = append(periods, periodOf(r.step(t, now.Period, now.Batches[0], ahead)))
	}
	return periods
}

func periodOf(result prior.Result) period {
	p := period{p: result.Priors, faults: map[int]string{}, statuses: map[int]string{}, links: result.Links}
	for _, value := range result.Batch.Cols[valueColumn] {
		p.values = append(p.values, value.Float())
	}
	health := result.Health
	for row, sensor := range health.Cols[sensorColumn] {
		p.faults[int(sensor)] = health.Text(row, len(health.Schema)-FaultColumn, nil)
		p.statuses[int(sensor)] = health.Text(row, len(health.Schema)-StatusColumn, nil)
	}
	return p
}

// mean is NaN if there is no alternative.
func (p period) mean() float64 {
	var sum, weight float64
	for i, value := range p.values {
		sum += p.p[i] * value
		weight += p.p[i]
	}
	return sum / weight
}

func (p period) quantile(q float64) float64 {
	for i, value := range p.values {
		q -= p.p[i]
		if q <= 0 {
			return value
		}
	}
	return math.NaN()
}

func (p period) width() float64 { return p.quantile(0.95) - p.quantile(0.05) }

func (p period) covers(truth float64) bool {
	return p.quantile(0.05) <= truth && truth <= p.quantile(0.95)
}

// score returns the root mean square error, and how often the central 90% held the truth.
func score(periods []period, truth series) (rmse, coverage float64) {
	for n, p := range periods {
		rmse += square(p.mean() - truth[n])
		if p.covers(truth[n]) {
			coverage++
		}
	}
	return math.Sqrt(rmse / float64(len(truth))), coverage / float64(len(truth))
}

// dice makes series.
type dice struct{ *rand.Rand }

func newDice(seed uint64) dice { return dice{rand.New(rand.NewPCG(seed, 0))} }

func seriesOf(n int, value func(period int) float64) series {
	s := make(series, n)
	for period := range s {
		s[period] = value(period)
	}
	return s
}

func constant(n int, value float64) series { return slices.Repeat(series{value}, n) }

func (d dice) walk(n int, step float64) series {
	value := 20.0
	return seriesOf(n, func(int) float64 {
		value += step * d.NormFloat64()
		return value
	})
}

// read adds noise, and rounds to hundredths.
func (d dice) read(truth series, noise float64) series {
	return seriesOf(len(truth), func(n int) float64 { return math.Round(100*(truth[n]+noise*d.NormFloat64())) / 100 })
}

// with returns a copy in which the periods from first up to end are changed.
func (s series) with(first, end int, change func(period int, value float64) float64) series {
	changed := slices.Clone(s)
	for n := first; n < min(end, len(s)); n++ {
		changed[n] = change(n, s[n])
	}
	return changed
}

func set(value float64) func(int, float64) float64 {
	return func(int, float64) float64 { return value }
}

func raise(by float64) func(int, float64) float64 {
	return func(_ int, value float64) float64 { return value + by }
}
