package block

import (
	"encoding/binary"
	"math"

	"github.com/surmise-spe/surmise/internal/core/snapshot"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// appendDifferences writes each number as its difference from the one before,
// in multiples of unit. A difference of 0 is followed by how many more there
// are. Overflow wraps, and wraps back on reading.
func appendDifferences[T int32 | tuple.Value](dst []byte, column []T, unit T) []byte {
	var previous T
	for i := 0; i < len(column); i++ {
		difference := column[i] - previous
		previous = column[i]
		if difference != 0 {
			if unit != 1 {
				difference /= unit
			}
			dst = binary.AppendVarint(dst, int64(difference))
			continue
		}
		first := i
		for i+1 < len(column) && column[i+1] == previous {
			i++
		}
		dst = binary.AppendUvarint(append(dst, 0), uint64(i-first))
	}
	return dst
}

func readDifferences(d *snapshot.Decoder, n int, unit tuple.Value) []tuple.Value {
	column := make([]tuple.Value, n)
	var previous tuple.Value
	for i := 0; i < n; i++ {
		difference := tuple.Value(d.Int())
		previous += difference * unit
		column[i] = previous
		if difference != 0 {
			continue
		}
		more := d.Uint()
		if more >= uint64(n-i) {
			d.Fail(ErrDamaged)
			break
		}
		for range more {
			i++
			column[i] = previous
		}
	}
	return column
}

// appendWholes writes whole numbers in the largest unit that divides them all,
// so that times read to the second do not pay for their nanoseconds.
func appendWholes(dst []byte, column []tuple.Value) []byte {
	var unit, previous tuple.Value
	for _, v := range column {
		if v != previous && unit != 1 {
			unit = greatestDivisor(v-previous, unit)
		}
		previous = v
	}
	unit = max(unit, 1)
	return appendDifferences(binary.AppendVarint(dst, int64(unit)), column, unit)
}

func greatestDivisor(a, b tuple.Value) tuple.Value {
	for b != 0 {
		a, b = b, a%b
	}
	if a == math.MinInt64 {
		return 1 // it has no positive counterpart
	}
	return max(a, -a)
}

func readWholes(d *snapshot.Decoder, n int) []tuple.Value {
	return readDifferences(d, n, tuple.Value(d.Int()))
}

// maxScale is the largest power of ten that may turn floats into whole numbers.
const maxScale = 1e9

// appendFloats writes floats as whole numbers of some decimal fraction if that
// loses nothing, as with most measurements, and by their bits otherwise.
func appendFloats(dst []byte, column []tuple.Value) []byte {
	wholes := make([]tuple.Value, len(column))
	for scale := 1.0; scale <= maxScale; scale *= 10 {
		if scaleExactly(wholes, column, scale) {
			return appendWholes(binary.AppendUvarint(dst, uint64(scale)), wholes)
		}
	}
	return appendWholes(append(dst, 0), column)
}

func scaleExactly(wholes, floats []tuple.Value, scale float64) bool {
	for i, v := range floats {
		wholes[i] = v
		if v != tuple.Null {
			wholes[i] = tuple.Value(math.Round(v.Float() * scale))
		}
		if unscale(wholes[i], scale) != v {
			return false
		}
	}
	return true
}

func unscale(whole tuple.Value, scale float64) tuple.Value {
	if whole == tuple.Null {
		return tuple.Null
	}
	return tuple.FloatValue(float64(whole) / scale)
}

func readFloats(d *snapshot.Decoder, n int) []tuple.Value {
	scale := float64(d.Uint())
	column := readWholes(d, n)
	if scale != 0 {
		for i, whole := range column {
			column[i] = unscale(whole, scale)
		}
	}
	return column
}
