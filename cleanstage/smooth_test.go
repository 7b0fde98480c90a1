package cleanstage_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/surmise-spe/surmise/diagrams"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/internal/lab/simulate"
	"github.com/surmise-spe/surmise/probops"
	"github.com/surmise-spe/surmise/runtime"
)

func smoothed(settings, rules string) string {
	return `period 1 ` + settings + `
		stream temps(t time, fridge string key, probe string key, c float, note string) from "-"
		clean { ` + rules + ` }
		warm = Sustained(Filter(temps, c > 8), by: [fridge], for: 3)
		output warm`
}

const byProbe = "smooth temps.c by fridge sensor probe "

// faultyReadings returns the rows of each period, with faults of every kind and long silences.
func faultyReadings(seed uint64, periods int) []string {
	random := rand.New(rand.NewPCG(seed, 2))
	rows := make([]string, periods)
	for fridge := range 3 {
		for probe := range 1 + random.IntN(3) {
			var silentFor, stuckFor int
			var c float64
			for period := range rows {
				if stuckFor == 0 {
					c = 4 + 6*float64(period/40%2) + 0.2*random.NormFloat64() + 0.01*float64(probe*period)
				}
				stuckFor = max(0, stuckFor-1)
				silentFor = max(0, silentFor-1)
				switch random.IntN(60) {
				case 0:
					silentFor = random.IntN(15)
				case 1:
					stuckFor = random.IntN(20)
				case 2, 3:
					c = 85
				}
				isQuiet := period > 60 && period < 60+50*fridge || period/20%8 == 7
				if silentFor == 0 && !isQuiet {
					rows[period] += fmt.Sprintf("%d,F%d,P%d,%.2f,n%[3]d ", period, fridge, probe, c)
				}
			}
		}
	}
	return rows
}

// inSight returns the rows that a period is the first to see.
func inSight(rows []string, period, hindsight int) string {
	first := period + hindsight
	if period == 0 {
		first = 0
	}
	return strings.Join(rows[min(first, len(rows)):min(period+hindsight+1, len(rows))], "")
}

func TestSmoothingResumesTracesAndSkips(t *testing.T) {
	for seed := range uint64(12) {
		hindsight := []int{0, 5}[seed%2]
		settings := []string{"", "hindsight 5"}[seed%2] + []string{"", " start 10", " partition by fridge"}[seed%3]
		text := smoothed(settings, byProbe+[]string{"forget 1", "range 0 to 20", "rate 7 per 1 forget 6", "noise 0.2"}[seed/3])
		plain := newRig(t, text)
		plain.traces = true
		resumed := newRig(t, text)
		resumed.traces = true
		resumed.resumes = true
		sparing := newRig(t, text)

		rows := faultyReadings(seed, 220)
		for period := range rows {
			inputs := data{"temps": inSight(rows, period, hindsight)}
			p := plain.step(int64(period), inputs)
			want, _ := outcome(plain, p)
			r := resumed.step(int64(period), inputs)
			got, _ := outcome(resumed, r)
			if !slices.Equal(got, want) || !reflect.DeepEqual(p.Trace, r.Trace) {
				t.Fatalf("seed %d, period %d: resumed, it gives\n%q, not\n%q", seed, period, got, want)
			}
			got = nil
			isIdle := period > 10 && inputs["temps"] == "" && rows[period] == ""
			if !isIdle || sparing.stage.Due(int64(period), runtime.Running) == int64(period) {
				got, _ = outcome(sparing, sparing.step(int64(period), inputs))
			}
			if !slices.Equal(got, want) {
				t.Fatalf("seed %d, period %d: with periods passed over, it gives\n%q, not\n%q", seed, period, got, want)
			}
		}
	}
}

func TestPartitionsSmoothAsTheWholeDoes(t *testing.T) {
	whole := newRig(t, smoothed("hindsight 5", byProbe))
	apart := newRig(t, smoothed("hindsight 5 partition by fridge", "smooth temps.c sensor probe"))
	rows := faultyReadings(1, 220)
	for period := range rows {
		inputs := data{"temps": inSight(rows, period, 5)}
		p := whole.step(int64(period), inputs)
		q := apart.step(int64(period), inputs)
		for _, name := range []string{"temps", "Sensors(temps)", "warm"} {
			want := slices.Sorted(strings.FieldsSeq(whole.show(p, name)))
			got := slices.Sorted(strings.FieldsSeq(apart.show(q, name)))
			if !slices.Equal(got, want) {
				t.Fatalf("period %d: %s is\n%q, not\n%q", period, name, got, want)
			}
		}
	}
}

