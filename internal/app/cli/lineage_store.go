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
	At      string `placeholder:"TIME" help:"With --diagram: print the one that was running at this time."`
}

func (*specsCommand) Help() string { return "Example:\n\n\tsurmise specs --store run1" }

func (s *specsCommand) Run(c *console) error {
	return s.ask(func(_ context.Context, archive *lineage.Archive) error {
		switch {
		case s.Diagram:
			return s.writeDiagram(c, archive)
		case s.Format == "json":
			encoder := json.NewEncoder(c.out)
			encoder.SetIndent("", "  ")
			return encoder.Encode(report.Specs(archive))
		}
		return report.WriteSpecs(c.out, archive)
	})
}

func (s *specsCommand) writeDiagram(c *console, archive *lineage.Archive) error {
	text := archive.Diagram.Text
	if s.At != "" {
		at, err := archive.ParseTime(s.At)
		if err != nil {
			return err
		}
		text = archive.At(archive.Graph.Clock.Period(at)).Text
	}
	_, err := io.WriteString(c.out, text)
	return err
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
