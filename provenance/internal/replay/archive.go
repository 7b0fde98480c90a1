// Package replay runs a stored run again: to read what the store does not keep, to
// resume it, and to carry it over to an edited diagram. Whatever it recomputes, it
// checks against the store.
//
// Each epoch of a store numbers its relations in its own way. This package hides
// that behind one catalogue, in which a name has one number through all epochs.
package replay

import (
	"fmt"
	"slices"
	"strings"

	"github.com/surmise-spe/surmise/diagrams"
	"github.com/surmise-spe/surmise/provenance/internal/store"
	"github.com/surmise-spe/surmise/runtime"
)

// An Archive is a store with its diagrams compiled. It is safe for concurrent
// use, and a run may be adding to the store.
type Archive struct {
	Store *store.Reader
	// Diagram is that of the last epoch.
	Diagram *diagrams.Diagram
	// Graph is the catalogue: that diagram's graph, and then the relations that only
	// earlier ones had.
	Graph  *runtime.Graph
	Epochs []*Epoch
}

// An Epoch is one of a store's, tied to the catalogue.
type Epoch struct {
	*store.Epoch
	// Diagram and View are nil if the epoch has a Fault. View is its graph in the
	// catalogue's numbers, to read specs from and not to run.
	Diagram *diagrams.Diagram
	View    *runtime.Graph
	// listed has the catalogue's number of each of its relations, and own the
	// reverse, or -1.
	listed, own []runtime.ID
	makers      []*runtime.Node // by the catalogue's numbers
	// renumbered is false if its numbers are the catalogue's.
	renumbered bool
	warmUp     warmUpLineage
}

// A compiler compiles stored diagrams, and keeps them.
type compiler struct {
	extensions diagrams.Extensions
	compiled   map[*store.Epoch]*diagrams.Diagram
}

func newCompiler(extensions diagrams.Extensions) compiler {
	return compiler{extensions, map[*store.Epoch]*diagrams.Diagram{}}
}

func (c compiler) compile(e *store.Epoch) (*runtime.Graph, error) {
	diagram, err := diagrams.Recompile(e.Filename, []byte(e.Text), c.extensions, e.Arithmetic)
	if err != nil {
		return nil, fmt.Errorf("its diagram does not compile:\n%w", err)
	}
	c.compiled[e] = diagram
	return diagram.Graph, nil
}

// Open opens the store in dir, whose diagrams may use the given extensions.
func Open(dir string, extensions diagrams.Extensions) (*Archive, error) {
	c := newCompiler(extensions)
	reader, err := store.Open(dir, c.compile)
	if err != nil {
		return nil, err
	}
	return newArchive(reader, c), nil
}

func newArchive(reader *store.Reader, c compiler) *Archive {
	a := &Archive{Store: reader, Diagram: c.compiled[reader.Latest()], Graph: new(*reader.Latest().Graph)}
	a.Graph.Relations = slices.Clone(a.Graph.Relations)
	for _, stored := range reader.Epochs {
		a.Epochs = append(a.Epochs, &Epoch{Epoch: stored})
	}
	numbers := map[string]runtime.ID{}
	for _, r := range a.Graph.Relations {
		numbers[strings.ToLower(r.Name)] = r.ID
	}
	for _, e := range slices.Backward(a.Epochs) {
		if e.Fault == nil {
			e.Diagram = c.compiled[e.Epoch]
			e.enter(a.Graph, numbers)
		}
	}
	for _, e := range a.Epochs {
		if e.Fault == nil {
			e.makeView(a.Graph)
		}
	}
	return a
}

// enter lists the epoch's relations in a catalogue.
func (e *Epoch) enter(catalogue *runtime.Graph, numbers map[string]runtime.ID) {
	for _, r := range e.Graph.Relations {
		name := strings.ToLower(r.Name)
		if _, known := numbers[name]; !known {
			numbers[name] = catalogue.Add(
				runtime.Relation{Name: r.Name, Kind: r.Kind, Schema: r.Schema, Key: r.Key, MayEstimate: r.MayEstimate},
			)
		}
		e.listed = append(e.listed, numbers[name])
		e.renumbered = e.renumbered || numbers[name] != r.ID
	}
}

func (e *Epoch) makeView(catalogue *runtime.Graph) {
	e.renumbered = e.renumbered || len(e.listed) != len(catalogue.Relations)
	e.View = new(*e.Graph)
	e.View.Relations = slices.Clone(catalogue.Relations)
	e.own = slices.Repeat([]runtime.ID{-1}, len(catalogue.Relations))
	for _, r := range e.Graph.Relations {
		e.own[e.listed[r.ID]] = r.ID
		r.ID = e.listed[r.ID]
		e.View.Relations[r.ID] = r
	}
	e.makers = make([]*runtime.Node, len(catalogue.Relations))
	e.View.Clean = e.viewOf(e.Graph.Clean)
	e.View.Query = e.viewOf(e.Graph.Query)
}

func (e *Epoch) viewOf(nodes []runtime.Node) []runtime.Node {
	nodes = slices.Clone(nodes)
	for i := range nodes {
		node := &nodes[i]
		node.Inputs = e.allListed(node.Inputs)
		node.Outputs = e.allListed(node.Outputs)
		for _, id := range node.Outputs {
			e.makers[id] = node
		}
	}
	return nodes
}

func (e *Epoch) allListed(own []runtime.ID) []runtime.ID {
	listed := make([]runtime.ID, len(own))
	for i, id := range own {
		listed[i] = e.listed[id]
	}
	return listed
}

// Has reports whether the epoch's diagram has a relation of the catalogue.
func (e *Epoch) Has(id runtime.ID) bool { return e.Fault == nil && e.own[id] >= 0 }

// Maker returns the node that makes a relation, or nil for a table or readings.
func (e *Epoch) Maker(id runtime.ID) *runtime.Node {
	if e.Fault != nil {
		return nil
	}
	return e.makers[id]
}

// At returns the epoch that a period belongs to.
func (a *Archive) At(period int64) *Epoch { return a.Epochs[a.Store.EpochAt(period).Number] }

// ViewAt returns the graph that a period was run by, in the catalogue's numbers.
func (a *Archive) ViewAt(period int64) *runtime.Graph {
	if view := a.At(period).View; view != nil {
		return view
	}
	return a.Graph
}

// Status returns where the run stands.
func (a *Archive) Status() (store.Status, error) { return a.Store.Status() }

// Close releases the store.
func (a *Archive) Close() error { return a.Store.Close() }
