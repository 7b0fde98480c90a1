package web

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/surmise-spe/surmise/cleanstage"
	"github.com/surmise-spe/surmise/diagrams"
	"github.com/surmise-spe/surmise/internal/app/summary"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

type diagramAnswer struct {
	Name string `json:"name"`
	Text string `json:"text"`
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
	a := diagramAnswer{Name: filepath.Base(d.Filename), Text: d.Text, Constraints: []constraint{}}
	if s.graph.Clock.Type == tuple.Timestamp {
		a.Zone = s.graph.Clock.Zone.String()
	}
	a.Relations = each(s.graph.Relations, func(r runtime.Relation) relationAnswer {
		columns := each(r.Schema, func(c tuple.Column) column { return column{c.Name, c.Type.String()} })
		return relationAnswer{
			Name: r.Name, Kind: kindName(r), Columns: columns, Output: s.isOutput(r.ID), Placeable: s.isPlaceable(r),
			Thing: columnNames(r, s.axes[r.ID].thing), Place: columnNames(r, s.axes[r.ID].place),
		}
	})
	if plan := cleanPlan(s.graph); plan != nil {
		a.Constraints = each(plan.Describe(), func(d cleanstage.Description) constraint { return constraint{d.Name, d.Class} })
	}
	return a, nil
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
