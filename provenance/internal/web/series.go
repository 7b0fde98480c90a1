package web

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/surmise-spe/surmise/provenance/internal/store"
	"github.com/surmise-spe/surmise/runtime"
)

const (
	// chartTurn is how long one request reads a long run before it answers with what it has.
	chartTurn = 500 * time.Millisecond
	// mostCharts is how many are kept between requests.
	mostCharts = 64
)

type seriesAnswer struct {
	warned
	Complete bool         `json:"complete"`
	Span     int64        `json:"span"`
	Tuples   []point      `json:"tuples"`
	Lines    []lineAnswer `json:"lines"`
	// By names the columns that make a group. Groups lists them, but for any MoreGroups.
	By         []string `json:"by"`
	Groups     []string `json:"groups"`
	MoreGroups bool     `json:"more_groups"`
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
	// MinID and MaxID are the tuples that had those values, or empty for a period with none.
	MinID string `json:"min_id"`
	MaxID string `json:"max_id"`
}

func (s *scene) series(ctx context.Context, q *query) (a seriesAnswer, err error) {
	r := s.output(q)
	status, err := s.archive.Status()
	if len(q.Values["group"]) > mostLines {
		_ = q.blame(fmt.Errorf("give %d groups at most", mostLines))
	}
	if err = cmp.Or(err, q.fault); err != nil {
		return a, err
	}
	c := s.chart(r, status, q.Values["group"])
	began := time.Now()
	c.expire(status.First)
	a.Complete = true
	for period, err := range s.archive.Slices(ctx, r, max(c.next, status.First), status.Next, c.found.Report) {
		if err != nil {
			return a, err
		}
		if period.Phase != runtime.History {
			c.add(slice{period.Batch, r.ID, period.Period})
		}
		c.next = period.Period + 1
		if time.Since(began) > chartTurn {
			a.Complete = c.next == status.Next
			break
		}
	}
	a.Span = c.span
	end := c.next
	if a.Complete {
		end = status.Next
	}
	a.Tuples = s.points(c, c.counts(status.First, end), status.First)
	a.warned = warningsOf(c.found)
	a.By = columnNames(r, c.labels)
	a.Groups = append([]string{}, first(slices.SortedFunc(maps.Keys(c.groups), compareNames), mostGroups)...)
	a.MoreGroups = len(c.groups) > mostGroups
	a.Lines = []lineAnswer{}
	drawn := c.drawn()
	for _, column := range c.figures {
		name := r.Schema[column].Name
		if drawn == nil {
			a.Lines = append(a.Lines, lineAnswer{name, nil, s.points(c, c.lines[lineKey{column: column}], status.First)})
		}
		for _, group := range drawn {
			a.Lines = append(a.Lines, lineAnswer{name, &group, s.points(c, c.lines[lineKey{column, true, group}], status.First)})
		}
	}
	return a, nil
}

// chart returns what has been read so far of an output, with lines for the chosen groups.
func (s *scene) chart(r runtime.Relation, status store.Status, chosen []string) *chart {
	key := fmt.Sprintf("%s %q", r.Name, chosen)
	if len(s.charts) >= mostCharts {
		maps.DeleteFunc(s.charts, func(other string, c *chart) bool { return c.chosen != nil && other != key })
	}
	if s.charts[key] == nil || len(s.charts[key].lines) == 0 { // with no periods yet, the first was not known
		s.charts[key] = newChart(r, status.First, chosen)
	}
	return s.charts[key]
}

func (s *scene) points(c *chart, l line, first int64) []point {
	id := func(e extreme) string {
		if e.isEmpty {
			return ""
		}
		return s.graph.TupleID(e.tuple)
	}
	return each(slices.Sorted(maps.Keys(l)), func(span int64) point {
		values := l[span]
		return point{
			moment: *s.moment(max(first, span*c.span)), Mean: values.mean, Min: values.least.value, Max: values.most.value,
			MinID: id(values.least), MaxID: id(values.most),
		}
	})
}
