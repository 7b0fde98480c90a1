package cli

import (
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"strings"

	"github.com/surmise-spe/surmise/connectors"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/provenance/lineage"
	"github.com/surmise-spe/surmise/provenance/replay"
	"github.com/surmise-spe/surmise/provenance/store"
	"github.com/surmise-spe/surmise/runtime"
)

type exportCommand struct {
	storeFlag
	Node string `arg:"" help:"A node, stream or table, or Raw(stream), or Readings(stream)."`
	spanFlags
	Out         string `placeholder:"FILE" help:"Write here, and not to standard output."`
	Format      string `enum:",csv,parquet,jsonl,table" default:"" help:"One of csv, parquet, jsonl and table. By default the file's extension decides, or else it is csv."`
	Spreadsheet bool   `help:"Write CSV so that no cell runs as a formula."`
}

func (*exportCommand) Help() string {
	return "Example:\n\n\tsurmise export --store run1 sightings --out cleaned.parquet"
}

func (e *exportCommand) Run(c *console) error {
	return e.ask(func(ctx context.Context, archive *lineage.Archive) error {
		relation, err := archive.Relation(e.Node)
		if err != nil {
			return err
		}
		from, to, err := e.periods(c, archive)
		if err != nil {
			return err
		}
		relation = archive.Widest(relation.ID, from, to)
		doubts := doubts{console: c}
		slices := archive.Slices(ctx, relation, from, to, doubts.report)
		if err := e.deliver(c, func(w io.Writer) error { return e.write(w, archive.Graph.Clock, relation, slices) }); err != nil {
			return err
		}
		if archive.IsUndigested(relation.ID, from, to) {
			fmt.Fprintln(c.err, "note:", replay.NoDigests)
		}
		return doubts.status()
	})
}

// deliver gives write the place that --out names.
func (e *exportCommand) deliver(c *console, write func(io.Writer) error) error {
	if e.Out == "" || e.Out == endpoint.Standard {
		return write(c.out)
	}
	if store.Owns(e.Store, e.Out) {
		return fmt.Errorf("%s is part of the store; export to another file", e.Out)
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

func (e *exportCommand) write(w io.Writer, clock runtime.Clock, relation runtime.Relation, slices iter.Seq2[replay.Slice, error]) error {
	options := connectors.WriteOptions{Format: cmp.Or(endpoint.Format(e.Format), endpoint.FormatOf(e.Out), endpoint.CSV), Zone: clock.Zone, IDs: true}
	if e.Spreadsheet {
		options.Options = endpoint.Options{"spreadsheet": {Kind: endpoint.Bool, Bool: true}}
	}
	writer, err := connectors.NewWriter(w, relation, options)
	if err != nil {
		return err
	}
	for slice, err := range slices {
		if err == nil {
			err = writer.Write(slice.Batch, fmt.Sprintf("%s:%d:", relation.Name, slice.Period))
		}
		if err != nil {
			return err
		}
	}
	return writer.Close()
}
