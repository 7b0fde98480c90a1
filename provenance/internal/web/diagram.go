package web

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/surmise-spe/surmise/cleanstage"
	"github.com/surmise-spe/surmise/diagrams"
	"github.com/surmise-spe/surmise/internal/app/summary"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/operators"
	"github.com/surmise-spe/surmise/runtime"
)

type diagramAnswer struct {
	Name string `json:"name"`
	Text string `json:"text"`
	// About is the first paragraph of the comment that the text begins with.
	About string `json:"about"`
	// Partition is the column of "partition by", if there is one.
	Partition string `json:"partition"`
	// Epoch is the number of the one that this diagram runs.
	Epoch int `json:"epoch"`
	// Zone is empty where times are plain numbers.
	Zone        string           `json:"zone"`
	Relations   []relationAnswer `json:"relations"`
	Constraints []constraint     `json:"constraints"`
}

type relationAnswer struct {
	Name    string   `json:"name"`
	Kind    string   `json:"kind"`
	Columns []column `json:"columns"`
	Output  bool     `json:"output"`
	// Placeable means that its tuples can be shown as things against places.
	Placeable bool `json:"placeable"`
	// Thing and Place name the columns of which the diagram says that they are so. Either may be empty.
	Thing []string `json:"thing"`
	Place []string `json:"place"`
	// Smoothed names the column that is, if any.
	Smoothed string `json:"smoothed,omitempty"`
	// Events means that its tuples tell of changes or windows, and do not give the state of things in each period.
	Events bool `json:"events"`
}

type column struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

type constraint struct {
	Name  string `json:"name"`
	Class string `json:"class"`
}

func (s *scene) diagram(context.Context, *query) (diagramAnswer, error) {
	d := s.archive.Diagram
	a := diagramAnswer{Name: filepath.Base(d.Filename), Text: d.Text, About: about(d.Text), Partition: d.Partition, Constraints: []constraint{}}
	a.Epoch = len(s.archive.Epochs) - 1
	events := eventRelations(s.graph)
	if s.graph.Clock.Type == tuple.Timestamp {
		a.Zone = s.graph.Clock.Zone.String()
	}
	a.Relations = each(s.graph.Relations, func(r runtime.Relation) relationAnswer {
		columns := each(r.Schema, func(c tuple.Column) column { return column{c.Name, c.Type.String()} })
		one := relationAnswer{
			Name: r.Name, Kind: kindName(r), Columns: columns, Output: s.isOutput(r.ID), Placeable: s.isPlaceable(r),
			Thing: columnNames(r, s.axes[r.ID].thing), Place: columnNames(r, s.axes[r.ID].place), Events: events[r.ID],
		}
		if g, found := s.gauges[r.ID]; found {
			one.Smoothed = r.Schema[g.value].Name
		}
		return one
	})
	if plan := cleanPlan(s.graph); plan != nil {
		a.Constraints = each(plan.Describe(), func(d cleanstage.Description) constraint { return constraint{d.Name, d.Class} })
	}
	return a, nil
}

func about(text string) string {
	var words []string
	for line := range strings.Lines(text) {
		comment, isComment := strings.CutPrefix(line, "#")
		if !isComment || strings.TrimSpace(comment) == "" {
			break
		}
		words = append(words, strings.Fields(comment)...)
	}
	return strings.Join(words, " ")
}

// eventRelations finds the results of Changes, Visits and windows, and what is made from them tuple by tuple.
func eventRelations(g *runtime.Graph) map[runtime.ID]bool {
	events := map[runtime.ID]bool{}
	for _, node := range g.Query {
		switch node.Plan.(type) {
		case operators.Changes, operators.Visits:
			events[node.Outputs[0]] = true
		case operators.Filter, operators.Map, operators.Read:
			events[node.Outputs[0]] = events[node.Inputs[0]]
		default:
			events[node.Outputs[0]] = node.Plan.Spec().Trigger.Size > 1
		}
	}
	return events
}

func kindName(r runtime.Relation) string {
	if summary.IsHealth(r) {
		return "antennas"
	}
	return [...]string{
		runtime.Table: "table", runtime.Readings: "readings", runtime.Incoming: "readings", runtime.Raw: "raw", runtime.Cleaned: "cleaned", runtime.Derived: "derived",
	}[r.Kind]
}

func (s *scene) isOutput(id runtime.ID) bool {
	return slices.ContainsFunc(s.archive.Diagram.Outputs, func(o diagrams.Output) bool { return o.Relation == id })
}

// cleanPlan returns the plan of a graph's clean block, or nil if it has none.
func cleanPlan(g *runtime.Graph) *cleanstage.Plan {
	for _, node := range g.Clean {
		if plan, ok := node.Plan.(*cleanstage.Plan); ok {
			return plan
		}
	}
	return nil
}
