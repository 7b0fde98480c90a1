package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/surmise-spe/surmise/provenance"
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
	return chain.WriteEstimate(c.out, e.Format)
}

func (e *estimateCommand) chain() (*provenance.Chain, error) {
	if len(e.Trigger) == 0 {
		e.Trigger = e.Window
	}
	fitsSteps := func(given int) bool { return given == 1 || given == len(e.Window) }
	if !fitsSteps(len(e.Trigger)) || !fitsSteps(len(e.Delay)) {
		return nil, errors.New("give --trigger and --delay either once, or once for each --window")
	}
	var steps []provenance.Step
	for i, window := range e.Window {
		steps = append(steps, provenance.Step{Window: window, Trigger: e.Trigger[i%len(e.Trigger)], Delay: e.Delay[i%len(e.Delay)]})
	}
	chain, err := provenance.NewChain(e.Sampling, steps...)
	if err != nil {
		return nil, fmt.Errorf("--%w", err)
	}
	return chain, nil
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
	return provenance.Reproduce(context.Background(), c.out, r.Seed)
}
