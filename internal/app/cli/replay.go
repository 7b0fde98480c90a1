package cli

import (
	"context"
	"fmt"

	"github.com/surmise-spe/surmise"
	"github.com/surmise-spe/surmise/connectors"
	"github.com/surmise-spe/surmise/diagrams"
	"github.com/surmise-spe/surmise/internal/app/embedded"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/internal/core/wording"
	"github.com/surmise-spe/surmise/provenance"
)

type replayCommand struct {
	storeFlag
	spanFlags
	With  string `placeholder:"DIAGRAM" help:"Run this diagram over the stored readings instead, and show how its outputs would differ."`
	Limit uint32 `default:"20" help:"How many differences to print; 0 prints all. The rest are counted."`
}

func (*replayCommand) Help() string {
	return `Nothing is written. Examples:

	surmise replay --store run1
	surmise replay --store run1 --with edited.qd --from 2026-03-01`
}

func (r *replayCommand) Run(c *console) error {
	return r.ask(func(ctx context.Context, store *provenance.Store) error {
		if r.With != "" {
			return r.try(ctx, c, store)
		}
		return r.verify(ctx, c, store)
	})
}

// printer returns a function that prints lines, up to the limit.
func (r *replayCommand) printer(c *console) func(line string) {
	printed := uint32(0)
	return func(line string) {
		if r.Limit == 0 || printed < r.Limit {
			printed++
			fmt.Fprintln(c.out, wording.Printable(line))
		}
	}
}

func (r *replayCommand) verify(ctx context.Context, c *console, store *provenance.Store) error {
	verdict, err := store.Replay(ctx, r.span(), r.printer(c))
	warn(c, verdict.Warnings)
	if err != nil {
		return err
	}
	if verdict.Unverifiable > 0 {
		fmt.Fprintf(c.err, "note: %d of %s\n", verdict.Unverifiable, provenance.Unverifiable)
	}
	_, err = fmt.Fprintf(c.out, "periods: %d, tuples recomputed: %d, differences: %d\n",
		verdict.Periods, verdict.Tuples, verdict.Differences)
	if err == nil && verdict.Differences > 0 {
		return statusFailed
	}
	return err
}

func (r *replayCommand) try(ctx context.Context, c *console, store *provenance.Store) error {
	text, err := readDiagram(c, r.With)
	if err != nil {
		return err
	}
	diagram, err := surmise.Compile(r.With, string(text))
	if err != nil {
		return err
	}
	inside := embedded.Inside(diagram)
	inside.ReadTable = func(table diagrams.Input) (*tuple.Batch, error) {
		return connectors.ReadTable(ctx, table.Source, connectors.ReadOptions{Zone: inside.Graph.Clock.Zone, Stdin: c.in})
	}
	show := r.printer(c)
	trial, err := store.Try(ctx, diagram, r.span(), func(change provenance.Change) {
		sign := "-"
		if change.Added {
			sign = "+"
		}
		show(sign + " " + change.Output + "  " + change.Tuple)
	})
	if err != nil {
		return err
	}
	for _, o := range trial.Outcomes {
		fmt.Fprintf(c.out, "%s: %d the same, %d added, %d removed\n", o.Output, o.Same, o.Added, o.Removed)
	}
	return conclude(c, trial)
}

type rewindCommand struct {
	storeFlag
	To string `required:"" placeholder:"TIME" help:"Remove the period that holds this time, and all later ones. It may be 'now'."`
}

func (*rewindCommand) Help() string {
	return `This is the way back from a wrong clock that has taken a live run into the
future, so that right readings are late. Stop the run first. What is removed is
gone, and what the outputs have been given stays there. Example:

	surmise rewind --store run1 --to now`
}

func (r *rewindCommand) Run(c *console) error {
	done, err := provenance.Rewind(r.Store, r.To)
	if err != nil {
		return err
	}
	next := "The next run starts afresh."
	if done.Next != "" {
		next = "The next run takes readings from " + done.Next + " on."
	}
	_, err = fmt.Fprintf(
		c.out, "Removed %s and %s. %s\n", wording.Count(done.Periods, "period"), wording.Count(done.Readings, "reading"), next,
	)
	return err
}
