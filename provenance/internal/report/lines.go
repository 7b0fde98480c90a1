package report

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/provenance/internal/lineage"
	"github.com/surmise-spe/surmise/runtime"
)

// writeLines writes a JSON object for each tuple.
func writeLines(w io.Writer, g *lineage.Graph) {
	graph := g.Archive.Graph
	for _, t := range g.Tuples {
		r := graph.Relations[t.Relation]
		fmt.Fprintf(w, `{"node":%s,"_id":%s`, quote(r.Name), quote(graph.TupleID(t.Ref)))
		if t.Batch == nil {
			fmt.Fprintln(w, `,"_missing":true}`)
			continue
		}
		for c, column := range t.Batch.Schema { // its epoch may have had fewer columns
			name := column.Name
			if name == "node" || name == "p" {
				name = r.Name + "." + name
			}
			fmt.Fprintf(w, ",%s:%s", quote(name), cell(graph, t, c))
		}
		fmt.Fprintf(w, `,"p":%s`, tuple.AppendFloat(nil, t.P()))
		if t.IsFixUp() {
			fmt.Fprint(w, `,"_fix_up":true`)
		}
		if t.Earlier {
			fmt.Fprint(w, `,"_earlier":true`)
		}
		var reasons []string
		for _, link := range t.Causes {
			if link.Detail != "" {
				reasons = append(reasons, string(quote(Sentence(g, link))))
			}
		}
		if len(reasons) > 0 {
			fmt.Fprintf(w, `,"_because":[%s]`, strings.Join(reasons, ","))
		}
		fmt.Fprintln(w, "}")
	}
}

func quote(text string) json.RawMessage {
	quoted, _ := json.Marshal(text) // every string can be marshalled
	return quoted
}

// cell returns one of a tuple's values as JSON.
func cell(g *runtime.Graph, t *lineage.Tuple, c int) json.RawMessage {
	if t.Batch.Cols[c][t.Row] == tuple.Null {
		return json.RawMessage("null")
	}
	text := t.Batch.Text(int(t.Row), c, g.Clock.Zone)
	switch t.Batch.Schema[c].Type {
	case tuple.String, tuple.Timestamp, tuple.Duration:
		return quote(text)
	default:
		return json.RawMessage(text)
	}
}
