// Package provenance keeps a run in a store, and answers questions about it.
//
// The store holds no lineage. Each operator's coarse-grained spec says which
// periods a result can depend on, and replaying those finds the very tuples.
// docs/lineage.md describes the answers and their formats.
//
// Times are given as the diagram's outputs write them: "2026-03-01T12:00:05Z", or "5"
// if its period is a plain number. A timestamp may lack its offset, its seconds or its
// time of day. A condition has the form "COLUMN=VALUE", in which no value means null.
package provenance

import (
	"errors"
	"fmt"
	"math"

	"github.com/surmise-spe/surmise"
	"github.com/surmise-spe/surmise/internal/app/embedded"
	"github.com/surmise-spe/surmise/provenance/internal/lineage"
	"github.com/surmise-spe/surmise/provenance/internal/store"
)

// Format returns the version of the format in which stores are written.
func Format() int { return store.Version }

// A Store is a stored run, open for reading. It is safe for concurrent use, and
// the run may still be going.
type Store struct {
	archive *lineage.Archive
}

// Open opens the store that `surmise run --store` or a [Recorder] wrote in dir.
func Open(dir string) (*Store, error) { return OpenWith(dir) }

// OpenWith opens a store whose diagrams use a program's own functions or operators.
func OpenWith(dir string, extensions ...surmise.Extension) (*Store, error) {
	all, err := embedded.Register(extensions)
	if err != nil {
		return nil, err
	}
	archive, err := lineage.Open(dir, all)
	if err != nil {
		return nil, err
	}
	return &Store{archive}, nil
}

// Close releases the store.
func (s *Store) Close() error { return s.archive.Close() }

// A Span is the periods from the one that holds From to the one that holds To. Where
// a time is empty, it goes as far as the store does.
type Span struct {
	From, To string
}

// periods returns a span as [from, to), and notes if retention has removed some of it.
func (s *Store) periods(span Span, found *findings) (from, to int64, err error) {
	from, fromErr := s.archive.ParsePeriod(span.From, math.MinInt64)
	last, toErr := s.archive.ParsePeriod(span.To, math.MaxInt64-1)
	status, err := s.archive.Status()
	if err := errors.Join(fromErr, toErr, err); err != nil {
		return 0, 0, err
	}
	if last < from {
		return 0, 0, fmt.Errorf("the end, %s, is before the start, %s", span.To, span.From)
	}
	if status.Expired && from < status.First {
		found.Warn("retention has removed the periods before " + s.archive.Graph.Clock.Text(status.First))
	}
	return max(from, status.First), min(last+1, status.Next), nil
}
