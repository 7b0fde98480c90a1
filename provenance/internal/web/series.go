package web

// A chart holds an output's figures over the whole run in level memory. Each point
// covers a span of periods, and keeps the least and the greatest value beside the
// mean, so no spike is lost. When there are too many points the span doubles.

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/provenance/internal/replay"
	"github.com/surmise-spe/surmise/runtime"
)

const (
	mostPoints = 400
	// mostLines is how many groups get a line each. More are drawn as one.
	mostLines = 8
	// chartTurn is how long one request reads a long run before it answers with
	// what it has.
	chartTurn = 500 * time.Millisecond
)

// A spread sums up values, weighted by their tuples' probabilities.
type spread struct{ least, most, mean, weight float64 }

func (s spread) with(other spread) spread {
	if s.weight == 0 {
		return other
	}
	weight := s.weight + other.weight
	mean := s.mean*(s.weight/weight) + other.mean*(other.weight/weight)
	return spread{min(s.least, other.least), max(s.most, other.most), mean, weight}
}

// A line has a spread for each span of periods that has values.
type line map[int64]spread

func (l line) add(span int64, value, weight float64) {
	if weight > 0 {
		l[span] = l[span].with(spread{value, value, value, weight})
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
	// groups stops growing once there are too many to draw.
	groups []string
	lines  map[lineKey]line
	// next is the first period not yet read, and span the periods to a point.
	next, span int64
	// found is not empty only if an edit has added the output, whose earlier periods are replayed.
	found replay.Findings
}

func newChart(r runtime.Relation, first int64) *chart {
	c := &chart{lines: map[lineKey]line{}, next: first, span: 1}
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

func (c *chart) isGrouped() bool { return len(c.labels) > 0 && len(c.groups) <= mostLines }

func (c *chart) add(period int64, b *tuple.Batch) {
	span := runtime.FloorDiv(period, c.span)
	total := 0.0
	for row := range b.Len {
		p := b.Events.P(row)
		group := ""
		total += p
		if c.isGrouped() && len(c.figures) > 0 {
			group = label(b, row, c.labels)
			if !slices.Contains(c.groups, group) {
				c.groups = append(c.groups, group)
			}
		}
		for _, column := range c.figures {
			if b.Cols[column][row] == tuple.Null {
				continue
			}
			value := b.Cols[column][row].Number(b.Schema[column].Type)
			c.line(lineKey{column: column}).add(span, value, p)
			if c.isGrouped() {
				c.line(lineKey{column, true, group}).add(span, value, p)
			}
		}
	}
	counts := c.line(lineKey{column: expected})
	counts.add(span, total, 1)
	if len(counts) > mostPoints {
		c.widen()
	}
}

func (c *chart) widen() {
	c.span *= 2
	for key, narrow := range c.lines {
		wide := line{}
		for span, values := range narrow {
			wide[span>>1] = wide[span>>1].with(values)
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

// label returns the values of some columns of a tuple, as one text.
func label(b *tuple.Batch, row int, columns []int) string {
	if len(columns) == 1 {
		return b.Text(row, columns[0], time.UTC)
	}
	return strings.Join(each(columns, func(c int) string { return b.Text(row, c, time.UTC) }), " · ")
}

type seriesAnswer struct {
	warned
	Complete bool         `json:"complete"`
	Span     int64        `json:"span"`
	Tuples   []point      `json:"tuples"`
	Lines    []lineAnswer `json:"lines"`
}

type lineAnswer struct {
	Column string  `json:"column"`
	Group  *string `json:"group"`
	Points []point `json:"points"`
}

type point struct {
	moment
	Mean float64 `json:"mean"`
	Min  float64 `json:"min"`
	Max  float64 `json:"max"`
}

func (s *scene) series(ctx context.Context, q *query) (a seriesAnswer, err error) {
	r := s.output(q)
	status, err := s.archive.Status()
	if err = cmp.Or(err, q.fault); err != nil || status.First == status.Next {
		return seriesAnswer{warned: warningsOf(q.found), Complete: true, Span: 1, Tuples: []point{}, Lines: []lineAnswer{}}, err
	}
	if s.charts[r.ID] == nil {
		s.charts[r.ID] = newChart(r, status.First)
	}
	c := s.charts[r.ID]
	began := time.Now()
	c.expire(status.First)
	a.Complete = true
	for period, err := range s.archive.Slices(ctx, r, max(c.next, status.First), status.Next, c.found.Report) {
		if err != nil {
			return a, err
		}
		if period.Phase != runtime.History {
			c.add(period.Period, period.Batch)
		}
		c.next = period.Period + 1
		if time.Since(began) > chartTurn {
			a.Complete = c.next == status.Next
			break
		}
	}
	a.Span = c.span
	a.Tuples = s.points(c, lineKey{column: expected}, status.First)
	a.Lines = []lineAnswer{}
	a.warned = warningsOf(c.found)
	for _, column := range c.figures {
		name := r.Schema[column].Name
		if !c.isGrouped() {
			a.Lines = append(a.Lines, lineAnswer{name, nil, s.points(c, lineKey{column: column}, status.First)})
			continue
		}
		for _, group := range slices.SortedFunc(slices.Values(c.groups), compareNames) {
			a.Lines = append(a.Lines, lineAnswer{name, &group, s.points(c, lineKey{column, true, group}, status.First)})
		}
	}
	return a, nil
}

func (s *scene) points(c *chart, key lineKey, first int64) []point {
	l := c.lines[key]
	return each(slices.Sorted(maps.Keys(l)), func(span int64) point {
		return point{*s.moment(max(first, span*c.span)), l[span].mean, l[span].least, l[span].most}
	})
}
