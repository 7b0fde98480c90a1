package runtime

import (
	"context"
	"math"

	"github.com/surmise-spe/surmise/internal/core/snapshot"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/probops"
)

// A Plan is a checked operator with no state yet. It is immutable, so one graph
// serves any number of engines.
type Plan interface {
	Spec() Spec
	// Start returns the operator in its initial state.
	Start(Env) Operator
}

// An Env is what an operator may rely on for its whole life.
type Env struct {
	Clock Clock
	// Dict holds the strings of every batch that the operator will see or make.
	Dict *tuple.Dictionary
	// Name is the node's name, for messages.
	Name string
	// Inputs and Outputs are the relations that the operator reads and writes.
	Inputs, Outputs []Relation
}

// NewBatch returns an empty batch for the operator's first output.
func (e Env) NewBatch() *tuple.Batch { return tuple.NewBatch(e.Outputs[0].Schema, e.Dict) }

// An Operator is the state of one node and the step that advances it.
type Operator interface {
	// Step takes a batch for each input and returns one for each output; none is
	// nil. Period numbers rise but may skip. A table's batch is the same pointer
	// until the table changes, so an index of it can be kept. The step and the
	// slice of inputs are valid only during the call.
	//
	// The same state and inputs must give the same tuples in the same order.
	Step(step *Step, in []*tuple.Batch) ([]*tuple.Batch, error)
	// Due returns the first period, not before from, in which a step of the given
	// phase with no stream tuples would emit a tuple or a note, or make a difference
	// to any later step. It is [Never] if there is none. Other empty periods may or
	// may not be stepped, so too early an answer costs only time.
	Due(from int64, phase Phase) int64
	// Snapshot writes all that the operator carries from one period to the next.
	Snapshot(*snapshot.Encoder)
	// Restore reads a snapshot into an operator that has just been started.
	Restore(*snapshot.Decoder)
}

// Never is when an operator is due that only ever answers its input.
const Never int64 = math.MaxInt64

// Reactive gives Due to an operator that does nothing without a stream tuple.
type Reactive struct{}

// Due returns [Never].
func (Reactive) Due(int64, Phase) int64 { return Never }

// Stateless gives Snapshot and Restore to an operator that carries nothing over.
type Stateless struct{}

// Snapshot writes nothing.
func (Stateless) Snapshot(*snapshot.Encoder) {}

// Restore reads nothing.
func (Stateless) Restore(*snapshot.Decoder) {}

// A Phase says what kind of period a step is for.
type Phase uint8

// The phases. Their numbers are part of the store's format.
const (
	// Running is an ordinary period.
	Running Phase = iota
	// History is a period before the diagram's start. Only the clean stage sees
	// it, to remember its tuples at their priors.
	History
	// Draining is a period after the input has ended or before a long gap. The
	// clean stage does not see it, and streams are empty. Windows that are still
	// open close, and no other operator may make tuples out of nothing.
	Draining
)

// A Step is one operator's view of the period in hand.
type Step struct {
	// Context ends when the run is cancelled. A long computation checks it.
	Context context.Context
	Period  int64
	// Start is the period's first moment.
	Start tuple.Value
	Phase Phase
	// Horizon is the last period whose readings are known. It is Period, but for the
	// clean stage's node under hindsight. Ahead then has those later periods that
	// have readings, in order. The horizon stops at the end of the input.
	Horizon int64
	Ahead   []Preview
	// Edition rises when a table's change has the previews made anew.
	Edition int
	// Mint makes source events.
	Mint *probops.Mint
	// Trace is nil unless the period is being replayed for lineage.
	Trace *Trace

	node  *Node
	notes *[]Note
}

// A Preview is a node's input in a period that has not run yet. Its streams have
// the tuples, rows and probabilities that they will have then, but other events.
type Preview struct {
	Period int64
	// Batches has a batch for each input of the node. Those of tables are not to be used.
	Batches []*tuple.Batch
}

// Note reports something about this period, beside its results. An empty
// subject means the node itself. A count of zero is dropped.
func (s *Step) Note(note Note) {
	if note.Count == 0 || s.notes == nil {
		return
	}
	if note.Subject == "" {
		note.Subject = s.node.Name
	}
	*s.notes = append(*s.notes, note)
}

// Fork returns the step for a part of the work that runs on another goroutine.
// It has a mint and a trace of its own, and its notes go to the given list.
func (s *Step) Fork(notes *[]Note) *Step {
	fork := *s
	fork.Mint = new(probops.Mint)
	fork.notes = notes
	if s.Trace != nil {
		fork.Trace = new(Trace)
	}
	return &fork
}
