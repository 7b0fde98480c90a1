package casefile

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/txtar"

	"github.com/surmise-spe/surmise/connectors"
	"github.com/surmise-spe/surmise/diagrams"
	"github.com/surmise-spe/surmise/internal/app/embedded"
	"github.com/surmise-spe/surmise/internal/app/summary"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// An outcome is all that a run made. A test writes to none of its diagram's sinks.
type outcome struct {
	diagram *diagrams.Diagram
	driver  *runtime.Driver
	periods []*runtime.Period
	// messages is what "surmise run" would print on standard error.
	messages strings.Builder
}

func (c *Case) run(ctx context.Context) (*outcome, error) {
	diagram, err := c.compile()
	if err != nil {
		return nil, err
	}
	if diagram.ByArrival {
		return nil, errors.New(`periods "by arrival" follow the clock, so no test can repeat them`)
	}
	if err := c.checkAllRead(diagram.Inputs); err != nil {
		return nil, err
	}
	o := &outcome{diagram: diagram}
	for _, warning := range diagram.Warnings {
		fmt.Fprintln(&o.messages, warning.Summary())
	}
	counts := summary.New(diagram.Graph)
	note := func(n runtime.Note) {
		if counts.AddNote(n) && n.Kind == runtime.Warning {
			fmt.Fprintf(&o.messages, "warning: %s: %s\n", n.Subject, n.Detail)
		}
	}
	run := embedded.NewRun(diagram)
	o.driver = run.Driver
	run.Observers = append(run.Observers, func(p *runtime.Period) error {
		o.periods = append(o.periods, p)
		counts.AddPeriod(p)
		for _, n := range p.Notes {
			note(n)
		}
		return nil
	})
	if err := c.feed(ctx, run, note); err != nil {
		return nil, err
	}
	if err := o.driver.End(ctx); err != nil {
		return nil, err
	}
	counts.SetProgress(o.driver.Progress())
	var outputs []runtime.ID
	for _, output := range diagram.Outputs {
		outputs = append(outputs, output.Relation)
	}
	return o, counts.WriteSummary(&o.messages, outputs)
}

// feed gives a driver its tables, and then the streams, which may take their clocks from those.
func (c *Case) feed(ctx context.Context, run *embedded.Run, note func(runtime.Note)) error {
	driver := run.Driver
	var tables, streams []diagrams.Input
	for _, input := range run.Inputs {
		if input.Source.Table {
			tables = append(tables, input)
		} else {
			streams = append(streams, input)
		}
	}
	for _, input := range slices.Concat(tables, streams) {
		warn := func(message string) {
			note(runtime.Note{Kind: runtime.Warning, Subject: input.Name, Count: 1, Detail: message})
		}
		options := connectors.ReadOptions{Zone: run.Diagram.Graph.Clock.Zone, Dictionary: driver.Dictionary, Warn: warn}
		rows, err := c.read(ctx, input.Source, options)
		if err != nil {
			return err
		}
		if !input.Source.Table {
			driver.Add(input.Relation, rows)
			continue
		}
		if err := errors.Join(driver.SetTable(input.Relation, rows), run.Clocks.SetTable(input.Name, rows)); err != nil {
			return err
		}
	}
	return nil
}

func (c *Case) compile() (*diagrams.Diagram, error) {
	if !c.outside {
		return diagrams.Compile(c.diagram, c.section(c.diagram).Data, diagrams.Extensions{})
	}
	text, err := os.ReadFile(c.diagram)
	if err != nil {
		return nil, err
	}
	return diagrams.Compile(c.diagram, text, diagrams.Extensions{})
}

// read takes a source's rows from the section in/NAME.EXT, or else from the
// sections that its location names, or else from the files beside the diagram.
func (c *Case) read(ctx context.Context, source endpoint.Source, options connectors.ReadOptions) (*tuple.Batch, error) {
	sections, err := txtar.FS(c.archive)
	if err != nil {
		return nil, err
	}
	if name := c.standIn(source.Name); name != "" {
		source.Location = name
	}
	location, err := endpoint.Expand(source.Location)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source.Name, err)
	}
	if location == "" || location == endpoint.Standard || endpoint.Scheme(location) != "" {
		return nil, fmt.Errorf(
			"%s does not come from a file, so give its rows in a section named in/%[1]s.csv or in/%[1]s.jsonl", source.Name,
		)
	}
	source.Base = c.folder
	location = path.Clean(filepath.ToSlash(location))
	if matches, _ := fs.Glob(sections, location); matches != nil || c.section(location) != nil {
		source.Base = ""
		source.Location = location
		options.FS = sections
	}
	return connectors.ReadAll(ctx, source, options)
}

// checkAllRead refuses a section of rows that no input would read.
func (c *Case) checkAllRead(inputs []diagrams.Input) error {
	for _, file := range c.archive.Files {
		reads := func(in diagrams.Input) bool { return c.reads(in, file.Name) }
		if !isDiagram(file.Name) && !strings.HasPrefix(file.Name, wantFolder) && !slices.ContainsFunc(inputs, reads) {
			return fmt.Errorf("the section %s is for no stream or table of the diagram", file.Name)
		}
	}
	return nil
}

// reads reports whether a section is an input's stand-in, or else is named by its location.
func (c *Case) reads(in diagrams.Input, section string) bool {
	if name := c.standIn(in.Name); name != "" {
		return name == section
	}
	location, err := endpoint.Expand(in.Source.Location)
	if err != nil {
		return true // reading it reports the variable
	}
	location = path.Clean(filepath.ToSlash(location))
	matches, _ := path.Match(location, section)
	return matches || location == section
}

// standIn returns the section that replaces an input's location, or "".
func (c *Case) standIn(input string) string {
	for _, file := range c.archive.Files {
		if strings.EqualFold(strings.TrimSuffix(file.Name, path.Ext(file.Name)), inputFolder+input) {
			return file.Name
		}
	}
	return ""
}

// table returns a relation's tuples as "surmise run --show" would print them.
func (o *outcome) table(name string) (table, error) {
	g := o.diagram.Graph
	relation, found := g.Find(name)
	if !found {
		return table{}, fmt.Errorf("the diagram has no stream, table or node named %s", name)
	}
	var t table
	for _, c := range relation.Schema {
		t.columns = append(t.columns, column{c, c.Type == tuple.Float})
	}
	t.columns = append(t.columns, column{tuple.Column{Name: probability, Type: tuple.Float}, true})
	if relation.MayEstimate {
		t.columns = append(t.columns, column{tuple.Column{Name: "margin", Type: tuple.Float}, true})
	}
	if relation.Kind == runtime.Table {
		t.add(o.driver.Table(relation.ID), g.Clock)
		return t, nil
	}
	for _, p := range o.periods {
		if p.Phase != runtime.History {
			t.add(p.Batches[relation.ID], g.Clock)
		}
	}
	return t, nil
}

func (t *table) add(batch *tuple.Batch, clock runtime.Clock) {
	for i := range batch.Len {
		r := row{p: batch.Events.P(i)}
		margin := 0.0
		for c := range batch.Cols {
			r.cells = append(r.cells, batch.Text(i, c, clock.Zone))
		}
		if batch.Margins != nil {
			margin = batch.Margins[i]
		}
		r.cells = append(r.cells, string(tuple.AppendFloat(nil, r.p)), string(tuple.AppendFloat(nil, margin)))[:len(t.columns)]
		t.rows = append(t.rows, r)
	}
}
