// Package paper reproduces the evaluation of Huq, Apers and Wombacher,
// "Probabilistic Inference of Fine-Grained Data Provenance", by simulation.
package paper

import (
	"context"
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/surmise-spe/surmise/internal/core/external"
	"github.com/surmise-spe/surmise/provenance/internal/inference"
)

// Write runs the simulations and writes the paper's three tables.
func Write(ctx context.Context, out io.Writer, seed uint64) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	if err := writeTable1(w, seed); err != nil {
		return err
	}
	if err := writeTable2(w, seed); err != nil {
		return err
	}
	if err := writeTable3(ctx, w, seed); err != nil {
		return err
	}
	return w.Flush()
}

func writeTable1(w io.Writer, seed uint64) error {
	observed, model, err := alphas(seed)
	if err != nil {
		return err
	}
	fmt.Fprintln(w, "Table 1: alpha, and its joint probability with the delay (the paper's in brackets)")
	fmt.Fprintln(w, "alpha\tobserved\tmodel\tdelay 1\tdelay 2")
	delay := workedExample().Delay
	for a, paper := range [][4]float64{{0.532, 0.535, 0.364, 0.171}, {0.347, 0.337, 0.229, 0.108}, {0.121, 0.128, 0.087, 0.041}} {
		fmt.Fprint(w, a)
		for i, found := range []float64{observed[a], model[a], model[a] * delay[1], model[a] * delay[2]} {
			fmt.Fprintf(w, "\t%.3f (%.3f)", found, paper[i])
		}
		fmt.Fprintln(w)
	}
	return nil
}

func writeTable2(w io.Writer, seed uint64) error {
	fmt.Fprintln(w, "\nTable 2: per cent complete / exact (the paper's in brackets)")
	fmt.Fprintln(w, "case\toffset\tbasic\tadaptive\tprobabilistic\testimated\taligned")
	pair := func(a inference.Accuracy) string { return fmt.Sprintf("%.1f / %.1f", 100*a.Complete, 100*a.Exact) }
	for i, c := range testCases() {
		found, err := c.measure(seed + uint64(i)<<32)
		if err != nil {
			return err
		}
		fmt.Fprintf(w, "%d\t%d\t%s (%d)\t%s (%d)\t%s (%d)\t%s\t%s\n", i+1, found.estimate.Offset,
			pair(found.achieved[external.Basic]), c.basic,
			pair(found.achieved[external.Adaptive]), c.adaptive,
			pair(found.achieved[external.Probabilistic]), c.probabilistic,
			pair(found.estimate.Accuracy), pair(found.achieved[external.Aligned]))
	}
	return nil
}

func writeTable3(ctx context.Context, w io.Writer, seed uint64) error {
	fmt.Fprintln(w, "\nTable 3: kB on disk for lineage (the paper's ratio in brackets)")
	fmt.Fprintln(w, "step\tinputs\tedges\texplicit\tinferred\tratio\twhole store")
	for _, c := range storageCases() {
		s, err := c.measure(ctx, seed)
		if err != nil {
			return err
		}
		fmt.Fprintf(w, "%s\t%d\t%d\t%d\t%d\t%.1f\t%d\n", c.name, c.tuples, s.edges, s.explicit/1000, s.overhead/1000,
			float64(s.explicit)/float64(s.overhead), s.whole/1000)
	}
	return nil
}
