package casefile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/txtar"

	"github.com/surmise-spe/surmise/internal/lab/worlds"
)

// Options adjust a check. The zero value is ready.
type Options struct {
	// Update replaces the expectations that are empty or do not hold. The caller
	// then saves the case.
	Update bool
	// Worlds also checks every operator against possible worlds.
	Worlds bool
}

// A Report is what came of a check.
type Report struct {
	// Failures is empty if the test passed.
	Failures []error
	// Updated names the sections that were replaced.
	Updated []string
	// Worlds is nil unless possible worlds were enumerated.
	Worlds *worlds.Report
}

// Check runs the test.
func (c *Case) Check(ctx context.Context, options Options) Report {
	k := checker{Case: c, options: options}
	k.outcome, k.runErr = c.run(ctx)
	if k.runErr != nil && c.section(wantError) == nil {
		return Report{Failures: []error{k.runErr}}
	}
	if !slices.ContainsFunc(c.archive.Files, func(f txtar.File) bool { return strings.HasPrefix(f.Name, wantFolder) }) {
		k.expectOutputs()
	}
	for i, section := range c.archive.Files {
		if strings.HasPrefix(section.Name, wantFolder) {
			k.checkSection(&c.archive.Files[i])
		}
	}
	if options.Worlds && k.runErr == nil {
		k.checkWorlds(ctx)
	}
	return k.report
}

type checker struct {
	*Case
	options Options
	outcome *outcome
	runErr  error
	report  Report
}

func (k *checker) fail(err error) { k.report.Failures = append(k.report.Failures, err) }

// expectOutputs deals with a test that has no expectations.
func (k *checker) expectOutputs() {
	if !k.options.Update {
		if !k.options.Worlds {
			k.fail(errors.New("it expects nothing; --update records what the outputs are now"))
		}
		return
	}
	for _, output := range k.outcome.diagram.Outputs {
		if name := wantFolder + k.outcome.diagram.Graph.Relations[output.Relation].Name + ".csv"; k.section(name) == nil {
			k.archive.Files = append(k.archive.Files, txtar.File{Name: name})
		}
	}
}

var errEmpty = errors.New("it is empty; --update fills it in")

func (k *checker) checkSection(section *txtar.File) {
	actual, err := k.judge(section)
	switch {
	case err == nil:
	case k.options.Update && len(actual) > 0:
		section.Data = actual
		k.report.Updated = append(k.report.Updated, section.Name)
	default:
		k.fail(fmt.Errorf("%s: %w", section.Name, err))
	}
}

// judge returns why a section does not hold, and what could replace it.
func (k *checker) judge(section *txtar.File) (actual []byte, err error) {
	switch {
	case section.Name == wantError && k.runErr == nil:
		return nil, errors.New("the run succeeded")
	case section.Name == wantError:
		return mentions(k.runErr.Error(), section.Data)
	case k.runErr != nil:
		return nil, fmt.Errorf("it cannot be checked beside %s", wantError)
	case section.Name == wantMessages:
		timing := regexp.MustCompile(`(?m)^(Ran .*) in .*$`) // which no test could repeat
		return mentions(timing.ReplaceAllString(k.outcome.messages.String(), "$1"), section.Data)
	}
	got, err := k.outcome.table(wantedNode(section.Name))
	if err != nil {
		return nil, err
	}
	if len(bytes.TrimSpace(section.Data)) == 0 {
		return got.csv(k.tolerance), errEmpty
	}
	want, projected, err := expectation(section.Data, got)
	if err != nil {
		return got.csv(k.tolerance), err
	}
	if differences := compare(want, projected, k.tolerance); differences != nil {
		return projected.csv(k.tolerance), want.diff(differences, k.tolerance)
	}
	return nil, nil
}

// mentions checks that a message holds each wanted line, in any letter case.
func mentions(message string, want []byte) (actual []byte, err error) {
	message = strings.TrimSpace(message)
	if message != "" {
		actual = []byte(message + "\n")
	}
	if len(bytes.TrimSpace(want)) == 0 {
		return actual, errEmpty
	}
	for line := range strings.Lines(string(want)) {
		line = strings.TrimSpace(line)
		if !strings.Contains(strings.ToLower(message), strings.ToLower(line)) {
			return actual, fmt.Errorf("%q is not in:\n%s", line, message)
		}
	}
	return nil, nil
}

func (k *checker) checkWorlds(ctx context.Context) {
	report, err := worlds.Check(ctx, k.outcome.diagram.Graph, k.outcome.periods, worlds.Options{})
	if err != nil {
		k.fail(err)
		return
	}
	k.report.Worlds = &report
	if len(report.Mismatches) > 0 {
		k.fail(fmt.Errorf("the results differ from possible worlds:\n%s", strings.Join(report.Mismatches, "\n")))
	}
}