func TestWhyAReadingWasDisbelieved(t *testing.T) {
	b := newRig(t, smoothed("hindsight 1", byProbe+"range -10 to 30 rate 2 per 1 noise 0.1"))
	b.traces = true
	b.step(1, data{"temps": "1,F,A,4 1,F,B,4 1,F,C,4 2,F,A,4,door 2,F,B,85 2,F,C,12"})
	p := b.step(2, data{"temps": "3,F,A,4"})
	wantStory(t, story(b, p, "F,,4,door"),
		"smooth input. smoothing puts c of F at 4 ± 0.087",
		"smooth input, 1 from Raw(temps):2:0. probe A read 4",
		"smooth rival, 1 from Raw(temps):2:1. disbelieved: probe B read 85, outside the range -10 to 30",
		"smooth rival, 1 from Raw(temps):2:2. disbelieved: probe C read 12, which would take a change of over 2 in a period",
		"smooth support, 1 from Raw(temps):3:0. these later readings were weighed too",
		"smooth earlier, 1 from temps:1:2. this was the likeliest value a period earlier")
	wantStory(t, strings.Fields(b.show(p, "Sensors(temps)")),
		"F,A,4,1,,ok,0,0.1:1", "F,B,85,0,range,ok,0,0.1:1", "F,C,12,0,rate,ok,0,0.1:1")
}

func TestWholeNumbersStayWhole(t *testing.T) {
	b := newRig(t, `period 1 stream s(t time, n int) from "-" clean { smooth s.n noise 2 } output s`)
	wantStory(t, []string{b.show(b.step(1, data{"s": "1,50"}), "s")}, "47:0.13 48:0.24 50:0.26 52:0.24 53:0.13")
}

func TestSmoothFaults(t *testing.T) {
	for rules, want := range map[string]string{
		"smooth temps.note":                                          "smooth needs a number, and note is a string",
		"smooth temps.c by c":                                        "names c twice",
		"smooth temps.t":                                             "cannot name the time",
		"smooth temps.c range 5 to 5":                                "from its bottom to its top",
		"smooth temps.c range 0 to 1e60":                             "too large",
		"smooth temps.c rate 0 per 1":                                "more than 0",
		"smooth temps.c rate 1 per 1m":                               "plain number",
		"smooth temps.c rate 1":                                      `expected "per"`,
		"smooth temps.c noise -1":                                    "more than 0",
		"smooth temps.c noise 1 noise 2":                             "twice",
		"smooth temps.c smooth temps.c":                              "only one column",
		"smooth temps.c track temps by fridge at probe":              "is tracked",
		"} s = Filter(Sensors(temps), true) clean {":                 "does not smooth temps",
		"smooth temps.c sensor fridge } partition by fridge clean {": "spans partitions",
	} {
		_, err := diagrams.Compile("test.qd", []byte(smoothed("", rules)), diagrams.Extensions{})
		wantError(t, err, want)
	}
}

func TestTheWordsOfSmoothAreStillNames(t *testing.T) {
	b := newRig(t, `period 1
		stream smooth(t time, sensor string key, range string key, rate float, status string, sum int) from "-"
		clean {
			smooth smooth.rate by range sensor sensor
			constraint noise: FORALL smooth per CHECK SUM(SELECT sum.sum FROM smooth sum WHERE sum.t = per.t) <= 100
		}
		noise = Filter(smooth, rate > 0)
		Sensors = Filter(Sensors(smooth), noise >= 0)
		range = Union(noise, noise)
		output Sensors`)
	wantStory(t, []string{b.show(b.step(1, data{"smooth": "1,a,b,2,x,3"}), "Sensors")}, "b,a,2,1,,ok,0,0:1")
}

