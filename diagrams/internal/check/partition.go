package check

// This file checks "partition by". The clean stage proves its own constraints,
// and package placement the operators.

import (
	"slices"

	"github.com/surmise-spe/surmise/cleanstage"
	"github.com/surmise-spe/surmise/diagrams/internal/placement"
	"github.com/surmise-spe/surmise/diagrams/internal/source"
	"github.com/surmise-spe/surmise/diagrams/internal/syntax"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// partitionInputs records the column, if every stream has it, and checks the
// declarations against it.
func (c *checker) partitionInputs() {
	s := c.setting("partition")
	if s == nil {
		return
	}
	first := c.firstPartitioned(s.Partition)
	if first == nil {
		return
	}
	name := s.Partition.String()
	column := first.Schema[first.Schema.Index(name)]
	for _, d := range c.declarations {
		if d.relation == nil {
			continue
		}
		col := d.relation.Schema.Index(name)
		if col < 0 {
			continue // a table that is shared whole
		}
		if t := d.relation.Schema[col].Type; t != column.Type && t != tuple.Unknown && column.Type != tuple.Unknown {
			c.Errorf(
				d.name.Span(), "the partition column needs one type, but %s is of type %s in %s and %s in %s", name, t, d.name,
				column.Type, first.Name,
			)
			return
		}
		if d.raw != nil {
			c.partitionStream(d, col)
		}
	}
	c.diagram.Partition = name
}

// firstPartitioned returns the first stream, or nil unless all have the column.
func (c *checker) firstPartitioned(column *syntax.Name) (first *relation) {
	for _, d := range c.declarations {
		if d.raw == nil {
			continue
		}
		col, ok := c.columnOf(d.relation, column.Expr())
		if ok && col == 0 {
			c.Errorf(column.Span(), "a diagram cannot be partitioned by its time")
		}
		if !ok || col == 0 {
			return nil
		}
		if first == nil {
			first = d.relation
		}
	}
	return first
}

func (c *checker) partitionStream(d *declaration, col int) {
	column := d.relation.Schema[col].Name
	if key := d.relation.Key; len(key) > 0 && !slices.Contains(key, col) {
		c.Errorf(d.name.Span(), "the readings of %s would merge across partitions; add key to its column %s", d.name, column)
	}
	clauses := d.statement.Input.Clauses
	if list := d.cleaning.Exclusive; list != nil && !slices.Contains(list, col) {
		clause := clauses[slices.IndexFunc(clauses, func(c *syntax.InputClause) bool { return c.Keyword() == "exclusive" })]
		c.Errorf(clause.Head(), "the alternatives of %s span partitions; add %s to this list", d.name, column)
	}
}

// partitionTrack gives each partition a tracker of its own, by making the column
// part of a tag's name. It returns the schema of the stream's Antennas.
func (c *checker) partitionTrack(track *cleanstage.Track, stream *relation, at source.Span) tuple.Schema {
	antennas := cleanstage.AntennasSchema(stream.Schema, track.At, c.graph.Arithmetic)
	name := c.diagram.Partition
	if name == "" {
		return antennas
	}
	col := stream.Schema.Index(name)
	switch {
	case col == track.At || col == track.Signal:
		c.Errorf(
			at, "track %s spans partitions, since it compares the values of %s; partition by a column that groups the places",
			stream.Name, name,
		)
	case antennas.Index(name) >= 0:
		c.Errorf(at, "Antennas(%s) has a column %s of its own; give the partition column another name, with as", stream.Name, name)
		return antennas
	case !slices.Contains(track.By, col):
		track.By = append(slices.Clip(track.By), col)
	}
	for _, table := range []*runtime.Relation{track.Paths, track.Covers} {
		if table != nil && table.Schema[:2].Index(name) >= 0 {
			c.Errorf(at, "the first two columns of %s are read as places; declare its column %s after them", table.Name, name)
		}
	}
	return slices.Insert(antennas, 1, stream.Schema[col])
}

// partitionNodes reports the operators that span partitions. Only a graph with no
// other fault is whole enough to judge.
func (c *checker) partitionNodes() {
	if c.diagram.Partition == "" {
		return
	}
	c.diagram.Placement = placement.Of(c.graph, c.diagram.Partition)
	for _, fault := range c.diagram.Placement.Faults {
		c.Errorf(c.operatorAt[fault.Relation], "%s", fault.Message)
	}
}
