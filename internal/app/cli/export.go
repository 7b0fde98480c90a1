package cli

import (
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/surmise-spe/surmise/connectors"
	"github.com/surmise-spe/surmise/internal/app/embedded"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/provenance"
)

type exportCommand struct {
	storeFlag
	Node string `arg:"" help:"A node, stream or table, or Raw(stream), or Readings(stream)."`
	spanFlags
	Where       []string `placeholder:"COLUMN=VALUE" sep:"none" help:"Write only the tuples with this value. May be repeated."`
	Out         string   `placeholder:"FILE" help:"Write here, and not to standard output."`
	Format      string   `enum:",csv,parquet,jsonl,table" default:"" help:"One of csv, parquet, jsonl and table. By default the file's extension decides, or else it is csv."`
	Spreadsheet bool     `help:"Write CSV so that no cell runs as a formula."`
}

func (*exportCommand) Help() string {
	return `Examples:

	surmise export --store run1 sightings --out cleaned.parquet
	surmise export --store run1 'Readings(sightings)' --where bid=b34`
}

func (e *exportCommand) Run(c *console) error {
	return e.ask(func(ctx context.Context, store *provenance.Store) error {
		selection, err := store.Select(ctx, e.Node, e.span(), e.Where...)
		if err != nil {
			return err
		}
		// The writers take whole columns, where a program takes rows.
		columns := embedded.Inside(selection)
		if columns.Owns(e.Out) {
			return fmt.Errorf("%s is part of the store; export to another file", e.Out)
		}
		if err := e.deliver(c, func(w io.Writer) error { return e.write(w, columns) }); err != nil {
			return err
		}
		return conclude(c, selection)
	})
}

// deliver gives write the place that --out names.
func (e *exportCommand) deliver(c *console, write func(io.Writer) error) error {
	if e.Out == "" || e.Out == endpoint.Standard {
		return write(c.out)
	}
	file, err := os.Create(e.Out)
	if err != nil {
		return err
	}
	if !strings.EqualFold(filepath.Ext(e.Out), ".gz") {
		return errors.Join(write(file), file.Close())
	}
	compressed := gzip.NewWriter(file)
	return errors.Join(write(compressed), compressed.Close(), file.Close())
}

func (e *exportCommand) write(w io.Writer, selection *embedded.Selection) error {
	format := cmp.Or(endpoint.Format(e.Format), endpoint.FormatOf(e.Out), endpoint.CSV)
	options := connectors.WriteOptions{Format: format, Zone: selection.Clock.Zone, IDs: true}
	if e.Spreadsheet {
		options.Options = endpoint.Options{"spreadsheet": {Kind: endpoint.Bool, Bool: true}}
	}
	writer, err := connectors.NewWriter(w, selection.Relation, options)
	if err != nil {
		return err
	}
	for chosen, err := range selection.Slices {
		if err == nil {
			err = writeChosen(writer, selection.Relation.Name, chosen)
		}
		if err != nil {
			return err
		}
	}
	return writer.Close()
}

func writeChosen(writer connectors.Writer, relation string, chosen embedded.Chosen) error {
	idPrefix := fmt.Sprintf("%s:%d:", relation, chosen.Period)
	if len(chosen.Rows) == chosen.Len {
		return writer.Write(chosen.Batch, idPrefix)
	}
	for _, row := range chosen.Rows {
		if err := writer.WriteRows(chosen.Batch, idPrefix, int(row), int(row)+1); err != nil {
			return err
		}
	}
	return nil
}
