package provenance

import (
	"context"
	"io"

	"github.com/surmise-spe/surmise/provenance/internal/lineage"
	"github.com/surmise-spe/surmise/provenance/internal/report"
)

// Find returns the _id of the one tuple of a node, stream or table that meets the
// conditions, in the period that holds a time, or in any if that is empty. If there
// are several, the error lists some. An _id in place of the name stands for itself.
func (s *Store) Find(ctx context.Context, name, at string, conditions ...string) (id string, err error) {
	ref, err := s.archive.Choose(ctx, lineage.Choice{Name: name, At: at, Where: conditions})
	if err != nil {
		return "", err
	}
	return s.archive.Graph.TupleID(ref), nil
}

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
	checked
	graph *lineage.Graph
}

func wrap(graph *lineage.Graph, err error) (*Lineage, error) {
	if err != nil {
		return nil, err
	}
	return &Lineage{checked{&graph.Findings}, graph}, nil
}

// IDs returns the _id of every tuple, starting with the one asked about.
func (l *Lineage) IDs() []string {
	ids := make([]string, len(l.graph.Tuples))
	for i, t := range l.graph.Tuples {
		ids[i] = l.graph.Archive.Graph.TupleID(t.Ref)
	}
	return ids
}

// Write writes the answer as "text", "jsonl", "dot" or "prov". The store must
// still be open.
func (l *Lineage) Write(w io.Writer, format string) error {
	return report.Write(w, l.graph, report.Options{Format: format, Limit: report.DefaultLimit})
}

// WriteText writes the answer as text, with at most limit tuples of each group, or
// with all if that is 0.
func (l *Lineage) WriteText(w io.Writer, limit int) error {
	return report.Write(w, l.graph, report.Options{Format: "text", Limit: limit})
}
