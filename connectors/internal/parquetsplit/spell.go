package parquetsplit

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/surmise-spe/surmise/internal/core/tuple"
)

const (
	clockLayout = "15:04:05.999999999"
	// localLayout has no offset, so the diagram's zone applies.
	localLayout = time.DateOnly + "T" + clockLayout
	// epochJulianDay is 1970-01-01 in the days that an INT96 counts.
	epochJulianDay = 2440588
)

// A speller writes a value as text.
type speller func(dst []byte, v parquet.Value) []byte

func logicalType(t parquet.Type) format.LogicalTypeValue {
	if t.LogicalType() == nil {
		return nil
	}
	return t.LogicalType().Value
}

func isBareBytes(t parquet.Type) bool {
	return logicalType(t) == nil && (t.Kind() == parquet.ByteArray || t.Kind() == parquet.FixedLenByteArray)
}

func spellerFor(t parquet.Type) speller {
	switch logical := logicalType(t).(type) {
	case *format.TimestampType:
		if logical.IsAdjustedToUTC {
			return spellTime(logical.Unit.Value.Duration(), time.RFC3339Nano)
		}
		return spellTime(logical.Unit.Value.Duration(), localLayout)
	case *format.TimeType:
		return spellTime(logical.Unit.Value.Duration(), clockLayout)
	case *format.DateType:
		return func(dst []byte, v parquet.Value) []byte { return day(whole(v)).AppendFormat(dst, time.DateOnly) }
	case *format.DecimalType:
		return func(dst []byte, v parquet.Value) []byte { return appendDecimal(dst, v, int(logical.Scale)) }
	case *format.UUIDType:
		return func(dst []byte, v parquet.Value) []byte { return append(dst, uuid.UUID(v.ByteArray()).String()...) }
	case *format.IntType:
		if !logical.IsSigned {
			return spellUnsigned
		}
	case *format.Float16Type:
		return spellHalf
	}
	return spellPlain
}

func spellPlain(dst []byte, v parquet.Value) []byte {
	switch v.Kind() {
	case parquet.Boolean:
		return strconv.AppendBool(dst, v.Boolean())
	case parquet.Int32, parquet.Int64:
		return strconv.AppendInt(dst, whole(v), 10)
	case parquet.Int96: // the timestamp of older programs
		parts := v.Int96()
		nanos := time.Duration(uint64(parts[1])<<32 | uint64(parts[0]))
		return day(int64(parts[2])-epochJulianDay).Add(nanos).AppendFormat(dst, time.RFC3339Nano)
	case parquet.Float:
		return strconv.AppendFloat(dst, float64(v.Float()), 'f', -1, 32)
	case parquet.Double:
		return tuple.AppendFloat(dst, v.Double())
	default:
		return append(dst, v.ByteArray()...)
	}
}

func spellUnsigned(dst []byte, v parquet.Value) []byte {
	if v.Kind() == parquet.Int32 {
		return strconv.AppendUint(dst, uint64(v.Uint32()), 10)
	}
	return strconv.AppendUint(dst, v.Uint64(), 10)
}

func isText(raw []byte) bool {
	isControl := func(c byte) bool { return c < ' ' && c != '\t' && c != '\n' && c != '\r' }
	return utf8.Valid(raw) && !slices.ContainsFunc(raw, isControl)
}

func spellHex(dst []byte, v parquet.Value) []byte { return fmt.Appendf(dst, "%X", v.ByteArray()) }

// spellHalf writes the exact value of a float of 16 bits, as IEEE 754 lays it out.
func spellHalf(dst []byte, v parquet.Value) []byte {
	const (
		fractionBits = 10
		bias         = 15
		topExponent  = 31
	)
	bits := binary.LittleEndian.Uint16(v.ByteArray())
	exponent := int(bits >> fractionBits & topExponent)
	fraction := float64(bits & (1<<fractionBits - 1))
	var f float64
	switch {
	case exponent == 0:
		f = math.Ldexp(fraction, 1-bias-fractionBits)
	case exponent < topExponent:
		f = math.Ldexp(1<<fractionBits+fraction, exponent-bias-fractionBits)
	case fraction == 0:
		f = math.Inf(1)
	default:
		f = math.NaN()
	}
	if int16(bits) < 0 {
		f = -f
	}
	return tuple.AppendFloat(dst, f)
}

func spellTime(unit time.Duration, layout string) speller {
	perSecond := int64(time.Second / unit)
	return func(dst []byte, v parquet.Value) []byte {
		n := whole(v)
		return time.Unix(n/perSecond, n%perSecond*int64(unit)).UTC().AppendFormat(dst, layout)
	}
}

func whole(v parquet.Value) int64 {
	if v.Kind() == parquet.Int32 {
		return int64(v.Int32())
	}
	return v.Int64()
}

func day(sinceEpoch int64) time.Time { return time.Unix(sinceEpoch*24*60*60, 0).UTC() }

// appendDecimal writes a whole number, which may be bytes in two's complement,
// with a point before its last scale digits.
func appendDecimal(dst []byte, v parquet.Value, scale int) []byte {
	const mostBytes, mostDigits = 32, 77 // of the widest decimals in use
	n := new(big.Int)
	switch {
	case v.Kind() == parquet.Int32 || v.Kind() == parquet.Int64:
		n.SetInt64(whole(v))
	case len(v.ByteArray()) > mostBytes:
		return append(dst, "a decimal of over 256 bits"...)
	default:
		raw := v.ByteArray()
		n.SetBytes(raw)
		if len(raw) > 0 && int8(raw[0]) < 0 {
			n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(raw))))
		}
	}
	if scale <= 0 || scale > mostDigits {
		dst = n.Append(dst, 10)
		if scale != 0 {
			dst = strconv.AppendInt(append(dst, 'e'), int64(-scale), 10)
		}
		return dst
	}
	power := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)
	return append(dst, new(big.Rat).SetFrac(n, power).FloatString(scale)...)
}
