// Package stages is a partitioned diagram cut into stages that exchange messages.
// It knows nothing of Beam, which only delivers the messages and keeps the state.
//
// [Program.Split] parses input into one message for each partition and period.
// The [Program.Coordinator] hears of each, and tells all partitions how far the input
// has got. Each [Program.Partition] then runs up to there, on the same driver as a
// local run, and the [Program.Combiner] runs what is left of the diagram on the
// tuples that they send it.
package stages

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/surmise-spe/surmise/connectors"
	"github.com/surmise-spe/surmise/diagrams"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/partition"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// A Config is all that a worker needs in order to build a [Program].
type Config struct {
	Filename, Diagram string
	Tables            []Chunk
	Format            string
	Stride            int64
}

// A Program is a compiled [Config]. It is immutable.
type Program struct {
	Diagram *diagrams.Diagram
	config  Config
	clocks  endpoint.Timekeeper
	// apart is the graph that each partition runs, and combined the remainder.
	apart, combined runtime.Graph
	// outputs lists the relations to write: those made apart, and the others.
	outputs struct{ apart, combined []runtime.ID }
	tables  map[runtime.ID]*tuple.Batch
	// shares holds each partition's rows of the tables that have the column.
	shares map[string]map[runtime.ID]*tuple.Batch
}

// NewProgram compiles the diagram and reads the tables.
func NewProgram(ctx context.Context, config Config) (*Program, error) {
	d, err := Compile(config.Filename, []byte(config.Diagram))
	switch format := endpoint.Format(config.Format); {
	case err != nil:
		return nil, err
	case format != endpoint.CSV && format != endpoint.JSON:
		return nil, fmt.Errorf("the format must be csv or jsonl, not %q", format)
	case config.Stride < 1:
		return nil, errors.New("the stride cannot be negative")
	}
	p := &Program{
		Diagram: d, config: config, apart: *d.Graph, combined: *d.Graph,
		tables: make(map[runtime.ID]*tuple.Batch), shares: make(map[string]map[runtime.ID]*tuple.Batch),
	}
	p.apart.Query = p.Diagram.Placement.Apart
	p.combined.Clean = nil
	p.combined.Query = p.Diagram.Placement.Combined
	for _, id := range Outputs(d) {
		if slices.ContainsFunc(p.Diagram.Placement.Combined, func(n runtime.Node) bool { return n.Outputs[0] == id }) {
			p.outputs.combined = append(p.outputs.combined, id)
		} else {
			p.outputs.apart = append(p.outputs.apart, id)
		}
	}
	for i, in := range d.Inputs {
		d.Inputs[i].Source = p.clocks.Attach(in.Source) // the diagram is this program's alone
	}
	return p, p.readTables(ctx)
}

// Compile compiles a diagram, and refuses one that cannot run in stages.
func Compile(filename string, text []byte) (*diagrams.Diagram, error) {
	d, err := diagrams.Compile(filename, text, diagrams.Extensions{})
	if err != nil {
		return nil, err
	}
	isTable := func(id runtime.ID) bool { return d.Graph.Relations[id].Kind == runtime.Table }
	switch {
	case d.Partition == "":
		return nil, fmt.Errorf("%s: to run on Beam a diagram needs a line such as: partition by site", filename)
	case d.ByArrival:
		return nil, fmt.Errorf("%s: on Beam periods follow event time; drop \"by arrival\"", filename)
	case len(d.Outputs) == 0:
		return nil, fmt.Errorf("%s: the diagram has no output", filename)
	case slices.ContainsFunc(Outputs(d), isTable):
		return nil, fmt.Errorf("%s: on Beam a table cannot be an output", filename)
	}
	return d, nil
}

// Outputs returns the relations that a diagram outputs, once each.
func Outputs(d *diagrams.Diagram) (ids []runtime.ID) {
	for _, out := range d.Outputs {
		if !slices.Contains(ids, out.Relation) {
			ids = append(ids, out.Relation)
		}
	}
	return ids
}

func (p *Program) readTables(ctx context.Context) error {
	g := p.Diagram.Graph
	dict := tuple.NewDictionary()
	parts := make(map[runtime.ID][]*tuple.Batch)
	for _, chunk := range p.config.Tables {
		in, options, err := p.open(chunk, runtime.Table)
		if err != nil {
			return err
		}
		rows, err := connectors.ReadAll(ctx, in.Source, options)
		if err != nil {
			return err
		}
		parts[in.Relation] = append(parts[in.Relation], rows.In(dict))
	}
	for _, table := range g.OfKind(runtime.Table) {
		if parts[table.ID] == nil {
			return fmt.Errorf("table %s has not been given its rows", table.Name)
		}
		rows, err := g.ArrangeTable(table.ID, partition.Concat(parts[table.ID]))
		if err != nil {
			return err
		}
		if err := p.clocks.SetTable(table.Name, rows); err != nil {
			return err
		}
		p.tables[table.ID] = rows
		if table.Schema.Index(p.Diagram.Partition) < 0 {
			continue
		}
		for name, share := range p.byPartition(rows) {
			if p.shares[name] == nil {
				p.shares[name] = make(map[runtime.ID]*tuple.Batch)
			}
			p.shares[name][table.ID] = share
		}
	}
	return nil
}

// listed returns the partitions that the tables name.
func (p *Program) listed() []string { return slices.Sorted(maps.Keys(p.shares)) }

// byPartition takes rows apart, under the names of their partitions.
func (p *Program) byPartition(rows *tuple.Batch) map[string]*tuple.Batch {
	var splitter partition.Splitter
	col := rows.Schema.Index(p.Diagram.Partition)
	shares := make(map[string]*tuple.Batch)
	column := tuple.Column{Name: p.Diagram.Partition, Type: rows.Schema[col].Type}
	for group, value := range splitter.Split(rows, col) {
		shares[partition.Label(column, value, rows.Dict, p.Diagram.Graph.Clock)] = rows.Gather(splitter.Of(int32(group)))
	}
	return shares
}
