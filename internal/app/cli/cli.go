// Package cli is the surmise command line. Each command is a struct that kong
// fills from the arguments, with a Run method and a Help method for its example.
package cli

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/alecthomas/kong"
	"golang.org/x/term"
)

type commands struct {
	Running   runningCommands   `embed:"" group:"Run a diagram"`
	Viewing   viewingCommands   `embed:"" group:"See a run"`
	Diagrams  diagramCommands   `embed:"" group:"Write diagrams"`
	Testing   testingCommands   `embed:"" group:"Write diagrams"`
	Lineage   lineageCommands   `embed:"" group:"Ask a store"`
	Inference inferenceCommands `embed:"" group:"Infer the lineage of other programs"`
	Tracking  trackingCommands  `embed:"" group:"Try it without hardware"`
	Tools     toolCommands      `embed:"" group:"Other"`
}

// A console is a command's standard streams. Data goes to out, and everything
// meant for a person to err.
type console struct {
	in       io.Reader
	out, err io.Writer
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// An exitStatus is an error from a command that has already said all it has to.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

const (
	statusFailed      exitStatus = 1
	statusUsage       exitStatus = 2
	statusInterrupted exitStatus = 130
)

// Main runs the command line and returns its exit status.
func Main(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	err := execute(args, &console{in: stdin, out: stdout, err: stderr})
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	fmt.Fprintln(stderr, err)
	return int(statusFailed)
}

func execute(args []string, c *console) error {
	helped := false
	parser, err := kong.New(&commands{},
		kong.Name("surmise"),
		kong.Description("Surmise cleans unreliable readings, queries them with correct probabilities, and explains its results."),
		kong.Writers(c.out, c.err),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, WrapUpperBound: 100}),
		kong.Exit(func(int) { helped = true }),
	)
	if err != nil {
		return err
	}
	if len(args) == 0 {
		args = []string{"--help"}
	}
	command, err := parser.Parse(args)
	if helped {
		return nil
	}
	if err != nil {
		fmt.Fprintf(c.err, "surmise: %v\nAdd --help to see how to use it.\n", err)
		return statusUsage
	}
	return command.Run(c)
}
