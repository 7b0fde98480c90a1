package web

// A chart holds an output's figures over the whole run in level memory. Each point
// covers a span of periods, and keeps the least and the greatest value beside the
// mean, so no spike is lost. When there are too many points the span doubles.

import (
	"maps"
	"slices"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/provenance/internal/replay"
	"github.com/surmise-spe/surmise/runtime"
)

const (
	mostPoints = 400
	// mostLines is how many groups get a line each. More are drawn as one, unless some are chosen.
	mostLines = 8
	// mostGroups is how many are listed to choose from.
	mostGroups = 1000
)

// A spread sums up values, weighted by their tuples' probabilities.
type spread struct {
	least, most  extreme
	mean, weight float64
}

// An extreme is a value, and the tuple that had it.
type extreme struct {
	value float64
	tuple runtime.Ref
	// isEmpty marks the count of a period that had no tuple.
	isEmpty bool
}

func (s spread) with(other spread) spread {
	if s.weight == 0 {
		return other
	}
	weight := s.weight + other.weight
	s.mean = s.mean*(s.weight/weight) + other.mean*(other.weight/weight)
	s.weight = weight
	if other.least.value < s.least.value {
		s.least = other.least
	}
	if other.most.value > s.most.value {
		s.most = other.most
	}
	return s
}

// A line has a spread for each span of periods that has values.
type line map[int64]spread

func (l line) add(span int64, one extreme, weight float64) {
	if weight > 0 {
		l[span] = l[span].with(spread{one, one, one.value, weight})
	}
}

// A lineKey names the line of one column: for one group, or for all together.
type lineKey struct {
	column  int
	grouped bool
	group   string
}

// expected stands for the sum of a period's probabilities, in place of a column.
const expected = -1

type chart struct {
	// figures are the columns to draw, and labels those that name a group.
	figures, labels []int
	// groups stops growing once there are too many to list. chosen is nil unless a request named some.
	groups map[string]bool
	chosen []string
	lines  map[lineKey]line
	// next is the first period not yet read, and span the periods to a point.
	next, span int64
	// found is not empty only if an edit has added the output, whose earlier periods are replayed.
	found replay.Findings
}

func newChart(r runtime.Relation, first int64, chosen []string) *chart {
	c := &chart{groups: map[string]bool{}, chosen: chosen, lines: map[lineKey]line{}, next: first, span: 1}
	for i, column := range r.Schema {
		switch {
		case column.Type == tuple.String || column.Type == tuple.Bool || i > 0 && slices.Contains(r.Key, i):
			c.labels = append(c.labels, i)
		case column.Type.IsNumber():
			c.figures = append(c.figures, i)
		}
	}
	return c
}

func (c *chart) line(key lineKey) line {
	if c.lines[key] == nil {
		c.lines[key] = line{}
	}
	return c.lines[key]
}

// drawn returns the groups that have lines of their own.
func (c *chart) drawn() []string {
	if c.chosen != nil || len(c.groups) > mostLines {
		return c.chosen
	}
	return slices.SortedFunc(maps.Keys(c.groups), compareNames)
}

// enter notes a tuple's group, and reports whether that has lines of its own.
func (c *chart) enter(b *tuple.Batch, row int) (group string, isDrawn bool) {
	if len(c.labels) == 0 || len(c.figures) == 0 {
		return "", false
	}
	group = label(b, row, c.labels)
	if len(c.groups) <= mostGroups {
		c.groups[group] = true
	}
	if c.chosen != nil {
		return group, slices.Contains(c.chosen, group)
	}
	return group, len(c.groups) <= mostLines
}

func (c *chart) add(b slice) {
	span := runtime.FloorDiv(b.period, c.span)
	total := 0.0
	for row := range b.Len {
		p := b.Events.P(row)
		total += p
		group, isDrawn := c.enter(b.Batch, row)
		for _, column := range c.figures {
			if b.Cols[column][row] == tuple.Null {
				continue
			}
			one := extreme{value: b.Cols[column][row].Number(b.Schema[column].Type), tuple: b.ref(int32(row))}
			c.line(lineKey{column: column}).add(span, one, p)
			if isDrawn {
				c.line(lineKey{column, true, group}).add(span, one, p)
			}
		}
	}
	counts := c.line(lineKey{column: expected})
	counts.add(span, extreme{value: total, tuple: b.ref(0)}, 1)
	if len(counts) > mostPoints {
		c.widen()
	}
}

// counts returns the expected tuples a period in [first, end), where a period with none counts as 0.
// If there are too many spans, it has only the ends of each run of empty ones.
func (c *chart) counts(first, end int64) line {
	filled := c.lines[lineKey{column: expected}]
	if len(filled) == 0 {
		return nil
	}
	low := runtime.FloorDiv(first, c.span)
	high := runtime.FloorDiv(end-1, c.span)
	spans := []int64{low, high}
	for span := low; span < high && high-low < mostPoints; span++ {
		spans = append(spans, span)
	}
	for span := range filled {
		spans = append(spans, span-1, span, span+1)
	}
	counts := maps.Clone(filled)
	for _, span := range spans {
		periods := min(end, (span+1)*c.span) - max(first, span*c.span)
		counts.add(span, extreme{isEmpty: true}, float64(periods)-counts[span].weight)
	}
	return counts
}

func (c *chart) widen() {
	c.span *= 2
	for key, narrow := range c.lines {
		wide := line{}
		for _, span := range slices.Sorted(maps.Keys(narrow)) { // so that the first of equal peaks is kept
			wide[span>>1] = wide[span>>1].with(narrow[span])
		}
		c.lines[key] = wide
	}
}

// expire forgets the points that retention has wholly removed.
func (c *chart) expire(first int64) {
	for _, l := range c.lines {
		maps.DeleteFunc(l, func(span int64, _ spread) bool { return span < runtime.FloorDiv(first, c.span) })
	}
}
