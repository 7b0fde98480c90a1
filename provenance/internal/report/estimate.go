package report

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/surmise-spe/surmise/internal/core/external"
	"github.com/surmise-spe/surmise/provenance/internal/inference"
)

// WriteEstimate writes a prediction of accuracy as a table.
func WriteEstimate(out io.Writer, e inference.ChainEstimate) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "alpha\t%v\nbeta\t%v\noffset\t%s\n\n", e.Alpha, e.Beta, strings.Trim(fmt.Sprint(e.Offsets), "[]"))
	fmt.Fprintln(w, "method\tcomplete\texact")
	row := func(method external.Method, a inference.Accuracy) {
		fmt.Fprintf(w, "%s\t%.1f%%\t%.1f%%\n", method, 100*a.Complete, 100*a.Exact)
	}
	row(external.Basic, e.Basic)
	row(external.Probabilistic, e.Accuracy)
	row(external.Aligned, e.Aligned)
	if e.Margin > 0 {
		fmt.Fprintf(w, "\nThese are for the whole chain of %d steps, simulated to within %.1f points.\n", len(e.Offsets), 100*e.Margin)
	}
	return w.Flush()
}
