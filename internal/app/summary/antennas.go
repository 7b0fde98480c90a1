package summary

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/internal/core/wording"
)

// maxAntennas is how many antennas the summary lists, the worst first.
const maxAntennas = 12

// antennas lists the latest tuples of an Antennas relation.
func (s summary) antennas(name string, health *tuple.Batch) {
	rates := health.Cols[health.Schema.Index("read_rate")]
	dark := health.Cols[health.Schema.Index("dark")]
	trouble := map[tuple.Value]int{tuple.True: 2, tuple.Null: 1}
	rows := make([]int, health.Len)
	for row := range rows {
		rows[row] = row
	}
	slices.SortStableFunc(rows, func(a, b int) int {
		return cmp.Or(trouble[dark[b]]-trouble[dark[a]], tuple.Compare(tuple.Float, nil, rates[a], rates[b]))
	})
	s.line("\n  antenna\tread rate")
	for _, row := range rows[:min(len(rows), maxAntennas)] {
		var label []string // any partition, and the antenna
		for c := 1; c <= health.Schema.Index("antenna"); c++ {
			label = append(label, wording.Printable(health.Text(row, c, s.graph.Clock.Zone)))
		}
		s.line("  %s\t%s", strings.Join(label, " "), s.antennaState(health, row))
	}
	if len(rows) > maxAntennas {
		s.line("  and %d more: --show '%s' gives them all", len(rows)-maxAntennas, name)
	}
}

func (s summary) antennaState(health *tuple.Batch, row int) string {
	state := "not known"
	if rate := health.Cols[health.Schema.Index("read_rate")][row]; rate != tuple.Null {
		state = fmt.Sprintf("%.2f", rate.Float())
	}
	switch health.Cols[health.Schema.Index("dark")][row] {
	case tuple.Null:
		return "has never read"
	case tuple.False:
		return state
	}
	state += "  dark"
	// The first model of the tracker does not say since when.
	if since := health.Schema.Index("since"); since > health.Schema.Index("dark") {
		state += " since " + health.Text(row, since, s.graph.Clock.Zone)
	}
	return state
}
