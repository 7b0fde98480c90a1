package intake

import (
	"encoding/binary"
	"hash/crc64"
	"math/bits"

	"github.com/surmise-spe/surmise/internal/tuple"
)

// A digest sums a hash of each reading, so it depends neither on their order nor
// on their dictionary. It guards against accidents, not against forgery. Stores
// keep it, so it must not change.
type digest struct {
	sum uint64
	// texts holds the hash of each string of dict, or 0 until it is needed.
	dict  *tuple.Dictionary
	texts []uint64
	rows  []uint64
}

func (d *digest) bytes() []byte { return binary.LittleEndian.AppendUint64(nil, d.sum) }

func (d *digest) add(b *tuple.Batch) {
	if d.dict != b.Dict {
		d.dict, d.texts = b.Dict, nil
	}
	d.texts = append(d.texts, make([]uint64, b.Dict.Len()-len(d.texts))...)
	d.rows = append(d.rows[:0], make([]uint64, b.Len)...)
	for c, column := range b.Cols {
		isText := b.Schema[c].Type == tuple.String
		for row, v := range column {
			word := uint64(v)
			if isText && v != tuple.Null {
				word = d.text(v)
			}
			high, low := bits.Mul64(d.rows[row]^word+1, 0x9e3779b97f4a7c15)
			d.rows[row] = high ^ low
		}
	}
	for _, hash := range d.rows {
		d.sum += hash
	}
}

func (d *digest) text(v tuple.Value) uint64 {
	if d.texts[v] == 0 {
		d.texts[v] = crc64.Checksum([]byte(d.dict.Text(v)), crc64.MakeTable(crc64.ECMA))
	}
	return d.texts[v]
}
