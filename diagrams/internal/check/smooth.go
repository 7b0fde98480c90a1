package check

import (
	"math"
	"slices"

	"github.com/surmise-spe/surmise/cleanstage"
	"github.com/surmise-spe/surmise/diagrams/internal/source"
	"github.com/surmise-spe/surmise/diagrams/internal/syntax"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// smoothClauses holds a smooth statement's clauses by keyword.
type smoothClauses map[string]*syntax.SmoothClause

func (b *cleanBlock) smooth(written *syntax.Smooth) {
	clauses := smoothClauses{}
	given := once{}
	for _, clause := range written.Clauses {
		if b.first(given, clause.Keyword(), clause.Head()) {
			clauses[clause.Keyword()] = clause
		}
	}
	options := b.smoothNumbers(clauses)
	d := b.lookUpInput(written.Stream, "smooth", "stream")
	if d == nil || !b.maySmooth(d, written.Stream.Span()) || !b.smoothColumns(&options, d.relation, written.Column, clauses) {
		return
	}
	b.partitionSmooth(&options, d.relation, written.Stream.Span())
	d.sensors = b.relation(runtime.Relation{
		Name:   "Sensors(" + d.relation.Name + ")",
		Kind:   runtime.Cleaned,
		Schema: cleanstage.SensorsSchema(d.relation.Schema, options),
	})
	d.sensors.qualifier = "sensors"
	d.sensors.aligned = true
	d.relation.aligned = true
	d.cleaning.Smooth = &cleanstage.Smooth{SmoothOptions: options, Sensors: d.sensors.Relation}
}

// maySmooth refuses a stream that has a model already.
func (b *cleanBlock) maySmooth(d *declaration, at source.Span) bool {
	advice := "give it a second name, as in: other = Raw(" + d.relation.Name + "), and smooth that"
	switch {
	case d.tracked:
		b.Errorf(at, "%s is tracked, so it cannot be smoothed too; %s", d.name, advice)
	case d.cleaning.Smooth != nil:
		b.Errorf(at, "only one column of %s can be smoothed; %s", d.name, advice)
	default:
		return true
	}
	return false
}

func (b *cleanBlock) smoothNumbers(clauses smoothClauses) cleanstage.SmoothOptions {
	var options cleanstage.SmoothOptions
	if limits, ok := clauses["range"]; ok {
		low, lowOK := b.measurement(limits.Low, "the bottom of a range")
		high, highOK := b.measurement(limits.High, "the top of a range")
		if lowOK && highOK && low >= high {
			b.Errorf(limits.Span(), "a range goes from its bottom to its top, as in: range -40 to 85")
		}
		options.Range = &cleanstage.Range{Low: low, High: high}
	}
	if rate, ok := clauses["rate"]; ok {
		change := b.positiveMeasurement(rate.Change, "a rate")
		span, spanOK := b.length(rate.Per.Expr(), "the time after per")
		if spanOK {
			options.Rate = change * float64(b.graph.Clock.Length) / float64(span)
		}
	}
	if noise, ok := clauses["noise"]; ok {
		options.Noise = b.positiveMeasurement(noise.Amount, "noise")
	}
	if forget, ok := clauses["forget"]; ok {
		options.Forget, _ = b.span(forget.Amount.Expr(), "forget")
	}
	return options
}

// measurement returns a number in the unit of a smoothed column.
func (b *cleanBlock) measurement(written *syntax.Constant, what string) (float64, bool) {
	number, ok := b.number(written.Expr(), what)
	if ok && math.Abs(number) > cleanstage.MaxMeasurement {
		b.Errorf(written.Span(), "this number is too large")
		return 0, false
	}
	return number, ok
}

func (b *cleanBlock) positiveMeasurement(written *syntax.Constant, what string) float64 {
	number, ok := b.measurement(written, what)
	if ok && number < 1/cleanstage.MaxMeasurement {
		b.Errorf(written.Span(), "%s must be more than 0", what)
	}
	return number
}

func (b *cleanBlock) smoothColumns(
	options *cleanstage.SmoothOptions, stream *relation, measured *syntax.Name, clauses smoothClauses,
) bool {
	names := []*syntax.Name{measured}
	if by, ok := clauses["by"]; ok {
		names = append(names, by.By...)
	}
	sensorAt := len(names)
	if sensor, ok := clauses["sensor"]; ok {
		names = append(names, sensor.Sensor)
	}
	cols, ok := b.groupColumns(stream, namesAsExprs(names), "smooth")
	if !ok {
		return false
	}
	options.Column = cols[0]
	options.By = cols[1:sensorAt:sensorAt]
	if len(cols) > sensorAt {
		options.Sensor = cols[sensorAt]
	}

	column := stream.Schema[options.Column]
	if !column.Type.IsNumber() && column.Type != tuple.Unknown {
		b.Errorf(measured.Span(), "smooth needs a number, and %s is a %s", column.Name, column.Type)
	}
	for i, col := range cols[1:] {
		if stream.mergesAcross(col) {
			b.Warnf(names[1+i].Span(),
				"%s is not a key column of %s, so readings that differ in it merge before they are smoothed",
				stream.Schema[col].Name, stream.Name)
		}
	}
	b.warnOfPooledKeys(stream, cols, measured.Span())
	return true
}

// warnOfPooledKeys warns of a key that the statement does not mention, since readings of
// different things would then be taken for readings of one.
func (b *cleanBlock) warnOfPooledKeys(stream *relation, mentioned []int, at source.Span) {
	for _, col := range stream.Key {
		name := stream.Schema[col].Name
		if !slices.Contains(mentioned, col) && !same(name, b.diagram.Partition) {
			b.Warnf(at, "readings that differ in the key %[1]s are taken to measure one thing; "+
				"add by %[1]s if they do not, or sensor %[1]s if they do", name)
		}
	}
}

// partitionSmooth gives each partition things of its own, by making the column part of their names.
func (b *cleanBlock) partitionSmooth(options *cleanstage.SmoothOptions, stream *relation, at source.Span) {
	name := b.diagram.Partition
	if name == "" {
		return
	}
	col := stream.Schema.Index(name)
	switch {
	case col == options.Column || col == options.Sensor:
		b.Errorf(at, "smooth %s spans partitions, since it compares the values of %s; "+
			"partition by a column that groups the things that are measured", stream.Name, name)
	case !slices.Contains(options.By, col):
		options.By = append([]int{col}, options.By...)
	}
}

// sensorsOf returns Sensors(stream), or nil.
func (c *checker) sensorsOf(d *declaration, at source.Span) *relation {
	if !d.smoothed && !c.tree.Skipped["smooth"] {
		c.Errorf(at, "Sensors tells what smoothing has learned, but the clean block does not smooth %s", d.name)
	}
	return d.sensors
}
