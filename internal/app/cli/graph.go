package cli

import (
	"io"

	"github.com/surmise-spe/surmise/diagrams"
)

type graphCommand struct {
	Diagram string `arg:"" help:"The diagram to draw; - is standard input."`
	Format  string `enum:"dot,mermaid,svg" default:"dot" help:"One of dot, mermaid and svg."`
}

func (*graphCommand) Help() string {
	return `The SVG needs no other program.

Examples:

    surmise graph misshelved.qd --format svg > misshelved.svg
    surmise graph misshelved.qd | dot -Tpdf > misshelved.pdf`
}

func (g *graphCommand) Run(c *console) error {
	diagram, err := compileFile(c, g.Diagram)
	if err != nil {
		return err
	}
	p := diagrams.Draw(diagram)
	render := map[string]func() string{"dot": p.DOT, "mermaid": p.Mermaid, "svg": p.SVG}[g.Format]
	_, err = io.WriteString(c.out, render())
	return err
}
