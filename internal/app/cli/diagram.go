package cli

import (
	"io"
	"os"

	"github.com/surmise-spe/surmise/diagrams"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
)

type diagramCommands struct {
	Check checkCommand `cmd:"" help:"Check a diagram and show its plan, without reading data."`
	Fmt   fmtCommand   `cmd:"" help:"Lay diagrams out in the standard form."`
	Graph graphCommand `cmd:"" help:"Draw a diagram as DOT, Mermaid or SVG."`
}

// readDiagram returns the text of a file, or of standard input for "-". It stops
// just past the limit, so that a data file given by mistake is refused at once.
func readDiagram(c *console, path string) ([]byte, error) {
	if path == endpoint.Standard {
		return io.ReadAll(io.LimitReader(c.in, diagrams.MaxSize+1))
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // it was only read
	return io.ReadAll(io.LimitReader(file, diagrams.MaxSize+1))
}

func compileFile(c *console, path string) (*diagrams.Diagram, error) {
	text, err := readDiagram(c, path)
	if err != nil {
		return nil, err
	}
	return diagrams.Compile(path, text, diagrams.Extensions{})
}
