package inference

import (
	"fmt"
	"math"
	"sort"

	"github.com/surmise-spe/surmise/runtime"

	"github.com/surmise-spe/surmise/internal/core/external"
)

// Logs are what is known of a step's run.
type Logs struct {
	// Inputs has a log for each source of the spec.
	Inputs []*Log
	Output *Log
	// End is the first time that the logs do not cover.
	End int64
	// Interleave lists the source of each input tuple at one time, in the order
	// they came. Only a trigger that counts the rows of several sources needs it.
	Interleave func(time int64) []int
}

// An Answer gives the inputs inferred for one output, and how sure that is.
type Answer struct {
	// Inputs has a span for each source.
	Inputs []Span
	// Start is the earliest time that its windows reach back to.
	Start int64
	// Accuracy is that of this very answer, if the spec is true.
	Accuracy Accuracy
	// Assumption, unless empty, is what the accuracy takes for granted beyond the spec.
	Assumption string
	// Doubt, unless empty, says how the logs contradict the spec. The accuracy
	// is then unknown.
	Doubt string
}

// Sureness says for a person how far the answer can be trusted.
func (a Answer) Sureness() string {
	switch {
	case a.Doubt != "":
		return "unsure, because " + a.Doubt
	case a.Assumption != "":
		return a.Accuracy.String() + ", if " + a.Assumption
	}
	return a.Accuracy.String()
}

// String rounds down, so that only what is sure, but for rounding, reads as 100%.
func (a Accuracy) String() string {
	percent := func(p float64) float64 { return math.Floor(100*p + 1e-4) }
	return fmt.Sprintf("%.0f%% sure that none is missing, %.0f%% that these are exactly the inputs",
		percent(a.Complete), percent(a.Exact))
}

// A Step infers the lineage of one run, by any method but Explicit, which has
// nothing to infer. It is not safe for concurrent use.
type Step struct {
	spec   *external.Spec
	logs   Logs
	offset int             // for the basic and probabilistic methods
	rhythm map[int]*rhythm // by stretch of the output log
	merged *Log            // all inputs together, for a trigger that counts rows
}

// NewStep prepares to answer questions about the logs.
func NewStep(spec *external.Spec, logs Logs) (*Step, error) {
	s := &Step{spec: spec, logs: logs, rhythm: map[int]*rhythm{}}
	switch {
	case s.ByOrder():
		s.merged = merge(logs.Inputs)
	case spec.Method == external.Probabilistic:
		estimate, err := EstimateStep(spec)
		if err != nil {
			return nil, err
		}
		s.offset = estimate.Offset
	}
	return s, nil
}

// ByOrder reports whether the step is triggered by rows. All methods then count
// tuples from the start of the logs, and pay no heed to delays.
func (s *Step) ByOrder() bool { return s.spec.Trigger.Unit == runtime.Rows }

// Inputs infers the inputs of an output.
func (s *Step) Inputs(output int) Answer {
	if s.ByOrder() {
		return s.inputsByOrder(output)
	}
	time := s.logs.Output.Time(output)
	rhythm := s.rhythmAround(output)
	delays, doubt := rhythm.delays(time)
	offset := int64(s.offset)
	switch s.spec.Method {
	case external.Aligned:
		offset = likeliest(delays)
	case external.Adaptive:
		offset = rhythm.offset
	}

	answer := Answer{Start: time, Assumption: rhythm.assumption, Doubt: doubt}
	for i, source := range s.spec.Sources {
		answer.add(s.logs.Inputs[i].Window(source.Window, time-offset), source.Window, time-offset)
	}
	// However the window was chosen, weigh it against each that may be the true one.
	for _, delay := range delays {
		accuracy := Certain
		for i, source := range s.spec.Sources {
			accuracy = accuracy.And(Judge(answer.Inputs[i], s.logs.Inputs[i].Window(source.Window, time-delay.value)))
		}
		answer.Accuracy.Add(accuracy, delay.chance)
	}
	return answer
}

func (a *Answer) add(span Span, window runtime.Extent, trigger int64) {
	a.Inputs = append(a.Inputs, span)
	switch {
	case window.Unit != runtime.Rows:
		a.Start = min(a.Start, trigger-window.Size)
	case span.End-span.First < int(window.Size):
		a.Start = math.MinInt64
	}
}

// Outputs returns the outputs whose inferred inputs include a tuple of a source.
func (s *Step) Outputs(source, tuple int) []int {
	log := s.logs.Output
	first := sort.Search(log.Len(), func(o int) bool { return s.Inputs(o).Inputs[source].End > tuple })
	end := sort.Search(log.Len(), func(o int) bool { return s.Inputs(o).Inputs[source].First > tuple })
	if !s.ByOrder() && log.Len() > 0 {
		// Windows advance with the outputs, except that offsets may differ by this much.
		slack := s.spec.Trigger.Size + int64(len(s.spec.Delay))
		first = log.Before(log.Time(min(first, log.Len()-1)) - slack)
		end = log.Before(log.Time(max(end-1, 0)) + slack + 1)
	}
	var outputs []int
	for o := first; o < end; o++ {
		if s.Inputs(o).Inputs[source].Holds(tuple) {
			outputs = append(outputs, o)
		}
	}
	return outputs
}
