package cell

import (
	"bytes"
	"math"
	"strconv"
	"unicode/utf8"

	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

const (
	// exactDigits digits always fit a float64, so that one division by a power of
	// ten rounds correctly.
	exactDigits = 15
	// wholeDigits digits fit an int64 even as ticks.
	wholeDigits = 12
	tickPlaces  = 6
	// noMark is a decimal mark that no byte equals.
	noMark = -1
	// probSlack forgives the rounding in a probability that another program
	// computed, as in 1.0000000000000002.
	probSlack = 1e-9
)

// A numberReader reads Int, Float and Tick cells.
type numberReader struct {
	typ  tuple.Type
	prob bool
	mark int // the decimal mark for the quick readers
	// A float is multiplied by times and divided by over. Dividing by 100 gives
	// -53.3 where multiplying by 0.01 gives -53.300000000000004.
	times, over float64
	plain       []byte
}

func newNumberReader(field endpoint.Field, scale float64) numberReader {
	r := numberReader{typ: field.Type, prob: field.Prob, times: scale, over: 1}
	inverse := math.Round(1 / scale)
	if 1/inverse == scale {
		r.times = 1
		r.over = inverse
	}
	return r
}

// simple reads an optional minus, then digits with at most one mark among them.
// The number is digits over 10 to the power of places. Callers bound its length.
func simple(text []byte, mark int) (digits int64, places int, ok bool) {
	negative := len(text) > 1 && text[0] == '-'
	if negative {
		text = text[1:]
	}
	for i, c := range text {
		switch {
		case c-'0' <= 9:
			digits = digits*10 + int64(c-'0')
		case int(c) == mark && places == 0 && i < len(text)-1:
			places = len(text) - 1 - i
		default:
			return 0, 0, false
		}
	}
	if negative {
		digits = -digits
	}
	return digits, places, len(text) > 0
}

func (r *numberReader) quickWhole(text []byte) (tuple.Value, bool) {
	digits, places, ok := simple(text, r.mark)
	if r.typ == tuple.Int {
		return tuple.Value(digits), ok && places == 0 && len(text) <= int64Digits
	}
	if !ok || places > tickPlaces || len(text)-places > wholeDigits {
		return 0, false
	}
	return tuple.Value(digits * int64(math.Pow10(tickPlaces-places))), true
}

func (r *numberReader) quickFloat(text []byte) (tuple.Value, bool) {
	digits, places, ok := simple(text, r.mark)
	if !ok || len(text) > exactDigits {
		return 0, false
	}
	v, err := r.float(float64(digits) / math.Pow10(places))
	return v, err == nil
}

func (r *numberReader) float(f float64) (tuple.Value, error) {
	f = f * r.times / r.over
	if r.prob {
		if f < 0 || f > 1+probSlack {
			return tuple.Null, flaw("is not a probability, from 0 to 1")
		}
		f = min(f, 1)
	}
	if math.IsInf(f, 0) {
		return tuple.Null, errTooLarge
	}
	return tuple.FloatValue(f), nil
}

const errTooLarge flaw = "is too large"

func (r *numberReader) parse(text []byte, way Ways) (tuple.Value, error) {
	if way == 0 && bytes.ContainsAny(text, ".,") {
		return tuple.Null, errDepends
	}
	if !r.simplify(text, way) {
		return tuple.Null, r.explain(text)
	}
	if r.typ == tuple.Float {
		f, _ := strconv.ParseFloat(string(r.plain), 64) // too large a number comes back infinite
		return r.float(f)
	}
	places := 0
	if r.typ == tuple.Tick {
		places = tickPlaces
	}
	n, exact, fits := fixedPoint(r.plain, places)
	switch {
	case !fits:
		return tuple.Null, errTooLarge
	case !exact && r.typ == tuple.Int:
		return tuple.Null, flaw("is not a whole number")
	}
	return tuple.Value(n), nil
}

func (r *numberReader) explain(text []byte) error {
	switch {
	case r.simplify(text, decimalComma):
		return flaw(`has a decimal comma, but the column is read with a decimal point; with (decimal: ",") changes that`)
	case r.simplify(text, decimalPoint):
		return flaw(`has a decimal point, but the column is read with a decimal comma; with (decimal: ".") changes that`)
	case r.typ == tuple.Tick && looksLikeDate(text):
		return flaw("is a date, but the diagram's times are plain numbers; give the period a unit, as in `period 5s`")
	case r.typ == tuple.Tick:
		return flaw("is not a time; with this period, times are plain numbers")
	}
	return flaw("is not a number")
}

func (r *numberReader) suitable(text []byte) Ways {
	var ways Ways
	for _, way := range []Ways{decimalPoint, decimalComma} {
		if r.simplify(text, way) {
			ways |= way
		}
	}
	return ways
}

// simplify rewrites a number into r.plain as strconv would have it: with an
// ASCII minus, no marks between thousands, and a decimal point. It reports
// whether the text is a number.
func (r *numberReader) simplify(text []byte, way Ways) bool {
	mark := byte('.')
	group := ','
	if way == decimalComma {
		mark = ','
		group = '.'
	}
	r.plain = r.plain[:0]
	sign, size := utf8.DecodeRune(text)
	switch sign {
	case '-', '−':
		r.plain = append(r.plain, '-')
		text = text[size:]
	case '+':
		text = text[size:]
	}
	whole := leadingDigits(text)
	r.plain = append(r.plain, whole...)
	text = text[len(whole):]
	if len(whole) > 0 && len(whole) <= 3 && whole[0] != '0' {
		text = r.thousands(text, group)
	}
	var fraction []byte
	if len(text) > 0 && text[0] == mark {
		fraction = leadingDigits(text[1:])
		r.plain = append(r.plain, '.')
		r.plain = append(r.plain, fraction...)
		text = text[1+len(fraction):]
	}
	r.plain = append(r.plain, text...)
	return len(whole)+len(fraction) > 0 && (len(text) == 0 || isExponent(text))
}

// thousands copies groups of three digits, and returns what follows them.
func (r *numberReader) thousands(text []byte, group rune) []byte {
	const noBreakSpace, narrowSpace, thinSpace = '\u00a0', '\u202f', '\u2009'
	for {
		c, size := utf8.DecodeRune(text)
		if size == 1 {
			c = rune(text[0]) // Windows-1252 has the no-break space as one byte
		}
		switch c {
		case group, ' ', '\'', '’', noBreakSpace, narrowSpace, thinSpace:
		default:
			return text
		}
		digits := leadingDigits(text[size:])
		if len(digits) != 3 {
			return text
		}
		r.plain = append(r.plain, digits...)
		text = text[size+3:]
	}
}

func leadingDigits(text []byte) []byte {
	for i, c := range text {
		if c-'0' > 9 {
			return text[:i]
		}
	}
	return text
}

func isExponent(text []byte) bool {
	if len(text) < 2 || text[0]|lowerCase != 'e' {
		return false
	}
	text = text[1:]
	if text[0] == '-' || text[0] == '+' {
		text = text[1:]
	}
	return len(text) > 0 && len(text) <= 3 && len(leadingDigits(text)) == len(text)
}

const (
	lowerCase   = 0x20 // the bit that makes an ASCII letter lower case
	int64Digits = 18   // so many digits always fit
)

// fixedPoint returns a simplified number times 10 to the power of places,
// rounded. It never goes through a float, which would blur nanoseconds.
func fixedPoint(plain []byte, places int) (n int64, exact, fits bool) {
	plain, negative := bytes.CutPrefix(plain, []byte("-"))
	e := bytes.IndexAny(plain, "eE")
	if e >= 0 {
		exponent, _ := strconv.Atoi(string(plain[e+1:]))
		plain = plain[:e]
		places += exponent
	}
	wanted := len(leadingDigits(plain)) + places // digits that end up before the point
	exact = true
	for i := 0; i < len(plain) || wanted > 0; i++ {
		var digit int64
		if i < len(plain) {
			if plain[i] == '.' {
				continue
			}
			digit = int64(plain[i] - '0')
		}
		wanted--
		switch {
		case wanted >= 0 && n > (math.MaxInt64-digit)/10:
			return 0, false, false
		case wanted >= 0:
			n = n*10 + digit
		case digit != 0:
			exact = false
			if wanted == -1 && digit >= 5 && n < math.MaxInt64 {
				n++
			}
		}
	}
	if negative {
		n = -n
	}
	return n, exact, true
}
