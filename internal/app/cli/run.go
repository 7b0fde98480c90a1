package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/surmise-spe/surmise/diagrams"
	"github.com/surmise-spe/surmise/internal/app/intake"
	"github.com/surmise-spe/surmise/internal/app/pipeline"
	"github.com/surmise-spe/surmise/internal/app/summary"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/runtime"
)

type runningCommands struct {
	Run runCommand `cmd:"" help:"Run a diagram."`
}

type runCommand struct {
	Diagram   string   `arg:"" help:"The diagram, a .qd file."`
	In        []string `placeholder:"NAME=LOCATION" sep:"none" help:"Read a stream or table from elsewhere; - is standard input."`
	Out       []string `placeholder:"NODE=LOCATION" sep:"none" help:"Write a node to a file, a broker, a database or a webhook."`
	Show      string   `placeholder:"NODE" help:"Print this stream, table or node instead of the outputs."`
	Format    string   `enum:"auto,table,csv,jsonl" default:"auto" help:"table, csv or jsonl. With auto, a terminal gets a table and anything else CSV."`
	Follow    bool     `help:"Treat the streams' files, or standard input, as live: read them as they grow."`
	Rejects   string   `placeholder:"FILE" help:"Collect bad and late rows here, and carry on."`
	Store     string   `placeholder:"DIR" help:"Keep the run here, to explain its results and to resume it."`
	Retain    string   `placeholder:"AGE" help:"Drop stored periods older than this, such as 30d."`
	Migrate   bool     `help:"Let an edited diagram take over the store, with all the state that still fits."`
	Overwrite bool     `help:"Write the output files again from the store, whatever they hold."`
	UI        *string  `name:"ui" placeholder:"ADDRESS" help:"Serve a web page of the run, as in 127.0.0.1:8080, until Ctrl-C."`
	Metrics   string   `placeholder:"ADDRESS" help:"Serve /metrics and /healthz, as in 127.0.0.1:9090."`
	Quiet     bool     `short:"q" help:"Leave out the closing summary."`
}

func (*runCommand) Help() string {
	return `Results go to standard output; warnings and the summary go to standard error.

Examples:

    surmise run misshelved.qd
    surmise run misshelved.qd --ui 127.0.0.1:8080
    surmise run misshelved.qd --in sightings=today.csv --out result=result.csv --store store`
}

func (r *runCommand) Run(c *console) error {
	diagram, err := compileFile(c, r.Diagram)
	if err != nil {
		return err
	}
	config, err := r.configure(c, diagram)
	if err != nil {
		return err
	}
	if r.Metrics != "" {
		stop, err := serveMetrics(c, r.Metrics, config.Tally)
		if err != nil {
			return err
		}
		defer stop()
	}
	stop, release := stopOnSignal(c)
	defer release()
	config.Stop = stop
	if r.UI != nil {
		return r.runInView(c, config)
	}
	return r.report(c, config, pipeline.Run(context.Background(), config))
}

func (r *runCommand) configure(c *console, diagram *diagrams.Diagram) (pipeline.Config, error) {
	config := pipeline.Config{
		Diagram: diagram, Format: endpoint.Format(r.Format), Follow: r.Follow, Rejects: r.Rejects, Store: r.Store, Retain: r.Retain,
		Migrate: r.Migrate, Overwrite: r.Overwrite,
		Stdin: c.in, Stdout: c.out, Stderr: c.err, ShowProgress: isTerminal(c.err), Tally: summary.New(diagram.Graph),
	}
	if r.Retain != "" && r.Store == "" && r.UI == nil {
		return config, errors.New("--retain needs --store or --ui")
	}
	if r.Migrate && r.Store == "" {
		return config, errors.New("--migrate needs --store")
	}
	if r.Format == "auto" {
		config.Format = endpoint.CSV
		if isTerminal(c.out) {
			config.Format = endpoint.Table
		}
	}
	var err error
	if config.Inputs, err = redirectInputs(diagram, r.In); err != nil {
		return config, err
	}
	config.Outputs, err = redirectOutputs(diagram, r.Out, r.Show)
	return config, err
}

// report ends a run with its summary, unless it failed before doing anything.
func (r *runCommand) report(c *console, config pipeline.Config, err error) error {
	if !r.Quiet && (err == nil || config.Tally.Counts().Periods > 0) {
		var outputs []runtime.ID
		for _, output := range config.Outputs {
			if !slices.Contains(outputs, output.Relation) {
				outputs = append(outputs, output.Relation)
			}
		}
		err = errors.Join(err, config.Tally.WriteSummary(c.err, outputs))
	}
	if errors.Is(err, intake.ErrInterrupted) {
		fmt.Fprintln(c.err, err)
		return statusInterrupted
	}
	return err
}
