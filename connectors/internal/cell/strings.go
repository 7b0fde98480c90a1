package cell

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"hash/maphash"
	"math/bits"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/surmise-spe/surmise/connectors/internal/sheet"
	"github.com/surmise-spe/surmise/internal/core/reuse"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

const (
	notUTF8 doubt = `is not UTF-8, and was read as Windows-1252; if that is wrong, add with (encoding: "…")`
	keptNA  doubt = `has NA, which was kept as text; ` +
		`add with (null: "NA") if it marks a missing value, or with (null: "") if not`
)

// A stringCache spares a column the dictionary's slower search. It is a hash
// table with linear probing, at most half full. The key of a short string is
// the string itself, so finding it touches nothing but its slot.
type stringCache struct {
	dict  *tuple.Dictionary
	seed  maphash.Seed
	slots []slot
	shift uint
	used  int
	// inherited is how many strings the dictionary had to begin with, until they are taken in.
	inherited int
	// warmed is never read. It keeps the compiler from dropping warm's loads.
	warmed uint64
}

type slot struct {
	key   uint64 // 0 if the slot is free
	value tuple.Value
}

const (
	longestShort = 7       // the eighth byte of its key holds a short string's length
	longKey      = 1 << 63 // marks a key that is a hash
	fewestSlots  = 1 << 6
	growth       = 4
	coldSlots    = 1 << 13 // a table this large outgrows the nearer caches
	blockRows    = 256
	mostSlots    = 1 << 22            // 64 MB; a full table of this size starts again
	goldenRatio  = 0x9e3779b97f4a7c15 // of 2^64; multiplying by it spreads keys
)

func (sc *stringCache) reset(dict *tuple.Dictionary) {
	*sc = stringCache{dict: dict, seed: maphash.MakeSeed(), inherited: dict.Len()}
	sc.allot(fewestSlots)
}

func (sc *stringCache) allot(size int) {
	sc.slots = reuse.Touched[slot](size)
	sc.shift = uint(bits.LeadingZeros64(uint64(size - 1)))
	sc.used = 0
}

// find returns the slot that holds a key, or the free one where it belongs.
func (sc *stringCache) find(key uint64) *slot {
	for i := key * goldenRatio >> (sc.shift & 63); ; i = (i + 1) & uint64(len(sc.slots)-1) {
		s := &sc.slots[i]
		if s.key == key || s.key == 0 {
			return s
		}
	}
}

func (sc *stringCache) store(key uint64, value tuple.Value) {
	old := sc.slots
	if 2*sc.used >= len(old) {
		sc.allot(min(growth*len(old), mostSlots))
		for i := 0; i < len(old) && len(old) < mostSlots; i++ {
			if old[i].key != 0 {
				sc.store(old[i].key, old[i].value)
			}
		}
	}
	*sc.find(key) = slot{key, value}
	sc.used++
}

// shortKey packs a cell of at most longestShort bytes into a word.
func shortKey(text []byte, span sheet.Span) uint64 {
	size := uint64(span.End - span.Start)
	mask := uint64(1)<<(8*size&63) - 1
	return binary.LittleEndian.Uint64(text[span.Start:])&mask | (size+1)<<56
}

// convertStrings works in blocks. It makes all of a block's keys, warms their
// slots, and only then looks them up: a large table is not in the processor's
// cache, and a loop with no branches lets it wait for many slots at once.
func (c *Converter) convertStrings(col *column, s *sheet.Sheet, dict *tuple.Dictionary, out []tuple.Value) {
	cache := &col.strings
	if cache.dict != dict {
		cache.reset(dict)
	}
	var block [blockRows]uint64
	for first := 0; first < len(out); first += blockRows {
		if cache.isFarBehind() && !col.base64 {
			col.catchUp()
		}
		keys := block[:min(blockRows, len(out)-first)]
		cache.makeKeys(keys, s.Text, s.Cells[first*c.width+col.first:], c.width)
		cache.warm(keys)
		for i, key := range keys {
			found := cache.find(key)
			if found.key != 0 && key&longKey == 0 {
				out[first+i] = found.value
			} else {
				out[first+i] = c.lookUp(col, s, first+i, key, out)
			}
		}
	}
}

// isFarBehind reports whether a column has so many strings that it will probably meet most of
// those that the dictionary had to begin with, as tags do those of a table.
func (sc *stringCache) isFarBehind() bool {
	const share = 32
	return sc.used >= blockRows && sc.inherited > sc.used && sc.inherited <= share*sc.used && sc.inherited < mostSlots/2
}

