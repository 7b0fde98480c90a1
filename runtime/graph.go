package runtime

import (
	"math"
	"slices"
	"strings"

	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// An ID is a relation's position in its [Graph].
type ID int

// A Kind says where a relation's tuples come from.
type Kind uint8

// The kinds of relation.
const (
	// Table is given to every step whole. It has no time column.
	Table Kind = iota
	// Readings is a stream's rows before they merge, given to the step period by
	// period. Its schema is the stream's, then the prob column as a float.
	Readings
	// Raw is a stream as read, made by a [Merge]. Its name is "Raw(name)" if the
	// clean stage works on the stream, and the stream's own name otherwise. The result
	// of an operator is Raw too, if the clean stage works on that.
	Raw
	// Cleaned is an output of the clean stage.
	Cleaned
	// Derived is the output of an operator.
	Derived
	// Incoming is, under hindsight, a stream's readings as they come into sight,
	// some periods before their own. It has the schema of [Readings].
	Incoming
)

// A Relation is anything that has tuples: a table, a stream or a node's output.
type Relation struct {
	ID     ID
	Name   string
	Kind   Kind
	Schema tuple.Schema
	// Key lists the key columns of a table or of a stream. Only in a cleaned node may
	// two tuples of a period have one key.
	Key []int
	// BeforeCleaning marks the result of an operator that runs before the clean stage.
	BeforeCleaning bool
	// MayEstimate means that its batches can have margins.
	MayEstimate bool
	// Incoming is set for Readings under hindsight.
	Incoming ID
	// Definition is a hash of how it is made, and of all that it is made from.
	Definition string
	// Chain is nil unless its periods are linked, and some operator needs the links.
	Chain *Chain
}

// A Node is one operator and its place in a [Graph].
type Node struct {
	Name            string
	Plan            Plan
	Inputs, Outputs []ID
}

// NoStart is the Start of a graph with no history periods.
const NoStart = math.MinInt64

// A Graph is a compiled diagram. It is immutable.
type Graph struct {
	Clock Clock
	// Start is the first period that is not history, or NoStart.
	Start int64
	// Hindsight is how many periods ahead the clean stage may look.
	Hindsight  int64
	Arithmetic Arithmetic
	Relations  []Relation
	// Clean holds a Merge for each stream, the operators before cleaning, which keep
	// no state, and then the clean stage, if there is one. Query holds the other
	// operators. Each node follows those that it reads.
	Clean, Query []Node
	// Parts lists what may have state. Their names are in lower case.
	Parts []Part
}

// Find returns the relation with the given name, ignoring case. A stream that is
// not cleaned is its own raw form.
func (g *Graph) Find(name string) (Relation, bool) {
	for _, r := range g.Relations {
		if strings.EqualFold(r.Name, name) || r.Kind == Raw && strings.EqualFold("Raw("+r.Name+")", name) {
			return r, true
		}
	}
	return Relation{}, false
}

// OfKind returns the relations of one kind.
func (g *Graph) OfKind(kind Kind) []Relation {
	var found []Relation
	for _, r := range g.Relations {
		if r.Kind == kind {
			found = append(found, r)
		}
	}
	return found
}

// InputOf returns the relation in which a step is given a stream's readings.
func (g *Graph) InputOf(readings ID) ID {
	if g.Hindsight > 0 {
		return g.Relations[readings].Incoming
	}
	return readings
}

// IsInput reports whether a step is given a relation, and does not make it.
func (g *Graph) IsInput(id ID) bool {
	kind := g.Relations[id].Kind
	return kind == Table || kind == Incoming || kind == Readings && g.Hindsight == 0
}

// Cleans reports whether a node is the clean block.
func (g *Graph) Cleans(node Node) bool { return g.Relations[node.Outputs[0]].Kind == Cleaned }

// Prepares reports whether a node is an operator before cleaning.
func (g *Graph) Prepares(node Node) bool { return g.Relations[node.Outputs[0]].BeforeCleaning }

// Operators returns the operators before cleaning, and then the others.
func (g *Graph) Operators() []Node {
	before := slices.DeleteFunc(slices.Clone(g.Clean), func(node Node) bool { return !g.Prepares(node) })
	return append(before, g.Query...)
}

// AddIncoming completes a graph that has hindsight.
func (g *Graph) AddIncoming() {
	for _, r := range g.OfKind(Readings) {
		name := "Incoming" + strings.TrimPrefix(r.Name, "Readings")
		incoming := g.Add(Relation{Name: name, Kind: Incoming, Schema: r.Schema})
		g.Relations[r.ID].Incoming = incoming
	}
}

// Add appends a relation to a graph that is being built, and returns its ID.
func (g *Graph) Add(r Relation) ID {
	r.ID = ID(len(g.Relations))
	g.Relations = append(g.Relations, r)
	return r.ID
}

func (g *Graph) relations(ids []ID) []Relation {
	found := make([]Relation, len(ids))
	for i, id := range ids {
		found[i] = g.Relations[id]
	}
	return found
}

// A Period is the input of one step, and then its result.
type Period struct {
	Number int64
	Phase  Phase
	// Horizon is the last period whose readings are known.
	Horizon int64
	// Dict holds the strings of all the batches. When it differs from the last
	// period's, the engine moves its state over, and the old one can be freed.
	Dict *tuple.Dictionary
	// Batches has a batch for each relation, by ID. The caller fills in the
	// graph's inputs, with readings put in order by an [Arranger]; the step fills in
	// the rest, so that none is nil.
	Batches []*tuple.Batch
	// Notes are appended by the step.
	Notes []Note
	// Trace, if set, asks the operators for their links.
	Trace *Trace
}

// NewPeriod returns a period with no batches yet.
func (g *Graph) NewPeriod(number int64, phase Phase, dict *tuple.Dictionary) *Period {
	return &Period{Number: number, Phase: phase, Horizon: number, Dict: dict, Batches: make([]*tuple.Batch, len(g.Relations))}
}

// A Slice is one period of a relation.
type Slice struct {
	Period int64
	Phase  Phase
	*tuple.Batch
}
