package report

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize"

	"github.com/surmise-spe/surmise/internal/core/wording"
	"github.com/surmise-spe/surmise/provenance/internal/lineage"
	"github.com/surmise-spe/surmise/provenance/internal/specs"
	"github.com/surmise-spe/surmise/provenance/internal/store"
	"github.com/surmise-spe/surmise/runtime"
)

// Specs returns the spec of every step: those of other programs, then ours.
func Specs(a *lineage.Archive) []specs.Node {
	var list []specs.Node
	for _, e := range a.Diagram.Externals {
		name := a.Graph.Relations[e.Output].Name
		node := specs.Node{Name: name, Outputs: []string{name}, Spec: runtime.Spec{
			Operator: "external", Trigger: e.Spec.Trigger, Ratio: e.Spec.Ratio,
			Parameters: []runtime.Parameter{{Name: "method", Value: string(e.Spec.Method)}},
		}}
		for _, source := range e.Spec.Sources {
			node.Sources = append(node.Sources, source.Name)
			node.Windows = append(node.Windows, source.Window)
		}
		list = append(list, node)
	}
	return append(list, specs.List(a.Graph)...)
}

// WriteSpecs writes the specs as a table, then how far back each output reaches
// and what the store holds.
func WriteSpecs(w io.Writer, a *lineage.Archive) error {
	var text bytes.Buffer
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "node\toperator\treads\tfires every\tratio\tparameters")
	for _, node := range Specs(a) {
		var reads, parameters []string
		for i, window := range node.Windows {
			reads = append(reads, node.Sources[i]+" ("+extent(window)+")")
		}
		for _, p := range node.Parameters {
			parameters = append(parameters, strings.TrimPrefix(p.Name+": "+strings.Join(strings.Fields(p.Value), " "), ": "))
		}
		writeRow(
			table, []string{node.Name}, []string{node.Operator}, reads, []string{extent(node.Trigger)},
			[]string{string(node.Ratio)}, parameters,
		)
	}
	if err := table.Flush(); err != nil {
		return err
	}
	fmt.Fprintln(&text)
	writeReaches(&text, a)
	if err := writeHoldings(&text, a); err != nil {
		return err
	}
	for line := range strings.Lines(text.String()) {
		if _, err := fmt.Fprintln(w, wording.Printable(strings.TrimRight(line, " \n"))); err != nil {
			return err
		}
	}
	return nil
}

// writeRow writes cells that may have several lines.
func writeRow(w io.Writer, cells ...[]string) {
	for line := range len(slices.MaxFunc(cells, func(a, b []string) int { return len(a) - len(b) })) {
		texts := make([]string, len(cells))
		for i, cell := range cells {
			if line < len(cell) {
				texts[i] = cell[line]
			}
		}
		fmt.Fprintln(w, strings.Join(texts, "\t"))
	}
}

func extent(e runtime.Extent) string {
	switch e.Unit {
	case runtime.Periods:
		return wording.Count(e.Size, "period")
	case runtime.Rows:
		return wording.Count(e.Size, "row")
	case runtime.Carried:
		return "carried state"
	default:
		return "whole"
	}
}

func writeReaches(w io.Writer, a *lineage.Archive) {
	written := make(map[runtime.ID]bool)
	for _, output := range a.Diagram.Outputs {
		if written[output.Relation] {
			continue
		}
		written[output.Relation] = true
		reaches := specs.Compose(a.Graph, output.Relation)
		for _, input := range a.Diagram.Inputs {
			reach, ok := reaches[input.Relation]
			if !ok || a.Graph.Relations[input.Relation].Kind == runtime.Table {
				continue
			}
			further := ""
			if reach.Open {
				further = ", and on earlier ones through row windows or carried state"
			}
			fmt.Fprintf(
				w, "A tuple of %s depends on %s of %s%s.\n", a.Graph.Relations[output.Relation].Name,
				wording.Count(reach.Periods+1, "period"), input.Name, further,
			)
		}
	}
}

func writeHoldings(w io.Writer, a *lineage.Archive) error {
	status, err := a.Status()
	if err != nil {
		return err
	}
	if status.First == status.Next {
		fmt.Fprintln(w, "The store holds no periods yet.")
		return nil
	}
	fmt.Fprintf(w, "The store holds the periods from %s to %s.", a.Graph.Clock.Text(status.First), a.Graph.Clock.Text(status.Next-1))
	if status.Expired {
		fmt.Fprint(w, " Retention has removed earlier ones.")
	}
	usage, err := a.Store.Usage()
	size := func(n int64) string { return humanize.Bytes(uint64(n)) }
	fmt.Fprintf(
		w, "\nIt has %s of tuples, %s of snapshots, and %s of specs, counts and notes.\n", size(usage.Tuples),
		size(usage.Snapshots), size(usage.Periods+usage.Diagram),
	)
	if usage.Moves > 0 {
		fmt.Fprintf(w, "Its index of moves takes %s.\n", size(usage.Moves))
	}
	for i := 1; i < len(a.Epochs); i++ {
		if e := a.Epochs[i]; e.First != store.Dawn {
			fmt.Fprintf(w, "Epoch %d began at %s, with %s.\n", e.Number+1, a.Graph.Clock.Text(e.WarmUp.Progress.Next), e.Filename)
		}
	}
	return err
}
