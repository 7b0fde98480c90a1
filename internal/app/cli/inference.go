package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/surmise-spe/surmise/internal/lab/paper"
	"github.com/surmise-spe/surmise/provenance/inference"
	"github.com/surmise-spe/surmise/runtime"
)

type inferenceCommands struct {
	Estimate  estimateCommand  `cmd:"" help:"Predict how accurately lineage can be inferred, before any data exists."`
	Reproduce reproduceCommand `cmd:"" help:"Reproduce the provenance paper's tables by simulation."`
}

type estimateCommand struct {
	Window   []int64  `required:"" placeholder:"N" help:"The window's size, in periods. Repeat it for each step of a chain."`
	Trigger  []int64  `placeholder:"N" help:"The periods from one firing to the next, once or for each step. The default is the window."`
	Sampling []string `required:"" sep:"none" placeholder:"DISTRIBUTION" help:"The periods between input tuples. Repeat it for each source of the first step."`
	Delay    []string `required:"" sep:"none" placeholder:"DISTRIBUTION" help:"The periods from a firing to its output, once or for each step."`
	Format   string   `enum:"text,json" default:"text" help:"Either text or json."`
}

func (*estimateCommand) Help() string {
	return `A distribution is VALUE:WEIGHT,... or poisson:MEAN:MAX. Examples:

	surmise estimate --window 5 --trigger 5 --sampling 1:0.37,2:0.39,3:0.24 --delay 1:0.68,2:0.32
	surmise estimate --window 5 --window 20 --sampling poisson:2:3 --delay poisson:1:2`
}

func (e *estimateCommand) Run(c *console) error {
	chain, err := e.chain()
	if err != nil {
		fmt.Fprintln(c.err, "surmise:", err)
		return statusUsage
	}
	estimate, err := inference.EstimateChain(chain)
	if err != nil {
		return err
	}
	if e.Format == "json" {
		return json.NewEncoder(c.out).Encode(estimate)
	}
	return writeEstimate(c.out, estimate)
}

func (e *estimateCommand) chain() ([]*inference.Spec, error) {
	if len(e.Trigger) == 0 {
		e.Trigger = e.Window
	}
	steps := len(e.Window)
	switch {
	case steps == 0 || steps > inference.MaxChain || len(e.Sampling) > inference.MaxChain:
		return nil, fmt.Errorf("give --window and --sampling from 1 to %d times each", inference.MaxChain)
	case len(e.Trigger) != 1 && len(e.Trigger) != steps, len(e.Delay) != 1 && len(e.Delay) != steps:
		return nil, errors.New("give --trigger and --delay either once, or once for each --window")
	}
	var chain []*inference.Spec
	for i, window := range e.Window {
		spec := inference.NewSpec("the step before")
		if i == 0 {
			spec.Sources = make([]inference.Source, len(e.Sampling))
		}
		for _, err := range []error{
			spec.SetSize("window", runtime.Extent{Unit: runtime.Periods, Size: window}),
			spec.SetSize("trigger", runtime.Extent{Unit: runtime.Periods, Size: e.Trigger[i%len(e.Trigger)]}),
			spec.SetText("delay", e.Delay[i%len(e.Delay)]),
			spec.Finish(),
		} {
			if err != nil {
				return nil, fmt.Errorf("--%w", err)
			}
		}
		chain = append(chain, spec)
	}
	for i, text := range e.Sampling {
		var err error
		if chain[0].Sources[i].Sampling, err = inference.ParseSampling(text); err != nil {
			return nil, fmt.Errorf("--sampling: %w", err)
		}
	}
	return chain, nil
}

func writeEstimate(out io.Writer, e inference.ChainEstimate) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "alpha\t%v\nbeta\t%v\noffset\t%s\n\n", e.Alpha, e.Beta, strings.Trim(fmt.Sprint(e.Offsets), "[]"))
	fmt.Fprintln(w, "method\tcomplete\texact")
	row := func(method inference.Method, a inference.Accuracy) {
		fmt.Fprintf(w, "%s\t%.1f%%\t%.1f%%\n", method, 100*a.Complete, 100*a.Exact)
	}
	row(inference.Basic, e.Basic)
	row(inference.Probabilistic, e.Accuracy)
	row(inference.Aligned, e.Aligned)
	if e.Margin > 0 {
		fmt.Fprintf(w, "\nThese are for the whole chain of %d steps, simulated to within %.1f points.\n", len(e.Offsets), 100*e.Margin)
	}
	return w.Flush()
}

type reproduceCommand struct {
	Seed uint64 `default:"1" help:"The seed of the simulations."`
}

func (*reproduceCommand) Help() string {
	return `Prints Tables 1, 2 and 3 of Huq, Apers and Wombacher's "Probabilistic Inference of
Fine-Grained Data Provenance", with the paper's figures beside those found here. Example:

	surmise reproduce --seed 2`
}

func (r *reproduceCommand) Run(c *console) error {
	return paper.Write(context.Background(), c.out, r.Seed)
}
