package track

import (
	"encoding/binary"
	"math"

	"github.com/surmise-spe/surmise/internal/core/snapshot"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// A codec moves variables to an encoder, or else from a decoder, so that the state need
// be listed only once.
type codec struct {
	*snapshot.Encoder
	decoder *snapshot.Decoder
}

func (c codec) isReading() bool { return c.decoder != nil }

// check marks the state as damaged, unless something holds.
func (c codec) check(holds bool) {
	if c.isReading() && !holds {
		c.decoder.Fail(snapshot.ErrDamaged)
	}
}

func (c codec) int64(n *int64) {
	if c.isReading() {
		*n = c.decoder.Int()
		return
	}
	c.Int(*n)
}

// since moves a period as its distance from a later one, which is short.
func (c codec) since(period *int64, later int64) {
	distance := later - *period
	c.int64(&distance)
	*period = later - distance
}

// index moves a number from none to below a limit.
func (c codec) index(n *int32, limit int) {
	wide := int64(*n)
	c.int64(&wide)
	c.check(wide >= none && wide < int64(limit))
	*n = int32(wide)
}

func (c codec) flag(b *bool) {
	if c.isReading() {
		*b = c.decoder.Bool()
		return
	}
	c.Bool(*b)
}

func (c codec) floats(numbers ...*float64) {
	for _, f := range numbers {
		if c.isReading() {
			*f = c.decoder.Float()
			continue
		}
		c.Float(*f)
	}
}

func (c codec) tallies(tallies ...*tally) {
	for _, t := range tallies {
		c.floats(&t.hits, &t.trials)
	}
}

func (c codec) moments(m *moments) {
	if c.optional(*m != moments{}) {
		c.floats(&m.weight, &m.mean, &m.squares)
	}
}

// optional moves whether something is there, and returns that.
func (c codec) optional(isThere bool) bool {
	c.flag(&isThere)
	return isThere
}

// pointer moves whether a pointer is nil, makes what it points to when reading, and
// reports whether there is anything.
func pointer[T any](c codec, p **T) bool {
	if c.optional(*p != nil) && c.isReading() {
		*p = new(T)
	}
	return *p != nil
}

// length moves the length of a slice, and makes it when reading.
func length[T any](c codec, items *[]T) {
	if !c.isReading() {
		c.Len(len(*items))
		return
	}
	if n := c.decoder.Len(); n > 0 {
		*items = make([]T, n)
	}
}

// singles moves one number of each of some items. Those of a kind are alike, so they
// compress better together.
func singles[T any](c codec, items []*T, field func(*T) *float32) {
	const size = 4
	if !c.isReading() {
		data := make([]byte, 0, size*len(items))
		for _, item := range items {
			data = binary.LittleEndian.AppendUint32(data, math.Float32bits(*field(item)))
		}
		c.Bytes(data)
		return
	}
	data := c.decoder.Bytes()
	c.check(len(data) == size*len(items))
	for i, item := range items[:min(len(items), len(data)/size)] {
		*field(item) = math.Float32frombits(binary.LittleEndian.Uint32(data[size*i:]))
	}
}

// names moves a set of keys, whose columns have the given types.
func (c codec) names(keys *tuple.Keys, types ...tuple.Type) {
	if !c.isReading() {
		for i, t := range types {
			c.Column(t, keys.Columns()[i])
		}
		return
	}
	var cols [][]tuple.Value
	for _, t := range types {
		cols = append(cols, c.decoder.Column(t))
		c.check(len(cols[len(cols)-1]) == len(cols[0]))
	}
	if c.decoder.Err() == nil {
		keys.Add(nil, cols, len(cols[0]))
	}
}
