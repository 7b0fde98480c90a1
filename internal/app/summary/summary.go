package summary

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/surmise-spe/surmise/cleanstage"
	"github.com/surmise-spe/surmise/internal/core/wording"
	"github.com/surmise-spe/surmise/runtime"
)

// IsHealth reports whether a relation is what a tracker has learned of its antennas.
func IsHealth(r runtime.Relation) bool {
	return r.Kind == runtime.Cleaned && strings.HasPrefix(r.Name, "Antennas(")
}

// Constraints returns the names of a graph's constraints, in order.
func Constraints(g *runtime.Graph) []string {
	var names []string
	for _, node := range g.Clean {
		if plan, ok := node.Plan.(*cleanstage.Plan); ok {
			for _, constraint := range plan.Describe() {
				names = append(names, constraint.Name)
			}
		}
	}
	return names
}

// WriteSummary writes the closing summary of a run with the given outputs.
func (t *Tally) WriteSummary(w io.Writer, outputs []runtime.ID) error {
	c := t.Counts()
	s := summary{Counts: c, graph: t.Graph, w: tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)}
	s.line("\nRan %s in %s.", wording.Count(c.Periods, "period"), time.Since(c.Began).Round(time.Millisecond))
	s.traffic(outputs)
	s.constraints()
	for _, r := range t.Graph.Relations {
		if health := c.Health[r.ID]; health != nil {
			s.antennas(r.Name, health)
		}
		if sensors, ok := c.Sensors[r.ID]; ok {
			s.sensors(r.Name, sensors)
		}
	}
	s.remarks()
	return s.w.Flush()
}

type summary struct {
	Counts
	graph *runtime.Graph
	w     *tabwriter.Writer
}

func (s summary) line(format string, args ...any) { fmt.Fprintf(s.w, format+"\n", args...) }

func (s summary) traffic(outputs []runtime.ID) {
	for _, node := range s.graph.Clean {
		raw := s.graph.Relations[node.Outputs[0]]
		if raw.Kind != runtime.Raw {
			continue
		}
		name := strings.TrimSuffix(strings.TrimPrefix(raw.Name, "Raw("), ")")
		text := wording.Count(s.Tuples[raw.ID], "tuple")
		if s.History[raw.ID] > 0 {
			text += ", " + humanize.Comma(s.History[raw.ID]) + " before the start"
		}
		cleaned, _ := s.graph.Find(name)
		if cleaned.ID != raw.ID && (s.Tuples[raw.ID] > s.History[raw.ID] || s.Tuples[cleaned.ID] > 0) {
			text += ", " + humanize.Comma(s.Tuples[cleaned.ID]) + " after cleaning"
		}
		if raw.BeforeCleaning {
			s.line("  clean\t%s\t%s", name, text)
		} else {
			s.line("  in\t%s\t%s, %s", name, wording.Count(s.Tuples[node.Inputs[0]], "reading"), text)
		}
	}
	for _, id := range outputs {
		s.line("  out\t%s\t%s", s.graph.Relations[id].Name, wording.Count(s.Tuples[id]-s.History[id], "tuple"))
	}
}

func (s summary) constraints() {
	for i, name := range Constraints(s.graph) {
		if i == 0 {
			s.line("\n  constraint\tviolations\tfix-ups\tconflicts")
		}
		of := func(kind runtime.NoteKind) string { return humanize.Comma(s.Total(kind, name).Count) }
		s.line("  %s\t%s\t%s\t%s", name, of(runtime.Violations), of(runtime.FixUps), of(runtime.Conflicts))
	}
}

func (s summary) remarks() {
	gap := "\n"
	for _, total := range s.Totals {
		remark := total.remark()
		if remark == "" {
			continue
		}
		s.line("%s  %s: %s", gap, total.Subject, remark)
		gap = ""
		for _, example := range total.Examples {
			if total.Kind != runtime.Warning {
				s.line("    %s", wording.Printable(example))
			}
		}
	}
}

func (t Total) remark() string {
	switch t.Kind {
	case runtime.Conflicts:
		return wording.Count(t.Count, "conflict")
	case runtime.Unmatched:
		return wording.Count(t.Count, "tuple") + " with no match in the table"
	case runtime.Estimates:
		return wording.Count(t.Count, "estimate") + ", each with its error in the column margin"
	case runtime.Late:
		return wording.Count(t.Count, "late reading")
	case runtime.Rejected:
		return wording.Count(t.Count, "rejected row")
	case runtime.Warning:
		if t.Count > 1 {
			return wording.Count(t.Count, "warning") + ", of which the first is above"
		}
	}
	return ""
}
