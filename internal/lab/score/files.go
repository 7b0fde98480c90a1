package score

import (
	"context"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/surmise-spe/surmise/connectors"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// Files says how to read sightings from files that share their columns' names.
type Files struct {
	Clock runtime.Clock
	Time  string
	By    []string
	At    string
	// Stdin is read for the location "-".
	Stdin io.Reader
}

// Inputs holds the locations of the files. Raw and its Signal column are optional.
type Inputs struct {
	Cleaned, Truth string
	Raw, Signal    string
}

// A Report holds the scores of the usual filters, and then the cleaned stream's.
type Report struct {
	// Rows is the number of sightings of the truth that were scored.
	Rows int
	// Changes is the number of times that a tag really changed its place in them.
	Changes int
	Scores  []Score
}

// Score reads the files and scores them.
func (f Files) Score(ctx context.Context, in Inputs, warmUp int64) (Report, error) {
	l := loader{Files: f, dict: tuple.NewDictionary(), tags: tuple.NewKeys(len(f.By))}
	truth, err := l.load(ctx, "truth", in.Truth, endpoint.Field{})
	if err != nil {
		return Report{}, err
	}
	trial := NewTrial(truth, warmUp)
	if trial.Len() == 0 {
		return Report{}, fmt.Errorf("%s has no rows to score after %d periods of warm-up; set --warm-up", in.Truth, warmUp)
	}
	report := Report{Rows: trial.Len(), Changes: trial.Changes()}
	tags := tuple.Value(l.tags.Len())
	if in.Raw != "" {
		readings, err := l.load(ctx, "readings", in.Raw, endpoint.Field{Name: in.Signal, Type: tuple.Float})
		if err != nil {
			return Report{}, err
		}
		raw, lastSeen, vote := trial.Baselines(readings)
		report.Scores = append(report.Scores, raw, lastSeen, vote)
		if in.Signal != "" {
			report.Scores = append(report.Scores, trial.Strongest(readings))
		}
	}
	cleaned, err := l.load(ctx, "cleaned", in.Cleaned, endpoint.Field{Name: "p", Type: tuple.Float, Prob: true})
	if err != nil {
		return Report{}, err
	}
	if !slices.ContainsFunc(cleaned, func(s Sighting) bool { return s.Tag < tags }) {
		return Report{}, fmt.Errorf("%s has none of the truth's tags; check --by", in.Cleaned)
	}
	report.Scores = append(report.Scores, trial.Cleaned(cleaned))
	return report, nil
}

// A loader numbers the tags and places of all files alike.
type loader struct {
	Files
	dict *tuple.Dictionary
	tags *tuple.Keys
}

// load reads a file's sightings, with their weights if that field has a name.
func (l loader) load(ctx context.Context, name, location string, weight endpoint.Field) ([]Sighting, error) {
	const at, by = 1, 2 // their positions
	fields := []endpoint.Field{{Name: l.Time, Type: l.Clock.Type}, {Name: l.At, Type: tuple.String}}
	for _, column := range l.By {
		fields = append(fields, endpoint.Field{Name: column, Type: tuple.String})
	}
	named := len(fields)
	// An empty probability counts as 1, and an empty signal as the weakest.
	missing := 1.0
	if weight.Name != "" {
		fields = append(fields, weight)
		if !weight.Prob {
			missing = -math.MaxFloat64
		}
	}
	var (
		sightings []Sighting
		tags      []int32
	)
	options := connectors.ReadOptions{
		Zone:       l.Clock.Zone,
		Stdin:      l.Stdin,
		Borrow:     true,
		Dictionary: func() *tuple.Dictionary { return l.dict },
	}
	err := connectors.Read(ctx, endpoint.Source{Name: name, Location: location, Fields: fields}, options, func(b *tuple.Batch) error {
		for c, column := range b.Cols[:named] {
			if row := slices.Index(column, tuple.Null); row >= 0 {
				return fmt.Errorf("%s: row %d has no %s", location, len(sightings)+row+1, fields[c].Name)
			}
		}
		tags = l.tags.Add(tags, b.Cols[by:named], b.Len)
		for row, tag := range tags {
			s := Sighting{Period: l.Clock.Period(b.Cols[0][row]), Tag: tuple.Value(tag), Place: b.Cols[at][row], Weight: missing}
			if len(b.Cols) > named && b.Cols[named][row] != tuple.Null {
				s.Weight = b.Cols[named][row].Float()
			}
			sightings = append(sightings, s)
		}
		return nil
	})
	return sightings, err
}
