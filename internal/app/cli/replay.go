package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/surmise-spe/surmise/connectors"
	"github.com/surmise-spe/surmise/diagrams"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/internal/core/wording"
	"github.com/surmise-spe/surmise/provenance/lineage"
	"github.com/surmise-spe/surmise/provenance/replay"
	"github.com/surmise-spe/surmise/runtime"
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

var errNoPeriods = errors.New("there are no periods to replay")

func (r *replayCommand) Run(c *console) error {
	return r.ask(func(ctx context.Context, archive *lineage.Archive) error {
		from, to, err := r.periods(c, archive)
		if err != nil {
			return err
		}
		if r.With != "" {
			return r.try(ctx, c, archive, from, to)
		}
		return r.verify(ctx, c, archive, from, to)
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

func (r *replayCommand) verify(ctx context.Context, c *console, archive *lineage.Archive, from, to int64) error {
	show := r.printer(c)
	verdict, err := archive.Verify(ctx, from, to, func(d replay.Difference) { show(d.Detail) })
	if err != nil {
		return err
	}
	if verdict.Periods == 0 {
		return errNoPeriods
	}
	if verdict.Undigested > 0 {
		fmt.Fprintf(c.err, "note: %d of %s\n", verdict.Undigested, replay.NoDigests)
	}
	_, err = fmt.Fprintf(c.out, "periods: %d, tuples recomputed: %d, differences: %d\n", verdict.Periods, verdict.Tuples, verdict.Differences)
	if err == nil && verdict.Differences > 0 {
		return statusFailed
	}
	return err
}

func (r *replayCommand) try(ctx context.Context, c *console, archive *lineage.Archive, from, to int64) error {
	diagram, err := compileFile(c, r.With)
	if err != nil {
		return err
	}
	if status, err := archive.Status(); err != nil || max(from, status.First) >= to {
		return errors.Join(err, errNoPeriods)
	}
	show := r.printer(c)
	doubts := doubts{console: c}
	trial := replay.Trial{Diagram: diagram, From: from, To: to, Report: doubts.report}
	trial.Table = func(table diagrams.Input) (*tuple.Batch, error) {
		return connectors.ReadTable(ctx, table.Source, connectors.ReadOptions{Zone: diagram.Graph.Clock.Zone, Stdin: c.in})
	}
	trial.Changed = func(change replay.Change) {
		sign := map[bool]string{false: "-", true: "+"}[change.Added]
		show(sign + " " + change.Output + "  " + change.Tuple)
	}
	outcomes, lacking, err := archive.Try(ctx, trial)
	if err != nil {
		return err
	}
	for _, stream := range lacking {
		fmt.Fprintf(c.err, "warning: %s: the store lacks this stream or some of its columns, so they were taken as empty\n", stream)
	}
	for _, o := range outcomes {
		fmt.Fprintf(c.out, "%s: %d the same, %d added, %d removed\n", o.Output, o.Same, o.Added, o.Removed)
	}
	return doubts.status()
}

// doubts tells the user if what a command recomputed is not what the run had.
type doubts struct {
	*console
	found bool
}

func (d *doubts) report(difference replay.Difference) {
	if !d.found {
		fmt.Fprintln(d.err, "warning: the replay does not reproduce the store, so this answer may be wrong:", wording.Printable(difference.Detail))
	}
	d.found = true
}

func (d *doubts) status() error {
	if d.found {
		return statusFailed
	}
	return nil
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
	done, clock, err := replay.Rewind(r.Store, func(clock runtime.Clock) (tuple.Value, error) { return lineage.ParseTime(clock, r.To) })
	if err != nil {
		return err
	}
	next := "The next run starts afresh."
	if done.Progress.Started {
		next = "The next run takes readings from " + clock.Text(done.Progress.Closed) + " on."
	}
	_, err = fmt.Fprintf(c.out, "Removed %s and %s. %s\n", wording.Count(done.Periods, "period"), wording.Count(done.Readings, "reading"), next)
	return err
}
