package intake

import (
	"encoding/binary"
	"hash/crc32"
	"math/bits"

	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// A digest sums a hash of each reading, so it depends neither on their order nor
// on their dictionary. It guards against accidents, not against forgery. Stores
// keep it, so it must not change.
type digest struct {
	sum uint64
	// texts holds the hash of each string of dict.
	dict  *tuple.Dictionary
	texts []uint32
	rows  []uint64
}

func (d *digest) bytes() []byte { return binary.LittleEndian.AppendUint64(nil, d.sum) }

func (d *digest) add(b *tuple.Batch) {
	d.hashTexts(b.Dict)
	d.rows = append(d.rows[:0], make([]uint64, b.Len)...)
	rows, texts := d.rows, d.texts
	for c, column := range b.Cols {
		isText := b.Schema[c].Type == tuple.String
		for row, v := range column[:len(rows)] {
			word := uint64(v)
			if isText && v != tuple.Null {
				word = uint64(texts[v])
			}
			high, low := bits.Mul64(rows[row]^word+1, 0x9e3779b97f4a7c15)
			rows[row] = high ^ low
		}
	}
	for _, hash := range rows {
		d.sum += hash
	}
}

func (d *digest) hashTexts(dict *tuple.Dictionary) {
	if d.dict != dict {
		d.dict, d.texts = dict, nil
	}
	var text []byte
	for v := len(d.texts); v < dict.Len(); v++ {
		text = append(text[:0], dict.Text(tuple.Value(v))...)
		d.texts = append(d.texts, crc32.Checksum(text, crc32.MakeTable(crc32.Castagnoli)))
	}
}
