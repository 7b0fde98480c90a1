// Package snapshot turns the state of operators into bytes and back.
//
// Strings are written as text, so state can be restored into any dictionary.
// Snapshots are kept in stores, so what an operator writes is part of the
// store's format.
package snapshot

import (
	"encoding/binary"
	"math"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/probops"
)

// An Encoder collects state.
type Encoder struct {
	// Portable makes each [Part] stand alone, so that another diagram can take some of them.
	Portable bool
	// Definitions has the definition of each part, by its name in lower case.
	Definitions map[string]string

	data    []byte
	dict    *tuple.Dictionary
	strings *tuple.Keys
	numbers []int32
	events  probops.Encoder
}

// NewEncoder returns an encoder for state whose strings are in dict.
func NewEncoder(dict *tuple.Dictionary) *Encoder {
	return &Encoder{dict: dict, strings: tuple.NewKeys(1)}
}

// Data returns everything written so far.
func (e *Encoder) Data() []byte { return e.data }

// Uint writes an unsigned number.
func (e *Encoder) Uint(n uint64) { e.data = binary.AppendUvarint(e.data, n) }

// Int writes a signed number.
func (e *Encoder) Int(n int64) { e.data = binary.AppendVarint(e.data, n) }

// Len writes the number of items that follow, each of at least one byte.
func (e *Encoder) Len(n int) { e.Uint(uint64(n)) }

// Bool writes a truth value.
func (e *Encoder) Bool(b bool) { e.Uint(uint64(tuple.BoolValue(b))) }

// Float writes a number exactly.
func (e *Encoder) Float(f float64) {
	e.data = binary.LittleEndian.AppendUint64(e.data, math.Float64bits(f))
}

// Floats writes a slice of numbers, with its length.
func (e *Encoder) Floats(fs []float64) {
	e.Len(len(fs))
	for _, f := range fs {
		e.Float(f)
	}
}

// Bytes writes a slice of bytes, with its length.
func (e *Encoder) Bytes(data []byte) {
	e.Len(len(data))
	e.data = append(e.data, data...)
}

// Value writes one value of type t.
func (e *Encoder) Value(t tuple.Type, v tuple.Value) { e.values(t, []tuple.Value{v}) }

// Column writes values of type t, with their number.
func (e *Encoder) Column(t tuple.Type, column []tuple.Value) {
	e.Len(len(column))
	e.values(t, column)
}

func (e *Encoder) values(t tuple.Type, column []tuple.Value) {
	if t != tuple.String {
		// Differences keep times and sorted numbers short; overflow wraps back on reading.
		var previous tuple.Value
		for _, v := range column {
			e.Int(int64(v - previous))
			previous = v
		}
		return
	}
	// A string is its number in order of first use. The first use is followed by
	// its length plus 1 and its text, or by 0 for null.
	known := int32(e.strings.Len())
	e.numbers = e.strings.Add(e.numbers, [][]tuple.Value{column}, len(column))
	for i, number := range e.numbers {
		e.Uint(uint64(number))
		if number < known {
			continue
		}
		known++
		if column[i] == tuple.Null {
			e.Uint(0)
			continue
		}
		text := e.dict.Text(column[i])
		e.Len(len(text) + 1)
		e.data = append(e.data, text...)
	}
}

// Event writes an event, with everything that it depends on.
func (e *Encoder) Event(event probops.Event) { e.events.Encode(e, event) }

// Batch writes a batch's values, events and margins, but not its schema.
func (e *Encoder) Batch(b *tuple.Batch) {
	e.Uint(uint64(b.Len))
	for c, column := range b.Schema {
		e.values(column.Type, b.Cols[c][:b.Len])
	}
	e.Floats(b.Margins)
	e.Bool(b.Events.AllCertain())
	if !b.Events.AllCertain() {
		for row := range b.Len {
			e.Event(b.Events.At(row))
		}
	}
}
