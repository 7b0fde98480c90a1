// Package block turns batches into compressed columns and back.
//
// A block holds one relation over one or more periods. Each column is a run of
// differences, which Zstandard then squeezes. Strings are numbers in a lexicon
// that successive blocks share, so a tag's text is written once and not once a
// period. The lexicon numbers strings as they first appear, and readings are
// sorted by key, so neighbours mostly differ by little.
package block

import (
	"encoding/binary"

	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// An Encoder writes blocks that share a lexicon. The zero value is ready.
type Encoder struct {
	// known numbers the strings of dict. The lexicon's first base entries came
	// from earlier dictionaries.
	dict  *tuple.Dictionary
	known *tuple.Keys
	base  int32
	// fresh holds the entries that NewStrings has yet to return.
	fresh      []byte
	freshCount int

	data             []byte
	values           []tuple.Value
	numbers, ofBatch []int32
}

// LexiconLen returns the number of entries in the lexicon.
func (e *Encoder) LexiconLen() int {
	if e.known == nil {
		return 0
	}
	return int(e.base) + e.known.Len()
}

// NewStrings returns the entries that the lexicon has gained since the last
// call, for [Decoder.AddStrings], or nil if there are none.
func (e *Encoder) NewStrings() []byte {
	if e.freshCount == 0 {
		return nil
	}
	head := binary.AppendUvarint(nil, uint64(e.LexiconLen()-e.freshCount))
	frame := Compress(append(binary.AppendUvarint(head, uint64(e.freshCount)), e.fresh...))
	e.fresh = nil
	e.freshCount = 0
	return frame
}

// Encode returns the tuples of batches with the given schema as a block. It
// keeps their probabilities but not their events, nor where each batch ends.
func (e *Encoder) Encode(schema tuple.Schema, batches []*tuple.Batch) []byte {
	e.data = e.data[:0]
	for c, column := range schema {
		switch column.Type {
		case tuple.String:
			e.data = appendDifferences(e.data, e.number(batches, c), 1)
		case tuple.Float:
			e.data = appendFloats(e.data, e.join(batches, c))
		default:
			e.data = appendWholes(e.data, e.join(batches, c))
		}
	}
	for _, extra := range extras() {
		e.appendExtra(batches, extra)
	}
	return Compress(e.data)
}

func (e *Encoder) join(batches []*tuple.Batch, c int) []tuple.Value {
	if len(batches) == 1 {
		return batches[0].Cols[c][:batches[0].Len]
	}
	e.values = e.values[:0]
	for _, b := range batches {
		e.values = append(e.values, b.Cols[c][:b.Len]...)
	}
	return e.values
}

// number returns the lexicon's numbers for a column of strings.
func (e *Encoder) number(batches []*tuple.Batch, c int) []int32 {
	e.numbers = e.numbers[:0]
	for _, b := range batches {
		if b.Dict != e.dict {
			e.base = int32(e.LexiconLen())
			e.dict = b.Dict
			e.known = tuple.NewKeys(1)
		}
		before := e.known.Len()
		e.ofBatch = e.known.Add(e.ofBatch, b.Cols[c:c+1], b.Len)
		for _, v := range e.known.Columns()[0][before:] {
			e.addEntry(v)
		}
		for i := range e.ofBatch {
			e.ofBatch[i] += e.base
		}
		e.numbers = append(e.numbers, e.ofBatch...)
	}
	return e.numbers
}

// addEntry writes whether a string is null and, if not, its text.
func (e *Encoder) addEntry(v tuple.Value) {
	e.freshCount++
	if v == tuple.Null {
		e.fresh = append(e.fresh, 0)
		return
	}
	text := e.dict.Text(v)
	e.fresh = append(binary.AppendUvarint(append(e.fresh, 1), uint64(len(text))), text...)
}

// appendExtra writes whether any batch has the extra and, if so, its figures.
func (e *Encoder) appendExtra(batches []*tuple.Batch, x extra) {
	e.values = e.values[:0]
	rows := 0
	for _, b := range batches {
		if figures := x.get(b); figures != nil {
			e.padTo(rows, x.usual)
			for _, f := range figures[:b.Len] {
				e.values = append(e.values, tuple.FloatValue(f))
			}
		}
		rows += b.Len
	}
	if len(e.values) == 0 {
		e.data = append(e.data, 0)
		return
	}
	e.padTo(rows, x.usual)
	e.data = appendFloats(append(e.data, 1), e.values)
}

func (e *Encoder) padTo(rows int, f float64) {
	for len(e.values) < rows {
		e.values = append(e.values, tuple.FloatValue(f))
	}
}
