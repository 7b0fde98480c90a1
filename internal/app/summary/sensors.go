package summary

import (
	"slices"
	"strings"

	"github.com/surmise-spe/surmise/cleanstage"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/internal/core/wording"
	"github.com/surmise-spe/surmise/runtime"
)

// maxSensors is how many faulty sensors the summary lists.
const maxSensors = 12

// IsSensors reports whether a relation is what smoothing has made of a stream's sensors.
func IsSensors(r runtime.Relation) bool {
	return r.Kind == runtime.Cleaned && strings.HasPrefix(r.Name, "Sensors(")
}

// SensorCounts sums up a Sensors relation.
type SensorCounts struct {
	// Disbelieved counts the readings that had a fault.
	Disbelieved int64
	Latest      *tuple.Batch
}

func (c SensorCounts) plus(batch *tuple.Batch) SensorCounts {
	for _, fault := range batch.Cols[cleanstage.SensorColumnsOf(batch.Schema).Fault] {
		if fault != tuple.Null {
			c.Disbelieved++
		}
	}
	c.Latest = batch
	return c
}

// sensors tells how many readings were disbelieved, and which sensors were not sound at the end.
func (s summary) sensors(name string, counts SensorCounts) {
	s.line("\n  %s disbelieved: --show '%s' says which, and why", wording.Count(counts.Disbelieved, "reading"), name)
	latest := counts.Latest
	columns := cleanstage.SensorColumnsOf(latest.Schema)
	var lines []string
	for row := range latest.Len {
		status := latest.Text(row, columns.Status, s.graph.Clock.Zone)
		if status == "ok" {
			continue
		}
		var label []string
		for c := 1; c < columns.Reading; c++ {
			label = append(label, wording.Printable(latest.Text(row, c, s.graph.Clock.Zone)))
		}
		if len(label) == 0 {
			label = []string{"the sensor"}
		}
		lines = append(lines, strings.Join(label, " ")+"\t"+status)
	}
	slices.Sort(lines)
	lines = slices.Compact(lines)
	for _, line := range lines[:min(len(lines), maxSensors)] {
		s.line("  %s", line)
	}
	if len(lines) > maxSensors {
		s.line("  and %d more", len(lines)-maxSensors)
	}
}