func TestSimulatedFridges(t *testing.T) {
	const fridges, minutes = 20, 900
	scene, err := simulate.NewFridges(7, fridges)
	if err != nil {
		t.Fatal(err)
	}
	b := newRig(t, smoothed("", byProbe+"range -30 to 40 rate 3 per 1"))
	var squares, covered float64
	var last *runtime.Period
	for minute := range minutes {
		streams := scene.Next(simulate.Number(minute))
		var rows strings.Builder
		for row := range streams[0].Len {
			fmt.Fprintf(&rows, "%d,%s ", minute, label(streams[0].Batch, row))
		}
		last = b.step(int64(minute), data{"temps": rows.String()})
		for row, truth := range streams[1].Cols[2] {
			mean, isCovered := judge(b.batch(last, "temps"), streams[1].Text(row, 1, nil), truth.Float())
			squares += (mean - truth.Float()) * (mean - truth.Float())
			if isCovered {
				covered++
			}
		}
	}
	rmse := math.Sqrt(squares / (fridges * minutes))
	coverage := covered / (fridges * minutes)
	t.Logf("the error is %.3f, and the coverage %.3f", rmse, coverage)
	if !(rmse < 0.5) || coverage < 0.85 || coverage > 0.95 {
		t.Fail()
	}

	statuses := map[string][]string{
		"none": {"ok"}, "spikes": {"spiky", "ok"}, "sticks": {"stuck"}, "drifts": {"drifting"}, "drops out": {"ok", "silent"},
	}
	probes := scene.Tables()[0]
	sensors := b.batch(last, "Sensors(temps)")
	for row := range sensors.Len {
		name := sensors.Text(row, 1, nil) + sensors.Text(row, 2, nil)
		status := sensors.Text(row, sensors.Schema.Index("status"), nil)
		for probe := range probes.Len {
			fault := probes.Text(probe, 2, nil)
			if probes.Text(probe, 0, nil)+probes.Text(probe, 1, nil) == name && !slices.Contains(statuses[fault], status) {
				t.Errorf("%s, whose fault is %q, is %s", name, fault, status)
			}
		}
	}
}

// judge returns a fridge's expected value, and whether its central 90% holds the truth.
func judge(temps *tuple.Batch, fridge string, truth float64) (mean float64, isCovered bool) {
	var below, above float64
	for row, c := range temps.Cols[3] {
		if temps.Text(row, 1, nil) != fridge {
			continue
		}
		p := temps.Events.P(row)
		mean += p * c.Float()
		if c.Float() <= truth {
			below += p
		}
		if c.Float() >= truth {
			above += p
		}
	}
	return mean, min(below, above) >= 0.05
}

// A table's change can alter what the nodes before the clean block make of later periods.
func TestPreviewsThatAreMadeAnewAreReadAnew(t *testing.T) {
	const text = `period 1 hindsight 3
		stream s(t time, x float) from "-"
		stream d(t time, tag string) from "-"
		clean {
			smooth s.x noise 0.01
			constraint company: FORALL d A CHECK COUNT(SELECT * FROM Raw(d) B WHERE B.tag = A.tag AND B.t > A.t) >= 1
		}
		output s`
	b := newRig(t, text)
	b.step(0, nil)
	inputs := func(s, d string) []*tuple.Batch {
		node := b.graph.Clean[len(b.graph.Clean)-1]
		return []*tuple.Batch{
			b.parse(b.graph.Relations[node.Inputs[0]].Schema, s), b.parse(b.graph.Relations[node.Inputs[1]].Schema, d),
		}
	}
	step := func(period int64, edition int, now, later []*tuple.Batch) []*tuple.Batch {
		out, err := b.stage.Step(&runtime.Step{
			Context: t.Context(), Period: period, Mint: new(probops.Mint),
			Ahead: []runtime.Preview{{Period: 3, Batches: later}}, Edition: edition,
		}, now)
		if err != nil {
			t.Fatal(err)
		}
		return out
	}
	step(1, 0, inputs("1,10", ""), inputs("3,8", "3,a"))
	out := step(2, 1, inputs("", "2,a 2,b"), inputs("3,12", "3,b"))
	bridged := out[0].Cols[1][2].Float()
	if math.Abs(bridged-11) > 0.01 || out[1].Len != 1 || out[1].Text(0, 1, nil) != "b" {
		t.Errorf("the gap has %g, and %d detections stay", bridged, out[1].Len)
	}
}
