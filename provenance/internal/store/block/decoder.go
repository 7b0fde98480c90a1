package block

import (
	"slices"

	"github.com/surmise-spe/surmise/internal/core/snapshot"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// A Decoder reads the blocks of one [Encoder].
type Decoder struct {
	// Dict receives the strings.
	Dict    *tuple.Dictionary
	lexicon []tuple.Value
}

// AddStrings extends the lexicon. It takes what [Encoder.NewStrings] gave, in order.
func (dec *Decoder) AddStrings(frame []byte) error {
	return Read(frame, dec.Dict, func(d *snapshot.Decoder) {
		if d.Uint() != uint64(len(dec.lexicon)) {
			d.Fail(ErrDamaged)
		}
		for range d.Len() {
			v := tuple.Null
			if d.Bool() {
				v = dec.Dict.InternBytes(d.Bytes())
			}
			dec.lexicon = append(dec.lexicon, v)
		}
	})
}

// Decode cuts a block into batches of the given lengths. Their events carry the
// stored probabilities and mean nothing more.
func (dec *Decoder) Decode(frame []byte, schema tuple.Schema, lengths []int) ([]*tuple.Batch, error) {
	batches := make([]*tuple.Batch, len(lengths))
	rows := 0
	for i, n := range lengths {
		batches[i] = tuple.NewBatch(schema, dec.Dict)
		batches[i].Len = n
		rows += n
	}
	if rows == 0 {
		return batches, nil
	}
	return batches, Read(frame, dec.Dict, func(d *snapshot.Decoder) {
		for c, column := range schema {
			values := dec.column(d, column.Type, rows)
			for _, b := range batches {
				b.Cols[c] = values[:b.Len:b.Len]
				values = values[b.Len:]
			}
		}
		for _, x := range extras() {
			if d.Bool() {
				x.distribute(readFloats(d, rows), batches)
			}
		}
	})
}

func (dec *Decoder) column(d *snapshot.Decoder, t tuple.Type, n int) []tuple.Value {
	if t == tuple.Float {
		return readFloats(d, n)
	}
	if t != tuple.String {
		return readWholes(d, n)
	}
	column := readDifferences(d, n, 1)
	for i, number := range column {
		if uint64(number) >= uint64(len(dec.lexicon)) {
			d.Fail(ErrDamaged)
			break
		}
		column[i] = dec.lexicon[number]
	}
	return column
}

// distribute gives each batch its share of the figures, unless they are all usual.
func (x extra) distribute(values []tuple.Value, batches []*tuple.Batch) {
	for _, b := range batches {
		figures := make([]float64, b.Len)
		for row := range figures {
			figures[row] = values[row].Float()
		}
		if slices.ContainsFunc(figures, func(f float64) bool { return f != x.usual }) {
			x.set(b, figures)
		}
		values = values[b.Len:]
	}
}
