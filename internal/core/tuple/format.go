package tuple

import (
	"math"
	"strconv"
	"time"
)

// AppendText appends the text of a value of type t. Null is empty, timestamps
// are RFC 3339 in the given zone, and numbers are the shortest text that reads
// back the same.
func AppendText(dst []byte, t Type, v Value, dict *Dictionary, zone *time.Location) []byte {
	if v == Null {
		return dst
	}
	switch t {
	case Bool:
		return strconv.AppendBool(dst, v == True)
	case Float:
		return AppendFloat(dst, v.Float())
	case String:
		return append(dst, dict.Text(v)...)
	case Timestamp:
		return time.Unix(0, int64(v)).In(zone).AppendFormat(dst, time.RFC3339Nano)
	case Tick:
		return appendTick(dst, int64(v))
	case Duration:
		return append(dst, time.Duration(v).String()...)
	default:
		return strconv.AppendInt(dst, int64(v), 10)
	}
}

// AppendFloat appends the shortest text that reads back as f, with an exponent
// only where plain digits would be hard to read.
func AppendFloat(dst []byte, f float64) []byte {
	size := math.Abs(f)
	if size != 0 && (size < 1e-6 || size >= 1e21) {
		return strconv.AppendFloat(dst, f, 'e', -1, 64)
	}
	return strconv.AppendFloat(dst, f, 'f', -1, 64)
}

func appendTick(dst []byte, ticks int64) []byte {
	if ticks < 0 {
		dst = append(dst, '-')
		ticks = -ticks
	}
	dst = strconv.AppendInt(dst, ticks/TicksPerUnit, 10)
	fraction := ticks % TicksPerUnit
	if fraction != 0 {
		dst = append(dst, '.')
	}
	for place := int64(TicksPerUnit / 10); fraction != 0; place /= 10 {
		dst = append(dst, byte('0'+fraction/place))
		fraction %= place
	}
	return dst
}

// Text returns the text of one cell, as [AppendText] writes it.
func (b *Batch) Text(row, col int, zone *time.Location) string {
	return string(AppendText(nil, b.Schema[col].Type, b.Cols[col][row], b.Dict, zone))
}
