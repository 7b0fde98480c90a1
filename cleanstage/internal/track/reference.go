package track

import (
	"slices"

	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// references holds the labels that a known table gives to tags that never move.
type references struct {
	table *tuple.Batch
	// names numbers the table's tags, and labels has the labels of each.
	names  *tuple.Keys
	labels [][]label
	// byTag has each of the tracker's tags' number among the names, or none.
	byTag []int32
}

// adopt takes in the table, if it has changed.
func (r *references) adopt(t *Tracker, table *tuple.Batch) {
	if table == r.table {
		return
	}
	known := t.config.Known
	*r = references{table: table, names: tuple.NewKeys(len(known.Tag))}
	numbers := r.names.Add(nil, table.Select(known.Tag), table.Len)
	r.labels = make([][]label, r.names.Len())
	for row, number := range numbers {
		place := t.site.placeNamed(table.Cols[known.Place][row])
		weight := float32(table.Events.P(row))
		if weight > 0 {
			r.labels[number] = append(r.labels[number], label{place: place, row: int32(row), weight: weight})
		}
	}
}

// extend looks up the tags that are new.
func (r *references) extend(t *Tracker) {
	done := len(r.byTag)
	if r.table == nil || done == len(t.tags) {
		return
	}
	names := slices.Clone(t.names.Columns()[:len(t.config.Known.Tag)])
	for c := range names {
		names[c] = names[c][done:]
	}
	r.byTag = append(r.byTag, r.names.Find(nil, names, len(t.tags)-done)...)
}

// renumber follows a sweep that kept the given tags.
func (r *references) renumber(kept []int32) {
	if r.table != nil {
		r.byTag = tuple.Gather(r.byTag, kept)
	}
}

// of returns a tag's labels.
func (r *references) of(tag int32) []label {
	if r.table == nil || r.byTag[tag] == none {
		return nil
	}
	return r.labels[r.byTag[tag]]
}
