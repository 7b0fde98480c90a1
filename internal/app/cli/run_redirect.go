package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/surmise-spe/surmise/diagrams"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/runtime"
)

func splitAssignment(flag, text string) (name, location string, err error) {
	name, location, _ = strings.Cut(text, "=")
	if name == "" || location == "" || strings.Contains(name, "://") {
		return "", "", fmt.Errorf("%s %s: write it as NAME=LOCATION", flag, endpoint.Redact(text))
	}
	return name, location, nil
}

// redirectInputs applies --in. Its paths start from the current folder.
func redirectInputs(diagram *diagrams.Diagram, assignments []string) ([]diagrams.Input, error) {
	inputs := slices.Clone(diagram.Inputs)
	var names []string
	for _, input := range inputs {
		names = append(names, input.Name)
	}
	given := map[int]bool{}
	for _, assignment := range assignments {
		name, location, err := splitAssignment("--in", assignment)
		if err != nil {
			return nil, err
		}
		i := slices.IndexFunc(names, func(n string) bool { return strings.EqualFold(n, name) })
		switch {
		case i < 0:
			return nil, unknownName("--in", "stream or table", name, names)
		case given[i]:
			return nil, fmt.Errorf("--in names %s twice; to read several files, use a pattern such as 'logs/*.csv'", name)
		}
		given[i] = true
		inputs[i].Source.Location = location
		inputs[i].Source.Base = ""
	}
	return inputs, nil
}

// redirectOutputs applies --show, which replaces all the diagram's outputs, and
// --out, which replaces those of its node and keeps their options.
func redirectOutputs(diagram *diagrams.Diagram, assignments []string, show string) ([]diagrams.Output, error) {
	outputs := slices.Clone(diagram.Outputs)
	var added []diagrams.Output
	for _, assignment := range assignments {
		name, location, err := splitAssignment("--out", assignment)
		if err != nil {
			return nil, err
		}
		id, err := findRelation(diagram.Graph, "--out", name)
		if err != nil {
			return nil, err
		}
		output := diagrams.Output{Relation: id, Sink: endpoint.Sink{Location: location}}
		replaced := func(o diagrams.Output) bool { return o.Relation == id }
		if i := slices.IndexFunc(diagram.Outputs, replaced); i >= 0 {
			output.Sink.Options = diagram.Outputs[i].Sink.Options
		}
		outputs = slices.DeleteFunc(outputs, replaced)
		added = append(added, output)
	}
	if show == "" {
		return append(outputs, added...), nil
	}
	id, err := findRelation(diagram.Graph, "--show", show)
	return append(added, diagrams.Output{Relation: id}), err
}

func findRelation(g *runtime.Graph, flag, name string) (runtime.ID, error) {
	if r, ok := g.Find(name); ok {
		return r.ID, nil
	}
	var names []string
	for _, r := range g.Relations {
		if r.Kind != runtime.Readings {
			names = append(names, r.Name)
		}
	}
	return 0, unknownName(flag, "stream, table or node", name, names)
}

func unknownName(flag, what, name string, names []string) error {
	return fmt.Errorf("%s: the diagram has no %s named %s; it has %s", flag, what, name, strings.Join(names, ", "))
}
