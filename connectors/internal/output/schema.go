package output

import (
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// Schema returns the columns that a relation is written with.
func Schema(relation runtime.Relation, ids bool) tuple.Schema {
	var schema tuple.Schema
	for _, c := range columnsOf(relation, ids) {
		schema = append(schema, c.Column)
	}
	return schema
}
