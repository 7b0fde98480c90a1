package cli

import (
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/internal/lab/score"
	"github.com/surmise-spe/surmise/runtime"
)

type scoreCommand struct {
	Cleaned string `arg:"" help:"A cleaned stream, as run --show writes it, or - for standard input."`
	Truth   string `required:"" placeholder:"FILE" help:"Where each tag really was."`
	Raw     string `placeholder:"FILE" help:"The readings, on which to score the usual filters too."`

	Time     string   `default:"t" help:"The time column of every file."`
	By       []string `default:"bid" help:"The columns that name a tag."`
	At       string   `default:"sid" help:"The column that names a place."`
	Signal   string   `placeholder:"COLUMN" help:"The readings' signal strength, to score the strongest antenna too."`
	Period   string   `default:"1" help:"The diagram's period: a number, or a duration such as 5s."`
	Timezone string   `default:"UTC" help:"The zone of times that have no offset."`
	WarmUp   uint32   `default:"20" help:"The periods at the start of the truth that are not scored."`
	Format   string   `default:"table" enum:"table,csv" help:"table or csv."`
}

func (*scoreCommand) Help() string {
	return `For each row of the truth, "wrong" asks whether the likeliest place was another, "brier" is the
squared error of the probabilities, and "calibration" is how far the likeliest place's probability
is from how often it is right. "wrong_when_sure" is "wrong" among answers of 0.9 or more. Lower is
better for all four. "changes" counts the changes of likeliest place, beside the "true_changes".

Example:

  surmise run tracked.qd --show sightings --format csv > cleaned.csv
  surmise score cleaned.csv --truth truth.csv --raw sightings.csv`
}

func (s *scoreCommand) Run(c *console) error {
	if s.Signal != "" && s.Raw == "" {
		return errors.New("--signal names a column of the readings, so it needs --raw")
	}
	clock, err := s.clock()
	if err != nil {
		return err
	}
	files := score.Files{Clock: clock, Time: s.Time, By: s.By, At: s.At, Stdin: c.in}
	report, err := files.Score(
		context.Background(), score.Inputs{Cleaned: s.Cleaned, Truth: s.Truth, Raw: s.Raw, Signal: s.Signal}, int64(s.WarmUp),
	)
	if err != nil {
		return err
	}
	fmt.Fprintf(c.err, "Scored %d rows of the truth, after %d periods of warm-up.\n", report.Rows, s.WarmUp)
	rows := [][]string{{"method", "wrong", "brier", "calibration", "wrong_when_sure", "changes", "true_changes"}}
	for _, r := range report.Scores {
		rows = append(rows, []string{
			r.Method, share(r.Wrong), share(r.Brier), share(r.Calibration), share(r.WrongWhenSure),
			strconv.Itoa(r.Changes), strconv.Itoa(report.Changes),
		})
	}
	if s.Format == "csv" {
		return csv.NewWriter(c.out).WriteAll(rows)
	}
	table := tabwriter.NewWriter(c.out, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	return table.Flush()
}

// share writes a figure of a score, which is empty if there was nothing to take it over.
func share(x float64) string {
	if math.IsNaN(x) {
		return ""
	}
	return fmt.Sprintf("%.4f", x)
}

func (s *scoreCommand) clock() (runtime.Clock, error) {
	zone, err := time.LoadLocation(s.Timezone)
	if err != nil {
		return runtime.Clock{}, fmt.Errorf("--timezone: %w", err)
	}
	clock := runtime.Clock{Type: tuple.Timestamp, Zone: zone}
	const longest = 1e12 // in plain numbers; its ticks still fit a word
	if n, err := strconv.ParseFloat(s.Period, 64); err == nil && n > 0 && n <= longest {
		clock.Type = tuple.Tick
		clock.Length = int64(math.Round(n * tuple.TicksPerUnit))
	} else if d, err := time.ParseDuration(s.Period); err == nil {
		clock.Length = int64(d)
	}
	if clock.Length <= 0 {
		return clock, fmt.Errorf("--period must be a positive number or a duration such as 5s or 24h, not %q", s.Period)
	}
	return clock, nil
}
