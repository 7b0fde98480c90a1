package cli

import (
	"fmt"
	"io"
)

type checkCommand struct {
	Diagrams []string `arg:"" name:"diagram" help:"The diagrams to check; - is standard input."`
	Quiet    bool     `short:"q" help:"Print only errors and warnings."`
	Strict   bool     `help:"Fail on a warning too."`
}

func (*checkCommand) Help() string {
	return `Lists every fault in a diagram. For a sound one it prints the columns of each
node, and the class and plan of each constraint.

Examples:

    surmise check misshelved.qd
    surmise check --quiet --strict *.qd`
}

func (k *checkCommand) Run(c *console) error {
	var status error
	separator := ""
	for _, path := range k.Diagrams {
		diagram, err := compileFile(c, path)
		if err != nil {
			fmt.Fprintln(c.err, err)
			status = statusFailed
			continue
		}
		if !k.Quiet {
			if _, err := io.WriteString(c.out, separator+describeDiagram(diagram)); err != nil {
				return err
			}
			separator = "\n"
		}
		for _, warning := range diagram.Warnings {
			fmt.Fprintln(c.err, warning)
			if k.Strict {
				status = statusFailed
			}
		}
	}
	return status
}
