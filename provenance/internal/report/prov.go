package report

import (
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"time"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/provenance/internal/lineage"
)

// A provDocument is W3C PROV-JSON, in which a tuple is an entity and a link an
// activity.
type provDocument struct {
	Prefix      map[string]string         `json:"prefix"`
	Entities    map[string]provAttributes `json:"entity"`
	Activities  map[string]provActivity   `json:"activity,omitempty"`
	Usages      map[string]provRelation   `json:"used,omitempty"`
	Generations map[string]provRelation   `json:"wasGeneratedBy,omitempty"`
	Derivations map[string]provRelation   `json:"wasDerivedFrom,omitempty"`
}

type provAttributes map[string]json.RawMessage

type provActivity struct {
	Label    string `json:"prov:label"`
	Operator string `json:"surmise:operator,omitempty"`
	Rule     string `json:"surmise:rule,omitempty"`
}

type provRelation struct {
	Activity  string `json:"prov:activity"`
	Entity    string `json:"prov:entity,omitempty"`
	Role      string `json:"prov:role,omitempty"`
	Generated string `json:"prov:generatedEntity,omitempty"`
	Used      string `json:"prov:usedEntity,omitempty"`
}

func writePROV(w io.Writer, g *lineage.Graph) error {
	doc := provDocument{
		Prefix: map[string]string{
			"surmise": "urn:surmise:",
			"tuple":   "urn:surmise:tuple:",
			"link":    "urn:surmise:link:",
			"column":  "urn:surmise:column:",
		},
		Entities:    map[string]provAttributes{},
		Activities:  map[string]provActivity{},
		Usages:      map[string]provRelation{},
		Generations: map[string]provRelation{},
		Derivations: map[string]provRelation{},
	}
	storedAt := make(map[int64]json.RawMessage)
	for _, t := range g.Tuples {
		entity := provEntity(g, t)
		if t.Batch != nil {
			if storedAt[t.Period] == nil {
				summary, err := g.Archive.Summary(t.Period)
				if err != nil {
					return err
				}
				storedAt[t.Period] = fmt.Appendf(nil, `{"$":%q,"type":"xsd:dateTime"}`, summary.Stored.UTC().Format(time.RFC3339Nano))
			}
			entity["surmise:storedAt"] = storedAt[t.Period]
		}
		doc.Entities[provName(g, t)] = entity
	}
	for i, link := range g.Links {
		doc.addLink(g, fmt.Sprint("link:", i), link)
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(doc)
}

// provName returns a qualified name, in which colons and brackets may not stand.
func provName(g *lineage.Graph, t *lineage.Tuple) string {
	return fmt.Sprintf("tuple:%s/%d/%d", url.QueryEscape(g.Archive.Graph.Relations[t.Relation].Name), t.Period, t.Row)
}

func provEntity(g *lineage.Graph, t *lineage.Tuple) provAttributes {
	graph := g.Archive.Graph
	entity := provAttributes{"prov:label": quote(graph.TupleID(t.Ref)), "surmise:node": quote(graph.Relations[t.Relation].Name)}
	for name, set := range map[string]bool{"surmise:fixUp": t.IsFixUp(), "surmise:earlier": t.Earlier, "surmise:missing": t.Batch == nil} {
		if set {
			entity[name] = json.RawMessage("true")
		}
	}
	if t.Batch == nil {
		return entity
	}
	entity["surmise:p"] = tuple.AppendFloat(nil, t.P())
	for c, column := range t.Batch.Schema {
		if t.Batch.Cols[c][t.Row] != tuple.Null {
			entity["column:"+url.QueryEscape(column.Name)] = cell(graph, t, c)
		}
	}
	return entity
}

func (doc *provDocument) addLink(g *lineage.Graph, activity string, link *lineage.Link) {
	add := func(to map[string]provRelation, prefix string, r provRelation) {
		r.Activity = activity
		to[fmt.Sprint("_:", prefix, len(to))] = r
	}
	step := provActivity{Label: Sentence(g, link), Rule: link.Rule}
	if len(link.Outputs) > 0 {
		step.Operator = operation(g, link.Outputs[0])
	}
	doc.Activities[activity] = step
	for _, input := range link.Inputs {
		add(doc.Usages, "u", provRelation{Entity: provName(g, input), Role: string(link.Role)})
	}
	for _, output := range link.Outputs {
		add(doc.Generations, "g", provRelation{Entity: provName(g, output)})
	}
	// Between many and many there would be too many pairs; the activity joins them.
	if len(link.Inputs) > 1 && len(link.Outputs) > 1 {
		return
	}
	for _, output := range link.Outputs {
		for _, input := range link.Inputs {
			if input != output {
				add(doc.Derivations, "d", provRelation{Generated: provName(g, output), Used: provName(g, input)})
			}
		}
	}
}