// catchUp takes in those strings in order, which is much quicker than finding each when it comes.
func (c *column) catchUp() {
	cache := &c.strings
	count := cache.inherited
	cache.inherited = 0
	cache.allot(1 << bits.Len(uint(2*count)))
	var padded []byte
	for v := range tuple.Value(count) {
		text := cache.dict.Text(v)
		padded = append(append(padded[:0], text...), make([]byte, 8)...)
		raw := padded[:len(text)]
		if len(raw) > 0 && isPlain(raw) && !c.isStatedNull(raw) {
			cache.store(cache.keyOf(padded, sheet.SpanOf(0, len(raw))), v)
		}
	}
}

func (sc *stringCache) keyOf(text []byte, span sheet.Span) uint64 {
	if span.End-span.Start <= longestShort {
		return shortKey(text, span)
	}
	return maphash.Bytes(sc.seed, text[span.Start:span.End]) | longKey
}

func (sc *stringCache) makeKeys(keys []uint64, text []byte, cells []sheet.Span, width int) {
	for i := range keys {
		span := cells[i*width]
		switch {
		case span.End-span.Start <= longestShort:
			keys[i] = shortKey(text, span)
		case i > 0 && span == cells[(i-1)*width]: // the rows of one JSON record share cells
			keys[i] = keys[i-1]
		default:
			keys[i] = sc.keyOf(text, span)
		}
	}
}

func (sc *stringCache) warm(keys []uint64) {
	slots := sc.slots
	shift := sc.shift & 63
	var sum uint64
	if len(slots) < coldSlots {
		return
	}
	for _, key := range keys {
		sum += slots[key*goldenRatio>>shift].key
	}
	sc.warmed = sum
}

// lookUp returns the value of a string that is long, or not in the cache.
func (c *Converter) lookUp(col *column, s *sheet.Sheet, row int, key uint64, out []tuple.Value) tuple.Value {
	cache := &col.strings
	span := s.Cells[row*c.width+col.first]
	if row > 0 && span == s.Cells[(row-1)*c.width+col.first] && out[row-1] != tuple.Null {
		return out[row-1]
	}
	raw := s.Bytes(span)
	found := cache.find(key)
	if found.key != 0 && cache.dict.Text(found.value) == string(raw) {
		return found.value
	}
	if len(raw) == 0 || col.isStatedNull(raw) {
		return tuple.Null
	}
	if !col.base64 && isPlain(raw) {
		v := cache.dict.InternBytes(raw)
		cache.store(key, v)
		return v
	}
	text, doubtful, err := col.text(raw)
	if err != nil {
		c.refuse(col, s, row, err)
		return tuple.Null
	}
	v := cache.dict.Intern(text)
	// A doubt must arise in every chunk, or the warning would depend on timing.
	// A hash is of use only if the dictionary's text can confirm it.
	if !doubtful && (key&longKey == 0 || text == string(raw) && !col.base64) {
		cache.store(key, v)
	}
	return v
}

// isPlain reports whether a cell is its own text, beyond doubt.
func isPlain(raw []byte) bool {
	return string(raw) != "NA" && !slices.ContainsFunc(raw, func(b byte) bool { return b >= utf8.RuneSelf })
}

func (c *column) text(raw []byte) (text string, doubtful bool, err error) {
	switch {
	case c.base64:
		text, err = hexOfBase64(raw)
		return text, false, err
	case !utf8.Valid(raw):
		c.doubt(notUTF8)
		doubtful = true
	case string(raw) == "NA" && !c.nullStated:
		c.doubt(keptNA)
		doubtful = true
	}
	return sheet.Unicode(raw), doubtful, nil
}

// hexOfBase64 spells a tag's bytes as readers print them. It takes either
// alphabet, with or without padding.
func hexOfBase64(text []byte) (string, error) {
	encoding := base64.RawStdEncoding
	if bytes.ContainsAny(text, "-_") {
		encoding = base64.RawURLEncoding
	}
	decoded, err := encoding.AppendDecode(nil, bytes.TrimRight(text, "="))
	if err != nil || len(decoded) == 0 {
		return "", flaw("is not base64")
	}
	return strings.ToUpper(hex.EncodeToString(decoded)), nil
}
