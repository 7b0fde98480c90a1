// Command surmise-beam runs a partitioned diagram on files, as an Apache Beam pipeline.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/x/beamx"

	"github.com/surmise-spe/surmise/beam/internal/isolation"
)

const usage = `Usage: surmise-beam --out FOLDER [--format jsonl] [Beam's flags] DIAGRAM

Runs a diagram that has a "partition by" on the files that it names. The folder
gets a file for each output, and run-notes.jsonl. Files of those names are replaced.

  --out FOLDER   where to write
  --format NAME  csv (the default) or jsonl
  --runner NAME  Beam's runner (default prism; only that and flink have been tested)
  --beam-help    list all of Beam's flags

Prism's job server listens on all interfaces and asks for no password, so give it
a network of its own:

  unshare -rn sh -c 'ip link set lo up; surmise-beam --out results chain.qd'
`

var (
	out      = flag.String("out", "", "The folder for the results.")
	format   = flag.String("format", "csv", "The format of the results: csv or jsonl.")
	beamHelp = flag.Bool("beam-help", false, "List all flags.")
)

func main() {
	flag.Usage = func() { fmt.Fprint(flag.CommandLine.Output(), usage) }
	flag.Parse()
	beam.Init() // on a worker, this never returns
	if *beamHelp {
		flag.PrintDefaults()
		return
	}
	if err := run(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	if flag.NArg() != 1 || *out == "" {
		return errors.New("surmise-beam needs --out FOLDER and then one diagram; see --help")
	}
	pipeline, err := build(ctx, flag.Arg(0), *out, *format)
	if err != nil {
		return err
	}
	if err := isolation.Check(); err != nil && startsPrism(flag.Lookup("runner").Value.String(), flag.Lookup("endpoint").Value.String()) {
		fmt.Fprintf(
			os.Stderr,
			"warning: Prism's job server listens on all interfaces and asks for no password, and %v; --help shows how to isolate it\n",
			err,
		)
	}
	return beamx.Run(ctx, pipeline)
}

// startsPrism reports whether Beam will start a job server in this process.
func startsPrism(runner, endpoint string) bool {
	return endpoint == "" && (runner == "" || strings.HasPrefix(strings.ToLower(runner), "prism"))
}
