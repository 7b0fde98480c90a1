package store

// A digest lets a replay check a relation that is not stored. Processors round
// differently, so figures cannot be hashed. They are summed instead, each with a
// weight from −1 to 1 that depends on its place. Rounding errors then grow only as
// the root of their number, and no real change is likely to cancel out.

import (
	"hash/crc32"
	"math"
	"math/bits"

	"github.com/surmise-spe/surmise/internal/core/snapshot"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

const (
	// tolerance is the relative error that each figure may have.
	tolerance = 1e-8
	golden    = 0x9e3779b97f4a7c15
)

// A Digest describes one relation over one bundle. How it is computed is part of the format.
type Digest struct {
	// exact covers every value that is not a float.
	exact uint64
	// chances covers the probabilities, and figures the floats.
	chances, figures weightedSum
}

type weightedSum struct {
	sum float64
	// squares sets the scale of the tolerance. It is not stored.
	squares float64
}

func (s *weightedSum) add(place uint64, x float64) {
	s.sum += float64(int64(place)) * 0x1p-63 * x
	s.squares += x * x
}

func (s weightedSum) differs(stored weightedSum) bool {
	return math.Abs(s.sum-stored.sum) > tolerance*math.Sqrt(s.squares)
}

// Matches reports whether a digest that has just been computed agrees with a stored one.
func (d Digest) Matches(stored Digest) bool {
	return uint32(d.exact) == uint32(stored.exact) && !d.chances.differs(stored.chances) && !d.figures.differs(stored.figures)
}

func (d Digest) encode(e *snapshot.Encoder) {
	const hasChances, hasFigures = 1, 2
	header := uint64(uint32(d.exact)) << 2
	if d.chances.sum != 0 {
		header |= hasChances
	}
	if d.figures.sum != 0 {
		header |= hasFigures
	}
	e.Uint(header)
	for _, sum := range []float64{d.chances.sum, d.figures.sum} {
		if sum != 0 {
			e.Float(sum)
		}
	}
}

func decodeDigest(d *snapshot.Decoder) (digest Digest) {
	header := d.Uint()
	digest.exact = header >> 2
	for bit, sum := range []*float64{&digest.chances.sum, &digest.figures.sum} {
		if header>>bit&1 == 1 {
			*sum = d.Float()
		}
	}
	return digest
}

// A Digester computes the digests of a bundle. The zero value is ready.
type Digester struct {
	// Digests goes by relation.
	Digests []Digest
	// texts holds the hash of each string of dict.
	dict  *tuple.Dictionary
	texts []uint32
	// Operators pass columns on as they are, so each of a period's is summed only once.
	hashes  map[memory[tuple.Value]]uint64
	chances map[memory[float64]]float64
}

// A memory identifies a column by where it lies.
type memory[T any] struct {
	first  *T
	length int
}

// once returns what sum gives for a column, unless that is known.
func once[T, Sum any](known map[memory[T]]Sum, column []T, sum func() Sum) Sum {
	key := memory[T]{&column[0], len(column)}
	if _, found := known[key]; !found {
		known[key] = sum()
	}
	return known[key]
}

// Reset begins a bundle.
func (d *Digester) Reset(g *runtime.Graph) { d.Digests = make([]Digest, len(g.Relations)) }

// Add takes in a period, but for the relations that are stored.
func (d *Digester) Add(g *runtime.Graph, p *runtime.Period, isStored func(runtime.ID) bool) {
	d.hashTexts(p.Dict)
	d.hashes = map[memory[tuple.Value]]uint64{}
	d.chances = map[memory[float64]]float64{}
	for _, r := range g.Relations {
		if p.Batches[r.ID].Len > 0 && r.Kind != runtime.Table && !isStored(r.ID) {
			d.addBatch(&d.Digests[r.ID], uint64(p.Number), p.Batches[r.ID])
		}
	}
}

func (d *Digester) addBatch(digest *Digest, period uint64, b *tuple.Batch) {
	for c, column := range b.Cols {
		first := scramble(period, uint64(c)+1)
		column = column[:b.Len]
		switch b.Schema[c].Type {
		case tuple.Float:
			digest.addFloats(first, column)
		case tuple.String:
			digest.exact += scramble(first, once(d.hashes, column, func() uint64 { return hashStrings(column, d.texts) }))
		default:
			digest.exact += scramble(first, once(d.hashes, column, func() uint64 { return hashWords(column) }))
		}
	}
	if chances := b.Events.Probabilities(); len(chances) > 0 {
		digest.chances.sum += once(d.chances, chances, func() float64 { return sumDoubts(scramble(period, 0), chances) })
	}
	digest.chances.squares += float64(b.Len)
}

// sumDoubts gives 0 for certain tuples, however their events are kept.
func sumDoubts(place uint64, chances []float64) (sum float64) {
	for _, p := range chances {
		place += golden
		sum += float64(int64(place)) * (1 - p)
	}
	return sum * 0x1p-63
}

func (d *Digest) addFloats(place uint64, column []tuple.Value) {
	for _, v := range column {
		place += golden
		if v == tuple.Null {
			d.exact += place >> 32
		} else {
			d.figures.add(place, v.Float())
		}
	}
	d.figures.squares++ // so that figures near 0 are not held to a finer error than 1 is
}

func hashWords(column []tuple.Value) (hash uint64) {
	var place uint64
	for _, v := range column {
		place += golden
		hash += scramble(place, uint64(v))
	}
	return hash
}

func hashStrings(column []tuple.Value, texts []uint32) (hash uint64) {
	var place uint64
	for _, v := range column {
		place += golden
		if v != tuple.Null {
			hash += scramble(place, uint64(texts[v]))
		}
	}
	return hash
}

func scramble(a, b uint64) uint64 {
	high, low := bits.Mul64(a^0xd6e8feb86659fd93, b^golden)
	return high ^ low
}

func (d *Digester) hashTexts(dict *tuple.Dictionary) {
	if d.dict != dict {
		d.dict = dict
		d.texts = nil
	}
	table := crc32.MakeTable(crc32.Castagnoli)
	var text []byte
	for v, size := len(d.texts), dict.Len(); v < size; v++ {
		text = append(text[:0], dict.Text(tuple.Value(v))...)
		d.texts = append(d.texts, crc32.Checksum(text, table))
	}
}
