package lineage

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// ParseID reads an _id.
func (a *Archive) ParseID(id string) (runtime.Ref, error) {
	parts := strings.Split(strings.TrimSpace(id), ":")
	if len(parts) == 3 {
		period, periodErr := strconv.ParseInt(parts[1], 10, 64)
		row, rowErr := strconv.ParseUint(parts[2], 10, 31)
		if periodErr == nil && rowErr == nil {
			r, err := a.Relation(parts[0])
			return runtime.Ref{Relation: r.ID, Period: period, Row: int32(row)}, err
		}
	}
	return runtime.Ref{}, fmt.Errorf("%q is not an _id, which is NAME:PERIOD:ROW as in result:5:0", id)
}

// Relation returns the relation with the given name.
func (a *Archive) Relation(name string) (runtime.Relation, error) {
	if r, ok := a.Graph.Find(name); ok {
		return r, nil
	}
	// A stream that nothing cleans is its own raw form.
	if inner, ok := strings.CutPrefix(strings.ToLower(name), "raw("); ok {
		if r, ok := a.Graph.Find(strings.TrimSuffix(inner, ")")); ok && r.Kind == runtime.Raw {
			return r, nil
		}
	}
	var names []string
	for _, r := range a.Graph.Relations {
		names = append(names, r.Name)
	}
	return runtime.Relation{}, fmt.Errorf("the diagram has no %q; it has %s", name, strings.Join(names, ", "))
}

// ParseTime reads a time as the diagram's outputs write it. A timestamp may lack
// its offset, its seconds or its time of day.
func (a *Archive) ParseTime(text string) (tuple.Value, error) { return ParseTime(a.Graph.Clock, text) }

// ParsePeriod returns the period that holds a time, or another if the time is empty.
func (a *Archive) ParsePeriod(text string, otherwise int64) (int64, error) {
	if text == "" {
		return otherwise, nil
	}
	t, err := a.ParseTime(text)
	return a.Graph.Clock.Period(t), err
}

// ParseTime is [Archive.ParseTime] for any clock. A timestamp may also be "now".
func ParseTime(clock runtime.Clock, text string) (tuple.Value, error) {
	if clock.Type == tuple.Timestamp && strings.EqualFold(text, "now") {
		return tuple.Value(time.Now().UnixNano()), nil
	}
	if clock.Type == tuple.Tick {
		number, err := strconv.ParseFloat(text, 64)
		if ticks := math.Round(number * tuple.TicksPerUnit); err == nil && math.Abs(ticks) < math.MaxInt64 {
			return tuple.Value(ticks), nil
		}
		return 0, fmt.Errorf("%q is not a time: this diagram's times are plain numbers", text)
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		t, err := time.ParseInLocation(layout, strings.Replace(text, " ", "T", 1), clock.Zone)
		if err == nil && time.Unix(0, t.UnixNano()).Equal(t) {
			return tuple.Value(t.UnixNano()), nil
		}
	}
	return 0, fmt.Errorf("%q is not a time such as 2024-03-01T12:00:05Z", text)
}

// A Choice picks out tuples.
type Choice struct {
	// Name is an _id, or the name of a relation.
	Name string
	// At, unless empty, is a time in the wanted period.
	At string
	// Where holds conditions of the form COLUMN=VALUE. An empty value is null.
	Where []string
}

// maxCandidates is how many tuples the error for a vague choice lists.
const maxCandidates = 10

// Choose returns the one tuple that a choice picks out.
func (a *Archive) Choose(ctx context.Context, choice Choice) (runtime.Ref, error) {
	if strings.Contains(choice.Name, ":") {
		if choice.At != "" || len(choice.Where) > 0 {
			return runtime.Ref{}, fmt.Errorf("%s already names one tuple; a time and column values go with a node's name", choice.Name)
		}
		return a.ParseID(choice.Name)
	}
	found, err := a.Find(ctx, choice, maxCandidates+1)
	switch {
	case err != nil:
		return runtime.Ref{}, err
	case len(found) == 0:
		return runtime.Ref{}, fmt.Errorf("no tuple of %s matches", choice.Name)
	case len(found) == 1:
		return found[0].Ref, nil
	}
	var list strings.Builder
	for _, t := range found[:min(len(found), maxCandidates)] {
		fmt.Fprintf(&list, "\n  %s", Describe(a.Graph, t))
	}
	if len(found) > maxCandidates {
		list.WriteString("\n  and more")
	}
	return runtime.Ref{}, fmt.Errorf("several tuples of %s match; give an _id, a time or more column values:%s", choice.Name, list.String())
}

// Find returns the first tuples, up to limit, of a relation that a choice allows.
func (a *Archive) Find(ctx context.Context, choice Choice, limit int) ([]*Tuple, error) {
	relation, err := a.Relation(choice.Name)
	if err != nil {
		return nil, err
	}
	from := int64(math.MinInt64)
	to := int64(math.MaxInt64)
	if choice.At != "" {
		at, err := a.ParseTime(choice.At)
		if err != nil {
			return nil, err
		}
		from = a.Graph.Clock.Period(at)
		to = from + 1
		if _, err := a.Summary(from); err != nil {
			return nil, err
		}
	}
	relation = a.Widest(relation.ID, from, to)
	filter, err := a.ParseFilter(relation, choice.Where)
	if err != nil {
		return nil, err
	}
	var found []*Tuple
	for slice, err := range a.Slices(ctx, relation, from, to, nil) {
		if err != nil {
			return nil, err
		}
		for _, ref := range runtime.Refs(relation.ID, slice.Period, filter.Rows(slice.Batch)...) {
			found = append(found, &Tuple{Ref: ref, Batch: slice.Batch})
			if len(found) == limit {
				return found, nil
			}
		}
	}
	return found, nil
}
