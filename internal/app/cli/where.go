package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/surmise-spe/surmise/internal/core/wording"
	"github.com/surmise-spe/surmise/provenance"
)

type whereCommand struct {
	storeFlag
	Value   string `arg:"" help:"What names the thing, such as its tag."`
	At      string `placeholder:"TIME" help:"Say where it was at this time, or where it had been up to then."`
	History bool   `help:"List the places where it has been."`
	From    string `placeholder:"TIME" help:"With --history: start with the period that holds this time."`
	Format  string `enum:"text,jsonl" default:"text" help:"Either text or jsonl."`
}

func (*whereCommand) Help() string {
	return `Examples:

	surmise where --store run1 b34
	surmise where --store run1 b34 --history --from 2026-03-01`
}

func (w *whereCommand) Validate() error {
	if w.From != "" && !w.History {
		return errors.New("--from goes with --history")
	}
	return nil
}

func (w *whereCommand) Run(c *console) error {
	return w.ask(func(ctx context.Context, store *provenance.Store) error {
		if w.History {
			history, err := store.History(ctx, w.Value, provenance.Span{From: w.From, To: w.At})
			if err != nil {
				return err
			}
			return showRows(c, w, history, history.Stays, writeStays)
		}
		whereabouts, err := store.Where(ctx, w.Value, w.At)
		if err != nil {
			return err
		}
		return showRows(c, w, whereabouts, whereabouts.Positions, writePositions)
	})
}

func showRows[T any](c *console, w *whereCommand, a answer, rows []T, writeText func(io.Writer, []T)) error {
	if len(rows) == 0 {
		warn(c, a.Warnings())
		return fmt.Errorf("nothing named %q has a place in those periods; `surmise why --not` says why", w.Value)
	}
	var err error
	if w.Format == "jsonl" {
		err = writeLines(c.out, rows)
	} else {
		table := tabwriter.NewWriter(c.out, 0, 0, 2, ' ', 0)
		writeText(table, rows)
		err = table.Flush()
	}
	if err != nil {
		return err
	}
	return conclude(c, a)
}

func writeLines[T any](w io.Writer, rows []T) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	for _, row := range rows {
		if err := encoder.Encode(row); err != nil {
			return err
		}
	}
	return nil
}

func writeCells(w io.Writer, cells ...string) {
	for i, cell := range cells {
		cells[i] = wording.Printable(cell)
	}
	fmt.Fprintln(w, strings.TrimRight(strings.Join(cells, "\t"), "\t"))
}

func writePositions(w io.Writer, positions []provenance.Position) {
	for i, p := range positions {
		if i == 0 || p.Stream != positions[i-1].Stream || p.Thing != positions[i-1].Thing {
			writeCells(w, fmt.Sprintf("%s in %s, last placed at %s:", p.Thing, p.Stream, p.Time))
		}
		since := ""
		if p.Since != "" {
			since = "since " + p.Since
		}
		writeCells(w, "  "+p.Place, fmt.Sprintf("p=%.4g", p.P), p.ID, since)
	}
}

func writeStays(w io.Writer, stays []provenance.Stay) {
	for i, s := range stays {
		if i == 0 || s.Stream != stays[i-1].Stream || s.Thing != stays[i-1].Thing {
			writeCells(w, fmt.Sprintf("%s in %s:", s.Thing, s.Stream))
			writeCells(w, "  from", "to", "place", "p reached")
		}
		writeCells(w, "  "+s.From, s.To, s.Place, fmt.Sprint(s.Peak))
	}
}
