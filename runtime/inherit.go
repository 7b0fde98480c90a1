package runtime

import (
	"slices"
	"strings"

	"github.com/surmise-spe/surmise/internal/core/snapshot"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// A Part is something in a graph that may have state: a node, or a model or a
// constraint of the clean block. After an edit of the diagram it can take over the
// state of a part with the same name and definition.
type Part struct {
	Name string
	// Definition is a hash of all that the meaning of its state depends on.
	Definition string
	// Reach is how many earlier periods it must see to know all that it would have
	// known. If Open, no number is enough, but that many make a fair start.
	Reach int64
	Open  bool
	// Cleaning means that it is in the clean block, and Minor that users need not hear of it.
	Cleaning, Minor bool
}

// PartsOf returns a node's parts.
func (g *Graph) PartsOf(node Node) (parts []Part) {
	cleans := g.Cleans(node)
	for _, part := range g.Parts {
		if part.Cleaning && cleans || !part.Cleaning && strings.EqualFold(part.Name, node.Name) {
			parts = append(parts, part)
		}
	}
	return parts
}

// cleanBlock is the part that holds those of the clean block. No node can have its name.
const cleanBlock = "(clean)"

// An Inheritance is the state that a new engine takes from one that ran another diagram.
type Inheritance struct {
	From *Engine
	// Takes says which parts, by name.
	Takes func(part string) bool
}

// A midwayJoiner is an operator that would take all that it first sees for news.
type midwayJoiner interface {
	// JoinMidway says, before the first step, that the run has a past.
	JoinMidway()
}

// Inherit returns an engine for the middle of a run, with the given state. No
// readings wait in it under hindsight.
func Inherit(g *Graph, dict *tuple.Dictionary, inheritances ...Inheritance) (*Engine, error) {
	e := NewEngine(g, State{})
	e.clean.start(dict)
	e.query.start(dict)
	for _, inheritance := range inheritances {
		if err := e.clean.inherit(&inheritance.From.clean, inheritance.Takes); err != nil {
			return nil, err
		}
		if err := e.query.inherit(&inheritance.From.query, inheritance.Takes); err != nil {
			return nil, err
		}
	}
	for _, o := range e.query.operators {
		inherited := slices.ContainsFunc(inheritances, func(i Inheritance) bool { return i.Takes(o.partName()) })
		if joiner, ok := o.Operator.(midwayJoiner); ok && !inherited {
			joiner.JoinMidway()
		}
	}
	return e, nil
}

func (s *stage) inherit(from *stage, takes func(part string) bool) error {
	from.startOn(s.dict)
	if from.broken != nil {
		return from.broken
	}
	s.mint.Next = max(s.mint.Next, from.mint.Next)
	encoder := snapshot.NewEncoder(from.dict)
	encoder.Portable = true
	encoder.Parts(from.operatorParts())
	decoder := snapshot.NewDecoder(encoder.Data(), s.dict)
	decoder.Transfer = &snapshot.Transfer{Takes: func(part string) bool { return part == cleanBlock || takes(part) }}
	for _, r := range from.graph.Relations {
		namesake, _ := s.graph.Find(r.Name)
		decoder.Transfer.Relations = append(decoder.Transfer.Relations, int(namesake.ID))
	}
	decoder.Parts(s.operatorParts())
	return decoder.Err()
}

func (o started) partName() string {
	if o.cleans {
		return cleanBlock
	}
	return strings.ToLower(o.node.Name)
}

// Branch makes the engine's later source events differ from all that the engine
// which it inherited from will make, so that state from both can meet again.
func (e *Engine) Branch() {
	const stride = 1 << 36
	e.clean.mint.Next += stride
	e.query.mint.Next += stride
}

// Waiting returns the readings that the engine has been given under hindsight, and
// whose periods have not run.
func (e *Engine) Waiting() (arrivals []Arrival, err error) {
	a := e.clean.lookahead
	if a == nil {
		return nil, nil
	}
	e.clean.startOn(tuple.NewDictionary())
	for _, waiting := range e.clean.lookahead.waiting {
		for i, readings := range waiting.readings {
			if readings != nil {
				arrivals = append(arrivals, Arrival{Stream: a.streams[i].ID, Readings: readings, Last: waiting.number})
			}
		}
	}
	return arrivals, e.clean.broken
}
