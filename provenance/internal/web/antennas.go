package web

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/surmise-spe/surmise/internal/app/summary"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// An antennaState is known from the tracker's verdict, and from whether the antenna has just read anything.
type antennaState string

const (
	antennaDark      antennaState = "dark"
	antennaNeverRead antennaState = "never read"
	antennaQuiet     antennaState = "quiet"
	antennaWorking   antennaState = "working"
)

var worstAntennasFirst = []antennaState{antennaDark, antennaNeverRead, antennaQuiet, antennaWorking}

type antennasAnswer struct {
	moment
	warned
	Counts   map[antennaState]int `json:"counts"`
	Antennas []*antennaAnswer     `json:"antennas"`
	// Searched is how far back the search for last reads went, if it was cut short.
	Searched *moment `json:"searched,omitempty"`
}

type antennaAnswer struct {
	Name  string       `json:"name"`
	Place string       `json:"place"`
	State antennaState `json:"state"`
	// Since is the first period of its silence, if that is known.
	Since    *moment  `json:"since"`
	Reads    int64    `json:"reads"`
	Tags     float64  `json:"tags"`
	ReadRate *float64 `json:"read_rate"`
}

func (s *scene) antennas(ctx context.Context, q *query) (a antennasAnswer, err error) {
	o, err := s.timeline.now(ctx)
	r := s.relation(q)
	period := q.period(o.latest())
	paging := q.paging()
	if !summary.IsHealth(r) {
		_ = q.blame(fmt.Errorf("%s is not Antennas(STREAM)", r.Name))
	}
	if err = cmp.Or(err, q.fault); err != nil {
		return a, err
	}
	b, err := s.slice(ctx, q, r, period)
	if err != nil {
		return a, err
	}
	a.moment = *s.moment(period)
	a.Counts = map[antennaState]int{}
	all := make([]*antennaAnswer, b.Len)
	for row := range all {
		all[row] = s.antenna(b.Batch, row)
		a.Counts[all[row].State]++
	}
	slices.SortFunc(all, func(x, y *antennaAnswer) int {
		return cmp.Or(slices.Index(worstAntennasFirst, x.State)-slices.Index(worstAntennasFirst, y.State), compareNames(x.Name, y.Name))
	})
	a.Antennas = pageOf(all, paging)
	a.Searched, err = s.dateSilences(ctx, q, r, period, a.Antennas)
	a.warned = warningsOf(q.found)
	return a, err
}

// antenna reads a tuple of Antennas(s). Its own columns come last, after any partition's.
func (s *scene) antenna(b *tuple.Batch, row int) *antennaAnswer {
	value := func(name string) tuple.Value { return b.Cols[b.Schema.Index(name)][row] }
	place := b.Schema.Index("antenna") + 1
	a := &antennaAnswer{
		Name: label(b, row, between(1, place)), Place: label(b, row, []int{place}),
		State: antennaWorking, Reads: int64(value("reads")), Tags: value("tags").Float(),
	}
	if rate := value("read_rate"); rate != tuple.Null {
		a.ReadRate = new(rate.Float())
	}
	if since := b.Schema.Index("since"); since >= 0 && b.Cols[since][row] != tuple.Null {
		a.Since = s.moment(s.graph.Clock.Period(b.Cols[since][row]))
	}
	switch {
	case value("dark") == tuple.True:
		a.State = antennaDark
	case value("dark") == tuple.Null:
		a.State = antennaNeverRead
	case a.Reads == 0:
		a.State = antennaQuiet
	}
	return a
}

// dateSilences finds the last reads of the silent antennas that the tracker gives no time for.
func (s *scene) dateSilences(ctx context.Context, q *query, health runtime.Relation, period int64, list []*antennaAnswer) (*moment, error) {
	stream, _ := s.graph.Find(strings.TrimSuffix(strings.TrimPrefix(health.Name, "Antennas("), ")"))
	columns := slices.Clone(s.axes[stream.ID].place)
	if partition := stream.Schema.Index(s.archive.Diagram.Partition); partition >= 0 {
		columns = slices.Insert(columns, 0, partition)
	}
	undated := map[string]*antennaAnswer{}
	for _, a := range list {
		if a.Since == nil && a.Reads == 0 && a.State != antennaNeverRead && columns != nil {
			undated[a.Name] = a
		}
	}
	left := len(undated)
	visit := func(b slice) {
		_, names := distinct(b.Batch, columns)
		for _, name := range names {
			a := undated[name]
			if a != nil && a.Since == nil {
				left--
			}
			if a != nil && (a.Since == nil || a.Since.Period <= b.period) {
				a.Since = s.moment(b.period + 1)
			}
		}
	}
	return s.lookBack(ctx, q, readingsOf(s.graph, stream), period-1, visit, func() bool { return left == 0 })
}
