package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/surmise-spe/surmise/provenance/lineage"
	"github.com/surmise-spe/surmise/provenance/report"
)

type specsCommand struct {
	storeFlag
	Format  string `enum:"text,json" default:"text" help:"Either text or json."`
	Diagram bool   `help:"Print the stored diagram instead."`
}

func (*specsCommand) Help() string { return "Example:\n\n\tsurmise specs --store run1" }

func (s *specsCommand) Run(c *console) error {
	return s.ask(func(_ context.Context, archive *lineage.Archive) error {
		switch {
		case s.Diagram:
			_, err := io.WriteString(c.out, archive.Diagram.Text)
			return err
		case s.Format == "json":
			encoder := json.NewEncoder(c.out)
			encoder.SetIndent("", "  ")
			return encoder.Encode(report.Specs(archive))
		}
		return report.WriteSpecs(c.out, archive)
	})
}

type spanFlags struct {
	From string `placeholder:"TIME" help:"Start with the period that holds this time."`
	To   string `placeholder:"TIME" help:"End with the period that holds this time."`
}

// periods returns the chosen periods as [from, to), and warns if retention has
// removed some of them.
func (f spanFlags) periods(c *console, archive *lineage.Archive) (from, to int64, err error) {
	clock := archive.Graph.Clock
	period := func(text string, otherwise int64) (int64, error) {
		if text == "" {
			return otherwise, nil
		}
		t, err := archive.ParseTime(text)
		return clock.Period(t), err
	}
	from, fromErr := period(f.From, math.MinInt64)
	last, toErr := period(f.To, math.MaxInt64-1)
	status, err := archive.Status()
	if err := errors.Join(fromErr, toErr, err); err != nil {
		return 0, 0, err
	}
	if last < from {
		return 0, 0, fmt.Errorf("--to %s is before --from %s", f.To, f.From)
	}
	if status.Expired && from < status.First {
		fmt.Fprintf(c.err, "warning: retention has removed the periods before %s\n", clock.Text(status.First))
	}
	return from, min(last+1, status.Next), nil
}

type replayCommand struct {
	storeFlag
	spanFlags
}

func (*replayCommand) Help() string { return "Example:\n\n\tsurmise replay --store run1" }

// shownDifferences is how many differences replay prints. It counts the rest.
const shownDifferences = 20

func (r *replayCommand) Run(c *console) error {
	return r.ask(func(ctx context.Context, archive *lineage.Archive) error {
		from, to, err := r.periods(c, archive)
		if err != nil {
			return err
		}
		shown := 0
		verdict, err := archive.Verify(ctx, from, to, func(d lineage.Difference) {
			if shown++; shown <= shownDifferences {
				fmt.Fprintln(c.out, d.Detail)
			}
		})
		if err != nil {
			return err
		}
		if verdict.Periods == 0 {
			return errors.New("there are no periods to replay")
		}
		_, err = fmt.Fprintf(c.out, "periods: %d, tuples recomputed: %d, differences: %d\n", verdict.Periods, verdict.Tuples, verdict.Differences)
		if err == nil && verdict.Differences > 0 {
			return statusFailed
		}
		return err
	})
}
