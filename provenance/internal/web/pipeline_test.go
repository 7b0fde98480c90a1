package web_test

import (
	"context"
	"io"
	"os"

	"github.com/surmise-spe/surmise/diagrams"
	"github.com/surmise-spe/surmise/internal/app/pipeline"
	"github.com/surmise-spe/surmise/internal/app/summary"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/provenance/internal/web"
)

// The pipeline imports this package, so only a test from outside it can import the pipeline.
func init() { web.RunJob = run }

func run(ctx context.Context, job web.Job) error {
	text, err := os.ReadFile(job.Path)
	if err != nil {
		return err
	}
	d, err := diagrams.Compile(job.Path, text, job.Extensions)
	if err != nil {
		return err
	}
	return pipeline.Run(ctx, pipeline.Config{
		Diagram: d, Inputs: d.Inputs, Outputs: d.Outputs, Format: endpoint.CSV,
		Store: job.Store, Retain: job.Retain, Follow: job.Stdin != nil, Opened: job.Opened, Migrate: true,
		Stdin: job.Stdin, Stdout: io.Discard, Stderr: io.Discard, Tally: summary.New(d.Graph),
	})
}
