package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/surmise-spe/surmise/internal/core/wording"
	"github.com/surmise-spe/surmise/provenance"
)

type lineageCommands struct {
	Why    whyCommand    `cmd:"" help:"Show the readings and constraints behind a result."`
	Where  whereCommand  `cmd:"" help:"Show where a thing is, and where it has been."`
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
func (f storeFlag) ask(question func(context.Context, *provenance.Store) error) error {
	store, err := provenance.Open(f.Store)
	if err != nil {
		return err
	}
	return errors.Join(question(context.Background(), store), store.Close())
}

type spanFlags struct {
	From string `placeholder:"TIME" help:"Start with the period that holds this time."`
	To   string `placeholder:"TIME" help:"End with the period that holds this time."`
}

func (f spanFlags) span() provenance.Span { return provenance.Span(f) }

// An answer says how far it can be trusted.
type answer interface {
	Check() provenance.Check
	Warnings() []string
}

// conclude passes that on, and fails if the answer is contradicted.
func conclude(c *console, a answer) error {
	warn(c, a.Warnings())
	switch a.Check() {
	case provenance.Unverifiable:
		fmt.Fprintln(c.err, "note:", a.Check())
	case provenance.Contradicted:
		return statusFailed
	}
	return nil
}

func warn(c *console, warnings []string) {
	for _, warning := range warnings {
		fmt.Fprintln(c.err, "warning:", wording.Printable(warning))
	}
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

type trace func(store *provenance.Store, ctx context.Context, id string, extent int) (*provenance.Lineage, error)

func (q *tupleQuestion) answer(c *console, follow trace, extent uint32) error {
	return q.ask(func(ctx context.Context, store *provenance.Store) error {
		id, err := store.Find(ctx, q.Tuple, q.At, q.Where...)
		if err != nil {
			return err
		}
		lineage, err := follow(store, ctx, id, int(extent))
		if err != nil {
			return err
		}
		if q.Format == "text" {
			err = lineage.WriteText(c.out, int(q.Limit))
		} else {
			err = lineage.Write(c.out, q.Format)
		}
		if err != nil {
			return err
		}
		return conclude(c, lineage)
	})
}

type whyCommand struct {
	tupleQuestion
	Follow uint32 `placeholder:"N" help:"Go on through tuples carried over from earlier periods, N times."`
	Not    bool   `help:"Say why the named node has no tuple with the values of --where."`
}

func (*whyCommand) Help() string {
	return `Examples:

	surmise why --store run1 result:5:0
	surmise why --store run1 sightings --at 5 --where bid=b34 --where sid=S3
	surmise why --store run1 --not misshelved --where bid=b4`
}

func (w *whyCommand) Run(c *console) error {
	if w.Not {
		return w.whyNot(c)
	}
	return w.answer(c, (*provenance.Store).Why, w.Follow)
}

type impactCommand struct {
	tupleQuestion
	Periods uint32 `default:"100" help:"For how many periods with readings to follow carried state, row windows and tables."`
}

func (*impactCommand) Help() string {
	return `Example:

	surmise impact --store run1 'Readings(sightings)' --at 5 --where bid=b14`
}

func (i *impactCommand) Run(c *console) error {
	return i.answer(c, (*provenance.Store).Impact, i.Periods)
}
