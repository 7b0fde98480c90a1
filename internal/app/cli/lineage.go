package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/surmise-spe/surmise/diagrams"
	"github.com/surmise-spe/surmise/provenance/lineage"
	"github.com/surmise-spe/surmise/provenance/replay"
	"github.com/surmise-spe/surmise/provenance/report"
	"github.com/surmise-spe/surmise/runtime"
)

type lineageCommands struct {
	Why    whyCommand    `cmd:"" help:"Show the readings and constraints behind a result."`
	Impact impactCommand `cmd:"" help:"Show the results that a reading touched."`
	Specs  specsCommand  `cmd:"" help:"Show each operator's coarse-grained provenance."`
	Replay replayCommand `cmd:"" help:"Recompute a stored run and compare."`
	Rewind rewindCommand `cmd:"" help:"Remove the last periods of a store, after a wrong clock."`
	Export exportCommand `cmd:"" help:"Write any node of a stored run to a file."`
}

type storeFlag struct {
	Store string `required:"" placeholder:"DIR" help:"The directory given to 'run --store'."`
}

// ask opens the store for the length of a question.
func (f storeFlag) ask(question func(context.Context, *lineage.Archive) error) error {
	archive, err := lineage.Open(f.Store, diagrams.Extensions{})
	if err != nil {
		return err
	}
	return errors.Join(question(context.Background(), archive), archive.Close())
}

// A tupleQuestion is what why and impact share.
type tupleQuestion struct {
	storeFlag
	Tuple  string   `arg:"" help:"An _id such as result:5:0, or the name of a node, stream or table."`
	At     string   `placeholder:"TIME" help:"With a name: a time in the tuple's period."`
	Where  []string `placeholder:"COLUMN=VALUE" sep:"none" help:"With a name: a value of the tuple. May be repeated."`
	Format string   `enum:"text,jsonl,dot,prov" default:"text" help:"One of text, jsonl, dot and prov (W3C PROV-JSON)."`
	Limit  uint16   `default:"5" help:"How many tuples of a group the text shows; 0 shows all."`
}

func (q *tupleQuestion) answer(c *console, trace func(*lineage.Archive, context.Context, runtime.Ref, int) (*lineage.Graph, error), extent uint32) error {
	return q.ask(func(ctx context.Context, archive *lineage.Archive) error {
		ref, err := archive.Choose(ctx, lineage.Choice{Name: q.Tuple, At: q.At, Where: q.Where})
		if err != nil {
			return err
		}
		graph, err := trace(archive, ctx, ref, int(extent))
		if err != nil {
			return err
		}
		if err := report.Write(c.out, graph, report.Options{Format: q.Format, Limit: int(q.Limit)}); err != nil {
			return err
		}
		for _, warning := range report.Warnings(graph) {
			fmt.Fprintln(c.err, "warning:", warning)
		}
		if graph.Undigested {
			fmt.Fprintln(c.err, "note:", replay.NoDigests)
		}
		if len(graph.Differences) > 0 {
			return statusFailed
		}
		return nil
	})
}

type whyCommand struct {
	tupleQuestion
	Follow uint32 `placeholder:"N" help:"Go on through tuples carried over from earlier periods, N times."`
}

func (*whyCommand) Help() string {
	return `Examples:

	surmise why --store run1 result:5:0
	surmise why --store run1 sightings --at 5 --where bid=b34 --where sid=S3`
}

func (w *whyCommand) Run(c *console) error { return w.answer(c, (*lineage.Archive).Why, w.Follow) }

type impactCommand struct {
	tupleQuestion
	Periods uint32 `default:"100" help:"For how many periods with readings to follow carried state, row windows and tables."`
}

func (*impactCommand) Help() string {
	return `Example:

	surmise impact --store run1 'Readings(sightings)' --at 5 --where bid=b14`
}

func (i *impactCommand) Run(c *console) error {
	return i.answer(c, (*lineage.Archive).Impact, i.Periods)
}
