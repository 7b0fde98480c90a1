package lineage

import (
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/provenance/internal/replay"
	"github.com/surmise-spe/surmise/runtime"
)

// A Graph is the lineage of one tuple, backwards or forwards. Links may form
// cycles, since rivals bear on each other.
type Graph struct {
	Archive *Archive
	// Forward tells an answer of [Archive.Impact] from one of [Archive.Why].
	Forward bool
	// Tuples begins with the tuple that was asked about.
	Tuples []*Tuple
	Links  []*Link
	// Notes are those of the first tuple's period.
	Notes []runtime.Note
	replay.Findings
}

// A Tuple is a vertex of a [Graph].
type Tuple struct {
	// Ref names a table's row by the first stored period of the table's version.
	runtime.Ref
	// Batch holds the tuple at Row. It is nil if the tuple cannot be had, and the
	// graph's Gaps or Differences then say why.
	Batch *tuple.Batch
	// Causes are the graph's links that have the tuple among their outputs.
	Causes []*Link
	// Earlier marks a tuple that bore on the result through carried state, and
	// whose own causes were not followed.
	Earlier bool
}

// P returns the tuple's probability.
func (t *Tuple) P() float64 {
	if t.Batch == nil {
		return 1
	}
	return t.Batch.Events.P(int(t.Row))
}

// IsFixUp reports whether cleaning added the tuple, which was never read.
func (t *Tuple) IsFixUp() bool {
	return t.Batch != nil && t.Batch.FixUps != nil && t.Batch.FixUps[t.Row]
}

// A Link is a [runtime.Link] among the tuples of a graph. In an impact it may have
// no outputs, and then says why its input came to nothing.
type Link struct {
	Role            runtime.Role
	Rule, Detail    string
	Inputs, Outputs []*Tuple
}
