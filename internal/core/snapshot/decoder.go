package snapshot

import (
	"encoding/binary"
	"errors"
	"math"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/probops"
)

// ErrDamaged means that the bytes are not what an [Encoder] wrote.
var ErrDamaged = errors.New("the saved state is damaged")

// A Decoder reads what an [Encoder] wrote, call for call. After a fault it
// returns zeros and nulls, so a reader checks [Decoder.Err] once, at the end.
type Decoder struct {
	// Version is that of the arithmetic of the part that wrote the state in hand,
	// for a reader that takes over from an older one.
	Version int
	// Positional says that parts follow each other with no names, as in a store of format 1.
	Positional bool
	// Transfer is set if the encoder was Portable.
	Transfer *Transfer

	data    []byte
	dict    *tuple.Dictionary
	strings []tuple.Value
	events  probops.Decoder
	err     error
}

// NewDecoder returns a decoder that interns strings in dict.
func NewDecoder(data []byte, dict *tuple.Dictionary) *Decoder {
	return &Decoder{data: data, dict: dict}
}

// Err returns the first fault.
func (d *Decoder) Err() error { return d.err }

// More reports whether anything is left to read.
func (d *Decoder) More() bool { return len(d.data) > 0 }

// Fail records a fault in what was read.
func (d *Decoder) Fail(err error) {
	if d.err == nil {
		d.err = err
	}
	d.data = nil
}

func (d *Decoder) take(n uint64) []byte {
	if n > uint64(len(d.data)) {
		d.Fail(ErrDamaged)
		return nil
	}
	taken := d.data[:n:n]
	d.data = d.data[n:]
	return taken
}

// Uint reads an unsigned number.
func (d *Decoder) Uint() uint64 {
	n, size := binary.Uvarint(d.data)
	if size <= 0 {
		d.Fail(ErrDamaged)
		return 0
	}
	d.data = d.data[size:]
	return n
}

// Int reads a signed number.
func (d *Decoder) Int() int64 {
	n := d.Uint()
	return int64(n>>1) ^ -int64(n&1)
}

// Len reads a number of items, which cannot exceed the bytes that are left.
func (d *Decoder) Len() int {
	n := d.Uint()
	if n > uint64(len(d.data)) {
		d.Fail(ErrDamaged)
		return 0
	}
	return int(n)
}

// Bool reads a truth value.
func (d *Decoder) Bool() bool { return d.Uint() != 0 }

// Float reads a number.
func (d *Decoder) Float() float64 {
	word := d.take(8)
	if word == nil {
		return 0
	}
	return math.Float64frombits(binary.LittleEndian.Uint64(word))
}

// Floats reads a slice of numbers, which is nil if it is empty.
func (d *Decoder) Floats() []float64 {
	n := d.Len()
	if n == 0 {
		return nil
	}
	fs := make([]float64, n)
	for i := range fs {
		fs[i] = d.Float()
	}
	return fs
}

// Bytes reads a slice of bytes, which shares the decoder's memory.
func (d *Decoder) Bytes() []byte { return d.take(d.Uint()) }

// Value reads one value of type t.
func (d *Decoder) Value(t tuple.Type) tuple.Value {
	if t == tuple.String {
		return d.string()
	}
	return tuple.Value(d.Int())
}

// Column reads values of type t.
func (d *Decoder) Column(t tuple.Type) []tuple.Value { return d.values(t, d.Len()) }

func (d *Decoder) values(t tuple.Type, n int) []tuple.Value {
	column := make([]tuple.Value, n)
	var previous tuple.Value
	for i := range column {
		if t == tuple.String {
			column[i] = d.string()
			continue
		}
		previous += tuple.Value(d.Int())
		column[i] = previous
	}
	return column
}

func (d *Decoder) string() tuple.Value {
	number := d.Uint()
	if number < uint64(len(d.strings)) {
		return d.strings[number]
	}
	if number > uint64(len(d.strings)) {
		d.Fail(ErrDamaged)
	}
	v := tuple.Null
	if size := d.Uint(); size > 0 {
		v = d.dict.InternBytes(d.take(size - 1))
	}
	d.strings = append(d.strings, v)
	return v
}

// RenameEvents sets [probops.Decoder.Rename] for the events still to be read.
func (d *Decoder) RenameEvents(rename func(block uint64) uint64) { d.events.Rename = rename }

// Event reads an event.
func (d *Decoder) Event() probops.Event {
	event, err := d.events.Decode(d)
	if err != nil {
		d.Fail(err)
	}
	return event
}

// Batch reads a batch with the given schema.
func (d *Decoder) Batch(schema tuple.Schema) *tuple.Batch {
	b := tuple.NewBatch(schema, d.dict)
	b.Len = d.Len()
	for c, column := range schema {
		b.Cols[c] = d.values(column.Type, b.Len)
	}
	b.Margins = d.Floats()
	if !d.Bool() {
		var events probops.Builder
		for range b.Len {
			events.Append(d.Event())
		}
		b.Events = events.Events()
	}
	return b
}
