package check

import (
	"slices"
	"strings"

	"github.com/surmise-spe/surmise/cleanstage"
	"github.com/surmise-spe/surmise/diagrams/internal/source"
	"github.com/surmise-spe/surmise/diagrams/internal/syntax"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// trackClauses holds a track statement's clauses by keyword.
type trackClauses map[string]*syntax.TrackClause

func (b *cleanBlock) track(t *syntax.Track) {
	clauses := trackClauses{}
	given := once{}
	for _, clause := range t.Clauses {
		if b.first(given, clause.Keyword(), clause.Head()) {
			clauses[clause.Keyword()] = clause
		}
	}
	track := &cleanstage.Track{TrackOptions: b.trackNumbers(clauses)}
	d := b.lookUpInput(t.Stream, "track", "stream")
	if d == nil || !b.first(b.given, "track "+d.relation.Name, t.Stream.Span()) {
		return
	}
	if clauses["by"] == nil || clauses["at"] == nil {
		b.Errorf(
			t.Stream.Span(),
			"track needs the column that names a tag and the one that names a place, as in: track %s by tag at antenna", t.Stream,
		)
		return
	}
	if !b.trackColumns(&track.TrackOptions, d.relation, clauses) {
		return
	}
	place := d.relation.Schema[track.At]
	track.Paths = b.siteTable(clauses["paths"], place, "the two places that a path joins")
	track.Covers = b.siteTable(clauses["covers"], place, "an antenna and its place")
	d.antennas = b.relation(runtime.Relation{
		Name: "Antennas(" + d.relation.Name + ")", Kind: runtime.Cleaned, Schema: b.partitionTrack(track, d.relation, t.Stream.Span()),
	})
	track.Known = b.labels(clauses["known"], track, d.relation, len(clauses["by"].By))
	d.antennas.qualifier = "antennas"
	d.antennas.aligned = true
	track.Antennas = d.antennas.ID
	d.cleaning.Track = track
}

func (b *cleanBlock) trackNumbers(clauses trackClauses) cleanstage.TrackOptions {
	options := cleanstage.TrackOptions{Portal: clauses["portal"] != nil}
	if move := clauses["move"]; move != nil {
		var ok bool
		if options.Move, ok = b.number(move.Amount.Expr(), "move"); ok && (options.Move <= 0 || options.Move >= 1) {
			b.Errorf(move.Amount.Span(), "move is the chance of moving in one period, so it must be more than 0 and less than 1")
		}
	}
	if forget := clauses["forget"]; forget != nil {
		options.Forget = b.periodsCovering(forget.Amount.Expr(), "forget")
	}
	return options
}

func (b *cleanBlock) trackColumns(options *cleanstage.TrackOptions, stream *relation, clauses trackClauses) bool {
	names := append(slices.Clone(clauses["by"].By), clauses["at"].Name)
	at := len(names) - 1
	if signal := clauses["signal"]; signal != nil {
		names = append(names, signal.Name)
	}
	cols, ok := b.groupColumns(stream, namesAsExprs(names), "track")
	if !ok {
		return false
	}
	for i, col := range cols {
		switch column := stream.Schema[col]; {
		case i <= at && column.Type == tuple.Float:
			b.Errorf(names[i].Span(), "a float cannot name a tag or a place; declare %s as a string or an int", column.Name)
		case i > at && !column.Type.IsNumber() && column.Type != tuple.Unknown:
			b.Errorf(names[i].Span(), "signal needs a number, and %s is a %s", column.Name, column.Type)
		case i <= at && stream.mergesAcross(col):
			b.Warnf(
				names[i].Span(), "%s is not a key column of %s, so readings that differ in it merge before the tracker sees them",
				column.Name, stream.Name,
			)
		}
	}
	options.By = cols[:at]
	options.At = cols[at]
	if len(cols) > at+1 {
		options.Signal = cols[at+1]
	}
	return true
}

// siteTable returns the table of a paths or covers clause, which may be nil.
func (b *cleanBlock) siteTable(clause *syntax.TrackClause, place tuple.Column, columns string) *runtime.Relation {
	if clause == nil {
		return nil
	}
	table := b.table(clause.Name, clause.Keyword())
	if table == nil {
		return nil
	}
	if len(table.Schema) < 2 {
		b.Errorf(clause.Name.Span(), "%s needs a table whose first two columns are %s", clause.Keyword(), columns)
		return nil
	}
	if !b.sameType(place, table, 0, clause.Name.Span()) || !b.sameType(place, table, 1, clause.Name.Span()) {
		return nil
	}
	return &table.Relation
}

// labels returns the stream or table of a known clause, which may be nil. The first named
// of the By columns are the statement's, and any other is the partition's.
func (b *cleanBlock) labels(clause *syntax.TrackClause, track *cleanstage.Track, stream *relation, named int) *cleanstage.Labels {
	if clause == nil {
		return nil
	}
	at := clause.Name.Span()
	d := b.lookUpInput(clause.Name, "known", "stream", "table")
	switch {
	case d == nil:
		return nil
	case d.relation == stream:
		b.Errorf(at, "known needs a stream of its own, which says where tags really were")
		return nil
	}
	input := d.raw
	first := 1 // after the time
	if d.relation.isTable() {
		input = b.table(clause.Name, "known")
		first = 0
	}
	partition := -1
	if len(track.By) > named {
		partition = input.Schema.Index(b.diagram.Partition)
	}
	var cols []int
	for col := first; col < len(input.Schema); col++ {
		if col != partition {
			cols = append(cols, col)
		}
	}
	wanted := append(slices.Clone(track.By[:named]), track.At)
	if len(cols) < len(wanted) {
		b.Errorf(at, "known needs %s to have the tag and then its place, like %s", d.name, columnNames(stream, wanted))
		return nil
	}
	for i, col := range wanted {
		if !b.sameType(stream.Schema[col], d.relation, cols[i], at) || b.isMisplaced(stream, wanted, i, d.relation, cols[i], at) {
			return nil
		}
	}
	labels := &cleanstage.Labels{Relation: input.Relation, Tag: slices.Clone(cols[:named]), Place: cols[named]}
	if partition >= 0 {
		labels.Tag = append(labels.Tag, partition)
	}
	return labels
}

// isMisplaced refuses a column of labels that stands for the ith wanted one, but has the name of another.
func (b *cleanBlock) isMisplaced(stream *relation, wanted []int, i int, labels *relation, col int, at source.Span) bool {
	name := labels.Schema[col].Name
	namesake := slices.Index(wanted, stream.Schema.Index(name))
	if namesake < 0 || namesake == i {
		return false
	}
	b.Errorf(at, "known takes the columns of %s by their order, so %s is misplaced; declare them like %s",
		labels.Name, name, columnNames(stream, wanted))
	return true
}

func columnNames(r *relation, cols []int) string {
	var names []string
	for _, col := range cols {
		names = append(names, r.Schema[col].Name)
	}
	return "(" + strings.Join(names, ", ") + ")"
}
