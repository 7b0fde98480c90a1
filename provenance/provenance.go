// Package provenance keeps a run in a store, and explains its results.
//
// The store holds no lineage. Each operator's coarse-grained spec says which
// periods a result can depend on, and replaying those finds the very tuples.
// docs/lineage.md describes the answers and their formats.
package provenance

import (
	"context"
	"io"

	"github.com/surmise-spe/surmise"
	"github.com/surmise-spe/surmise/internal/app/embedded"
	"github.com/surmise-spe/surmise/provenance/lineage"
	"github.com/surmise-spe/surmise/provenance/report"
)

// A Store is a stored run, open for reading. It is safe for concurrent use, and
// the run may still be going.
type Store struct {
	archive *lineage.Archive
}

// Open opens the store that `surmise run --store` or [Start] wrote in dir.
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

// Why returns the tuples behind the one with the given _id. Where state carries
// over it names the earlier tuples, and goes on through them follow times.
func (s *Store) Why(ctx context.Context, id string, follow int) (*Lineage, error) {
	ref, err := s.archive.ParseID(id)
	if err != nil {
		return nil, err
	}
	return wrap(s.archive.Why(ctx, ref, follow))
}

// Impact returns the tuples that the one with the given _id bore on. It follows
// carried state, row windows and tables for the given number of periods.
func (s *Store) Impact(ctx context.Context, id string, periods int) (*Lineage, error) {
	ref, err := s.archive.ParseID(id)
	if err != nil {
		return nil, err
	}
	return wrap(s.archive.Impact(ctx, ref, periods))
}

// A Lineage is the answer to [Store.Why] or [Store.Impact].
type Lineage struct {
	graph *lineage.Graph
}

func wrap(graph *lineage.Graph, err error) (*Lineage, error) {
	if err != nil {
		return nil, err
	}
	return &Lineage{graph}, nil
}

// IDs returns the _id of every tuple, starting with the one asked about.
func (l *Lineage) IDs() []string {
	ids := make([]string, len(l.graph.Tuples))
	for i, t := range l.graph.Tuples {
		ids[i] = l.graph.Archive.Graph.TupleID(t.Ref)
	}
	return ids
}

// Warnings says where the answer is incomplete, or the replay did not reproduce
// the store. It is empty for a whole and checked answer.
func (l *Lineage) Warnings() []string { return report.Warnings(l.graph) }

// Verified reports whether all that was recomputed for the answer has been found to
// be what the run had. It is false if Warnings says otherwise, and for periods that were
// stored before stores had digests.
func (l *Lineage) Verified() bool { return len(l.graph.Differences) == 0 && !l.graph.Undigested }

// Write writes the answer as "text", "jsonl", "dot" or "prov". The store must
// still be open.
func (l *Lineage) Write(w io.Writer, format string) error {
	return report.Write(w, l.graph, report.Options{Format: format, Limit: report.DefaultLimit})
}
