package cli

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/surmise-spe/surmise/cleanstage"
	"github.com/surmise-spe/surmise/diagrams"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/operators"
	"github.com/surmise-spe/surmise/runtime"
)

// describeDiagram returns what check prints: a line on the clock, then sections
// whose entries are each a heading and some lines under it.
func describeDiagram(d *diagrams.Diagram) string {
	var out strings.Builder
	fmt.Fprintf(&out, "%s: %s\n", d.Filename, strings.Join(describeSettings(d), ", "))
	section := func(title string, entries [][]string) {
		if len(entries) > 0 {
			fmt.Fprintf(&out, "\n%s\n", title)
		}
		for _, entry := range entries {
			fmt.Fprintf(&out, "  %s\n", strings.Join(entry, "\n      "))
		}
	}
	section("Inputs", describeInputs(d))
	section("Cleaning", describeCleaning(d.Graph))
	section("Nodes", describeNodes(d.Graph))
	section("Partitions", describePartitions(d))
	section("External steps", describeExternals(d))
	section("Outputs", describeOutputs(d))
	return out.String()
}

func describeSettings(d *diagrams.Diagram) []string {
	clock := d.Graph.Clock
	settings := []string{"period " + string(tuple.AppendText(nil, tuple.Tick, tuple.Value(clock.Length), nil, nil))}
	if clock.Type == tuple.Timestamp {
		settings = []string{"period " + shortDuration(time.Duration(clock.Length)), "time zone " + clock.Zone.String()}
	}
	if d.ByArrival {
		settings[0] += " by arrival"
	}
	if d.Graph.Start != runtime.NoStart {
		settings = append(settings, "start "+clock.Text(d.Graph.Start))
	}
	if d.Lateness > 0 {
		settings = append(settings, "lateness "+shortDuration(d.Lateness))
	}
	if d.Partition != "" {
		settings = append(settings, "partition by "+d.Partition)
	}
	return settings
}

// shortDuration writes 1h where Go would write 1h0m0s.
func shortDuration(d time.Duration) string {
	const day = 24 * time.Hour
	if d > 0 && d%day == 0 {
		return fmt.Sprintf("%dd", d/day)
	}
	return strings.Replace(strings.Replace(d.String(), "m0s", "m", 1), "h0m", "h", 1)
}

func describeInputs(d *diagrams.Diagram) (entries [][]string) {
	for _, in := range d.Inputs {
		heading := "stream " + in.Name
		if in.Source.Table {
			heading = "table " + in.Name
		}
		if in.Source.Location != "" {
			heading += fmt.Sprintf(" from %q", endpoint.Redact(in.Source.Location))
		}
		columns := describeColumns(d.Graph.Relations[in.Relation])
		if last := len(columns) - 1; in.Source.Fields[last].Prob {
			columns[last] = in.Source.Fields[last].Name + " prob"
		}
		entries = append(entries, []string{heading, strings.Join(columns, ", ")})
	}
	return entries
}

func describeColumns(r runtime.Relation) []string {
	columns := make([]string, len(r.Schema))
	for i, column := range r.Schema {
		columns[i] = column.Name + " " + column.Type.String()
		if slices.Contains(r.Key, i) {
			columns[i] += " key"
		}
	}
	return columns
}

func describeCleaning(g *runtime.Graph) (entries [][]string) {
	node := g.Clean[len(g.Clean)-1]
	plan, ok := node.Plan.(*cleanstage.Plan)
	if !ok {
		return nil
	}
	for _, id := range node.Outputs {
		r := g.Relations[id]
		if stream, tracked := strings.CutPrefix(r.Name, "Antennas("); tracked {
			entries = append(
				entries,
				[]string{"track " + strings.TrimSuffix(stream, ")"), r.Name + ": " + strings.Join(describeColumns(r), ", ")},
			)
		}
	}
	for _, stream := range plan.Smoothed() {
		sensors := stream.Smooth.Sensors
		columns := strings.Join(describeColumns(sensors), ", ")
		entries = append(entries, []string{"smooth " + stream.SmoothedColumn(), sensors.Name + ": " + columns})
	}
	for _, constraint := range plan.Describe() {
		entries = append(entries, append([]string{"constraint " + constraint.Name + ": " + constraint.Class}, constraint.Steps...))
	}
	return entries
}

func describeNodes(g *runtime.Graph) (entries [][]string) {
	for _, node := range g.Operators() {
		r := g.Relations[node.Outputs[0]]
		own, linked := operators.SplitInputs(g, node)
		entry := []string{
			fmt.Sprintf("%s = %s(%s)", r.Name, node.Plan.Spec().Operator, relationNames(g, own)),
			strings.Join(describeColumns(r), ", "),
		}
		if len(linked) > 0 {
			entry = append(entry, "uses the links between the periods of "+g.Relations[linked[0]].Name)
		}
		if r.MayEstimate {
			entry = append(entry, "a probability that is too costly to work out exactly is sampled, and marked with its error")
		}
		entries = append(entries, entry)
	}
	return entries
}

func relationNames(g *runtime.Graph, ids []runtime.ID) string {
	names := make([]string, len(ids))
	for i, id := range ids {
		names[i] = g.Relations[id].Name
	}
	return strings.Join(names, ", ")
}

func describeExternals(d *diagrams.Diagram) (entries [][]string) {
	for _, step := range d.Externals {
		entries = append(entries, []string{
			d.Graph.Relations[step.Output].Name + " from " + relationNames(d.Graph, step.Inputs),
			fmt.Sprintf("ratio %s, lineage by the %s method", step.Spec.Ratio, step.Spec.Method),
		})
	}
	return entries
}

func describeOutputs(d *diagrams.Diagram) (entries [][]string) {
	for _, out := range d.Outputs {
		to := "standard output"
		if location := out.Sink.Location; location != "" && location != endpoint.Standard {
			to = fmt.Sprintf("%q", endpoint.Redact(location))
		}
		entries = append(entries, []string{d.Graph.Relations[out.Relation].Name + " to " + to})
	}
	return entries
}
