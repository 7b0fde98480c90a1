package inference

import (
	"slices"
	"strings"
	"testing"

	"github.com/surmise-spe/surmise/runtime"

	"github.com/surmise-spe/surmise/internal/core/external"
)

func logOf(times ...int64) *Log {
	log := new(Log)
	for _, time := range times {
		log.Add(time, 1)
	}
	return log
}

func newStep(t *testing.T, spec *external.Spec, logs Logs) *Step {
	t.Helper()
	step, err := NewStep(spec, logs)
	if err != nil {
		t.Fatal(err)
	}
	return step
}

func TestAnswers(t *testing.T) {
	five := []runtime.Extent{periods(5)}
	odd := []*Log{logOf(1, 3, 5, 7, 9, 11, 13)}
	tests := []struct {
		name   string
		spec   *external.Spec
		logs   Logs
		output int
		want   []Span
		sure   string
	}{
		{"the paper's figure 3A", declare(t, periods(5), five, "method=basic", "delay=0"),
			Logs{Inputs: odd, Output: logOf(5, 10)}, 1, []Span{{2, 5}}, "100% that these"},
		{"figure 3C, basic", declare(t, periods(5), five, "method=basic", "delay=1:2,2:1"),
			Logs{Inputs: odd, Output: logOf(6, 12, 16)}, 1, []Span{{3, 6}}, "0% sure that none is missing, 0%"},
		{"figure 3C, aligned", declare(t, periods(5), five, "delay=1:2,2:1"),
			Logs{Inputs: odd, Output: logOf(6, 12, 16)}, 1, []Span{{2, 5}}, "100% that these"},
		{"one output does not show the phase", declare(t, periods(5), five, "delay=1:2,2:1"),
			Logs{Inputs: odd, Output: logOf(11)}, 0, []Span{{2, 5}}, "66% that these"},
		{"no delay declared, near a multiple", declare(t, periods(5), five),
			Logs{Inputs: odd, Output: logOf(6, 12, 16)}, 1, []Span{{2, 5}}, "if the step fires at multiples"},
		{"no delay declared, far from one", declare(t, periods(5), five),
			Logs{Inputs: odd, Output: logOf(8, 14, 18)}, 1, []Span{{4, 6}}, "if the step's quickest output took no time"},
		{"times before zero", declare(t, periods(5), five, "delay=1"),
			Logs{Inputs: []*Log{logOf(-11, -10, -6, -5)}, Output: logOf(-9, -4)}, 1, []Span{{1, 3}}, "100% that these"},
		{"the wrong trigger", declare(t, periods(5), five, "delay=1"),
			Logs{Inputs: odd, Output: logOf(6, 10, 14)}, 0, []Span{{0, 2}}, "only 1 of the 3 outputs"},
		{"one to one", declare(t, rows(1), []runtime.Extent{rows(1)}, "ratio=1:1"),
			Logs{Inputs: []*Log{logOf(1, 2, 3)}, Output: logOf(3, 4, 9), End: 10}, 1, []Span{{1, 2}}, "if the logs are whole"},
		{"an output is lost", declare(t, rows(1), []runtime.Extent{rows(1)}, "ratio=1:1"),
			Logs{Inputs: []*Log{logOf(1, 2, 3)}, Output: logOf(4, 9), End: 10}, 0, []Span{{0, 1}}, "call for 3 outputs, and the log has 2"},
		{"an input is lost", declare(t, rows(1), []runtime.Extent{rows(1)}, "ratio=1:1"),
			Logs{Inputs: []*Log{logOf(1)}, Output: logOf(2, 4), End: 5}, 1, []Span{{1, 1}}, "too few inputs"},
		{"sliding rows", declare(t, rows(2), []runtime.Extent{rows(3)}, "delay=1"),
			Logs{Inputs: odd, Output: logOf(4, 8, 12), End: 14}, 1, []Span{{1, 4}}, "100% that these"},
		{"rows that are out of step", declare(t, rows(2), []runtime.Extent{rows(3)}, "delay=1"),
			Logs{Inputs: odd, Output: logOf(6, 10, 14), End: 15}, 1, []Span{{1, 4}}, "a delay of 3"},
		{"rows of two sources trigger", declare(t, rows(3), []runtime.Extent{periods(2), rows(5)}),
			Logs{Inputs: []*Log{logOf(1, 4), logOf(2, 4)}, Output: logOf(5), End: 6, Interleave: func(int64) []int { return []int{1, 0} }},
			0, []Span{{1, 1}, {0, 2}}, "100% that these"},
	}
	for _, test := range tests {
		answer := newStep(t, test.spec, test.logs).Inputs(test.output)
		if !slices.Equal(answer.Inputs, test.want) || !strings.Contains(answer.Sureness(), test.sure) {
			t.Errorf("%s: %v, %q; want %v, %q", test.name, answer.Inputs, answer.Sureness(), test.want, test.sure)
		}
	}
}

func TestAlignedFollowsARestart(t *testing.T) {
	spec := declare(t, periods(10), []runtime.Extent{periods(10)}, "delay=1:1,2:1")
	r := random(1)
	output := new(Log)
	triggers := []int64{}
	for k := range int64(3 * stretch) {
		trigger := 10 * k
		if k > stretch+stretch/3 {
			trigger += 4
		}
		output.Add(trigger+1+r.Int64N(2), 1)
		triggers = append(triggers, trigger)
	}
	input := NewArrivals(external.Poisson(2, 3)).Until(30*stretch, r)
	step := newStep(t, spec, Logs{Inputs: []*Log{input}, Output: output})
	for o, trigger := range triggers {
		answer := step.Inputs(o)
		if spoilt := o/stretch == 1; spoilt != (answer.Doubt != "") || !spoilt && answer.Inputs[0] != input.Window(periods(10), trigger) {
			t.Fatalf("output %d: %+v", o, answer)
		}
	}
}

func TestOutputsAreTheInverseOfInputs(t *testing.T) {
	r := random(1)
	for range 100 {
		sizes := []func(int64) runtime.Extent{periods, rows}
		method := []string{"basic", "adaptive", "probabilistic", "aligned"}[r.IntN(4)]
		spec := declare(t, sizes[r.IntN(2)](1+r.Int64N(6)), []runtime.Extent{sizes[r.IntN(2)](1 + r.Int64N(9))},
			"method="+method, "sampling=1:3,2:1,8:1", "delay=0:1,1:2,5:3,7:1")
		logs := Logs{Inputs: []*Log{NewArrivals(spec.Sources[0].Sampling).Until(100, r)}, Output: Simulate(spec, 100, r).Output}
		step := newStep(t, spec, logs)
		want := make([][]int, logs.Inputs[0].Len())
		for o := range logs.Output.Len() {
			span := step.Inputs(o).Inputs[0]
			for i := span.First; i < span.End; i++ {
				want[i] = append(want[i], o)
			}
		}
		for i := range want {
			if got := step.Outputs(0, i); !slices.Equal(got, want[i]) {
				t.Fatalf("%+v: input %d reaches %v, want %v", spec, i, got, want[i])
			}
		}
	}
}
