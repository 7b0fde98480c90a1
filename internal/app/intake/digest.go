package intake

import (
	"encoding/binary"
	"hash/crc32"
	"math/bits"

	"github.com/surmise-spe/surmise/internal/core/reuse"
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
	for _, hash := range d.ofRows(b, 0) {
		d.sum += hash
	}
}

// ofRows returns a hash of each row's columns from the first on. It is valid until the next call.
func (d *digest) ofRows(b *tuple.Batch, first int) []uint64 {
	d.hashTexts(b.Dict)
	d.rows = reuse.Filled(d.rows, b.Len, 0)
	rows := d.rows
	texts := d.texts
	for c := first; c < len(b.Cols); c++ {
		isText := b.Schema[c].Type == tuple.String
		for row, v := range b.Cols[c][:len(rows)] {
			word := uint64(v)
			if isText && v != tuple.Null {
				word = uint64(texts[v])
			}
			rows[row] = mix(rows[row], word)
		}
	}
	return rows
}

func mix(hash, word uint64) uint64 {
	high, low := bits.Mul64(hash^word+1, 0x9e3779b97f4a7c15)
	return high ^ low
}

func (d *digest) hashTexts(dict *tuple.Dictionary) {
	if d.dict != dict {
		d.dict = dict
		d.texts = nil
	}
	var text []byte
	for v := len(d.texts); v < dict.Len(); v++ {
		text = append(text[:0], dict.Text(tuple.Value(v))...)
		d.texts = append(d.texts, crc32.Checksum(text, crc32.MakeTable(crc32.Castagnoli)))
	}
}
