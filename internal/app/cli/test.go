package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/surmise-spe/surmise/internal/app/casefile"
)

type testCommand struct {
	Paths  []string `arg:"" name:"path" default:"." help:"Test files, or folders to search for .txtar files."`
	Update bool     `help:"Replace the expectations that are empty or do not hold."`
	Worlds bool     `help:"Also check every operator against possible worlds. A path may then be a diagram."`
}

func (testCommand) Help() string {
	return `A test is one file that holds a diagram, its input and the rows to expect.

Example:

  surmise init river
  surmise test river`
}

func (t testCommand) Run(c *console) error {
	files, err := casefile.Find(t.Paths)
	if err != nil {
		return err
	}
	failed := 0
	for _, file := range files {
		report := t.check(file)
		printReport(c, file, report)
		if len(report.Failures) > 0 {
			failed++
		}
	}
	fmt.Fprintf(c.out, "%d passed, %d failed\n", len(files)-failed, failed)
	if failed > 0 {
		return statusFailed
	}
	return nil
}

func (t testCommand) check(file string) casefile.Report {
	failure := func(err error) casefile.Report { return casefile.Report{Failures: []error{err}} }
	if strings.EqualFold(filepath.Ext(file), ".qd") && (t.Update || !t.Worlds) {
		return failure(errors.New("this is a diagram, so only --worlds applies; a test is a .txtar file"))
	}
	test, err := casefile.Load(file)
	if err != nil {
		return failure(err)
	}
	report := test.Check(context.Background(), casefile.Options{Update: t.Update, Worlds: t.Worlds})
	if len(report.Updated) > 0 {
		if err := test.Save(file); err != nil {
			return failure(err)
		}
	}
	return report
}

func printReport(c *console, file string, report casefile.Report) {
	verdict := "ok  "
	lines := []string{}
	if len(report.Updated) > 0 {
		lines = append(lines, "updated "+strings.Join(report.Updated, ", "))
	}
	for _, failure := range report.Failures {
		verdict = "FAIL"
		lines = append(lines, failure.Error())
	}
	if w := report.Worlds; w != nil && w.Worlds == 0 && w.Given == nil {
		lines = append(lines, "no operator ran, so there is nothing to check against possible worlds")
	} else if w != nil && len(w.Mismatches) == 0 {
		lines = append(lines, fmt.Sprintf("agrees with possible worlds (%d evaluated)", w.Worlds))
		for _, given := range w.Given {
			lines = append(lines, "taken as given: "+given)
		}
	}
	fmt.Fprintln(c.out, verdict, filepath.ToSlash(file))
	for _, line := range lines {
		fmt.Fprintln(c.out, "     "+strings.ReplaceAll(line, "\n", "\n       "))
	}
}
