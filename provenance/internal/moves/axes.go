// Package moves follows each thing's likeliest place from period to period.
package moves

import (
	"slices"
	"strings"
	"time"

	"github.com/surmise-spe/surmise/cleanstage"
	"github.com/surmise-spe/surmise/diagrams"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/provenance/internal/store"
	"github.com/surmise-spe/surmise/runtime"
)

// Axes say how a cleaned stream places things.
type Axes struct {
	Stream runtime.Relation
	// Thing, Place and Partition are columns. Partition has one at most.
	Thing, Place, Partition []int
	// Tracked means that a thing has tuples in every period until it is forgotten.
	// In any other stream it has them only while it is read.
	Tracked bool
	zone    *time.Location
}

// AxesOf returns those of each stream whose diagram says what a thing is: by `track`, by
// `exclusive`, or by a constraint that allows it one tuple at most.
func AxesOf(d *diagrams.Diagram) (all []Axes) {
	g := d.Graph
	for _, node := range g.Clean {
		plan, ok := node.Plan.(*cleanstage.Plan)
		if !ok {
			continue
		}
		for _, r := range g.OfKind(runtime.Cleaned) {
			a := Axes{Stream: r, zone: g.Clock.Zone}
			a.Thing, a.Place = plan.Whereabouts(r.ID)
			if d.Partition != "" && r.Schema.Index(d.Partition) >= 0 {
				a.Partition = []int{r.Schema.Index(d.Partition)}
			}
			a.Thing = without(a.Thing, a.Partition)
			a.Tracked = a.Place != nil
			if !a.Tracked {
				a.Place = without(Naming(g, r), slices.Concat(a.Thing, a.Partition))
			}
			if len(a.Thing) > 0 && len(a.Place) > 0 {
				all = append(all, a)
			}
		}
	}
	return all
}

// Naming returns the columns that could name a thing or a place: the key if that is
// enough, and otherwise every column of text or whole numbers.
func Naming(g *runtime.Graph, r runtime.Relation) []int {
	key := r.Key
	if raw, ok := g.Find("Raw(" + r.Name + ")"); ok {
		key = raw.Key
	}
	key = without(key, []int{0})
	if len(key) >= 2 {
		return key
	}
	var columns []int
	for c, column := range r.Schema {
		if column.Type == tuple.String || column.Type == tuple.Int {
			columns = append(columns, c)
		}
	}
	return columns
}

func without(columns, unwanted []int) []int {
	return slices.DeleteFunc(slices.Clone(columns), func(c int) bool { return slices.Contains(unwanted, c) })
}

// ThingAt returns the thing of one of the stream's tuples.
func (a Axes) ThingAt(b *tuple.Batch, row int) store.Thing {
	return store.Thing{Stream: a.Stream.Name, Partition: a.text(b, row, a.Partition), Name: a.text(b, row, a.Thing)}
}

// PlaceAt returns the place of one of the stream's tuples.
func (a Axes) PlaceAt(b *tuple.Batch, row int) string { return a.text(b, row, a.Place) }

func (a Axes) text(b *tuple.Batch, row int, columns []int) string {
	if len(columns) == 1 && b.Schema[columns[0]].Type == tuple.String && b.Cols[columns[0]][row] != tuple.Null {
		return b.Dict.Text(b.Cols[columns[0]][row]) // the usual case, with no copy
	}
	values := make([]string, len(columns))
	for i, c := range columns {
		values[i] = b.Text(row, c, a.zone)
	}
	return strings.Join(values, store.Separator)
}

// Rows returns those of a batch whose thing a value names.
func (a Axes) Rows(b *tuple.Batch, value string) (rows []int32) {
	var text []byte
	for row := range b.Len {
		for _, c := range a.Thing {
			text = tuple.AppendText(text[:0], b.Schema[c].Type, b.Cols[c][row], b.Dict, a.zone)
			if string(text) == value {
				rows = append(rows, int32(row))
				break
			}
		}
	}
	return rows
}

// Label names a thing for a person, as in "site=north bid=b34".
func (a Axes) Label(thing store.Thing) string {
	var parts []string
	for _, c := range a.Partition {
		parts = append(parts, a.Stream.Schema[c].Name+"="+thing.Partition)
	}
	for i, value := range strings.SplitN(thing.Name, store.Separator, len(a.Thing)) {
		parts = append(parts, a.Stream.Schema[a.Thing[i]].Name+"="+value)
	}
	return strings.Join(parts, " ")
}
