// Package report writes lineage for people and for other programs.
package report

import (
	"bufio"
	"fmt"
	"io"

	"github.com/surmise-spe/surmise/provenance/internal/lineage"
)

// Options says how to write a graph.
type Options struct {
	// Format is text, jsonl, dot or prov.
	Format string
	// Limit is how many tuples of a group the text shows. 0 shows all.
	Limit int
}

// DefaultLimit keeps the text for a large result to a few screens.
const DefaultLimit = 5

// Write writes a graph.
func Write(w io.Writer, g *lineage.Graph, options Options) error {
	// A bufio.Writer keeps its first fault, so one check at the end is enough.
	out := bufio.NewWriter(w)
	switch options.Format {
	case "text":
		writeText(out, g, options.Limit)
	case "jsonl":
		writeLines(out, g)
	case "dot":
		writeDOT(out, g)
	case "prov":
		if err := writePROV(out, g); err != nil {
			return err
		}
	default:
		return fmt.Errorf("unknown format %q: lineage is written as text, jsonl, dot or prov", options.Format)
	}
	return out.Flush()
}
