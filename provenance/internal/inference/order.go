package inference

import (
	"fmt"
	"maps"
	"slices"
)

// inputsByOrder pairs output k with the k-th firing of a trigger that counts the
// rows of all sources together. Its windows end with the row that fired it.
func (s *Step) inputsByOrder(output int) Answer {
	rows := (output + 1) * int(s.spec.Trigger.Size)
	if rows > s.merged.Len() {
		answer := Answer{Start: s.logs.End, Doubt: "the log has too few inputs to have caused this output"}
		for _, log := range s.logs.Inputs {
			answer.Inputs = append(answer.Inputs, Span{log.Len(), log.Len()})
		}
		return answer
	}

	fired := s.merged.Time(rows - 1)
	answer := Answer{
		Start:      fired,
		Accuracy:   Certain,
		Assumption: "the logs are whole and in order",
		Doubt:      s.doubtOrder(s.logs.Output.Time(output) - fired),
	}
	for i, end := range s.split(rows, fired) {
		window := s.spec.Sources[i].Window
		answer.add(s.logs.Inputs[i].windowEnding(window, fired+1, end), window, fired+1)
	}
	return answer
}

// split returns how many of the first rows of all sources, which end at a time, are each source's.
func (s *Step) split(rows int, time int64) []int {
	if len(s.logs.Inputs) == 1 {
		return []int{rows}
	}
	counts := make([]int, len(s.logs.Inputs))
	for i, log := range s.logs.Inputs {
		counts[i] = log.Before(time)
	}
	order := s.logs.Interleave(time)
	for _, source := range order[:min(len(order), rows-s.merged.Before(time))] {
		counts[source]++
	}
	return counts
}

// doubtOrder looks for signs that the logs are out of step, given the delay
// that pairing by order implies for an output.
func (s *Step) doubtOrder(delay int64) string {
	trigger := int(s.spec.Trigger.Size)
	outputs := s.logs.Output.Len()
	most := s.merged.Len() / trigger
	// A firing just before the end of the logs may not have had its output yet.
	least := s.merged.Before(s.logs.End-1-int64(len(s.spec.Delay))) / trigger
	switch {
	case delay < 0:
		return "by their order, this output came before its input"
	case s.spec.Delay != nil && (delay > int64(s.spec.Delay.Max()) || s.spec.Delay[delay] == 0):
		return fmt.Sprintf("by their order this output had a delay of %d, which the declared delay rules out", delay)
	case outputs < least || outputs > most:
		return fmt.Sprintf("the inputs call for %d outputs, and the log has %d", most, outputs)
	}
	return ""
}

func merge(logs []*Log) *Log {
	if len(logs) == 1 {
		return logs[0]
	}
	counts := map[int64]int{}
	for _, log := range logs {
		before := 0
		for i, time := range log.times {
			counts[time] += log.ends[i] - before
			before = log.ends[i]
		}
	}
	merged := new(Log)
	for _, time := range slices.Sorted(maps.Keys(counts)) {
		merged.Add(time, counts[time])
	}
	return merged
}
