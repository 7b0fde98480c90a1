// Package gs1 decodes the 96-bit schemes of the GS1 EPC Tag Data Standard.
//
// A tag's bits begin with a header of 8 that names its scheme. In most schemes
// there follow a filter of 3, which is no part of the identity, and a partition of
// 3, which says how the next bits are shared between the company's prefix and its
// own reference, such as a product's. A serial number may fill the rest.
package gs1

import (
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"
)

// An EPC is the identity that a tag holds.
type EPC struct {
	scheme string
	// Company and reference are as the URI spells them, and so is the last field,
	// which not every scheme has.
	company, reference, last string
}

// A scheme is one of those that have a partition.
type scheme struct {
	name string
	// The company's prefix and the reference have so many bits and digits together.
	bits, digits int
	// unpadded means that the reference has no zeros before it.
	unpadded bool
	// lastBits is the size of the last field. Any bits after it are 0.
	lastBits int
}

var schemes = map[uint64]scheme{
	0x2c: {name: "gdti", bits: 41, digits: 12, lastBits: 41},
	0x2d: {name: "gsrn", bits: 58, digits: 17},
	0x2e: {name: "gsrnp", bits: 58, digits: 17},
	0x30: {name: "sgtin", bits: 44, digits: 13, lastBits: 38},
	0x31: {name: "sscc", bits: 58, digits: 17},
	0x32: {name: "sgln", bits: 41, digits: 12, lastBits: 41},
	0x33: {name: "grai", bits: 44, digits: 12, lastBits: 38},
	0x34: {name: "giai", bits: 82, digits: 25, unpadded: true},
	0x3c: {name: "cpi", bits: 51, digits: 15, unpadded: true, lastBits: 31},
	0x3f: {name: "sgcn", bits: 41, digits: 12, lastBits: 41},
}

// The headers of the schemes with no partition.
const (
	defenseHeader = 0x2f
	generalHeader = 0x35
)

// companyBits is by partition. The prefix has 12 digits in partition 0, and one
// fewer in each after it.
var companyBits = []int{40, 37, 34, 30, 27, 24, 20}

const tagBits = 96

// Bytes returns the bytes of a tag's hexadecimal, which may be written in groups
// or after 0x, or nil.
func Bytes(text string) []byte {
	const longest = 256 // of a tag's largest memory, spaced out
	if len(text) > longest {
		return nil
	}
	groups := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return r == ' ' || r == '-' || r == ':' })
	raw, err := hex.DecodeString(strings.TrimPrefix(strings.Join(groups, ""), "0x"))
	if err != nil || len(raw) == 0 {
		return nil
	}
	return raw
}

// Decode reads a tag's hexadecimal, and reports whether it is valid in a 96-bit scheme.
func Decode(text string) (EPC, bool) {
	tag := &bitReader{bytes: Bytes(text)}
	if 8*len(tag.bytes) != tagBits {
		return EPC{}, false
	}
	header := tag.take(8)
	if s, ok := schemes[header]; ok {
		return s.decode(tag)
	}
	switch header {
	case generalHeader:
		return EPC{scheme: "gid", company: tag.decimal(28), reference: tag.decimal(24), last: tag.decimal(36)}, true
	case defenseHeader:
		return decodeDefense(tag)
	}
	return EPC{}, false
}

func (s scheme) decode(tag *bitReader) (EPC, bool) {
	tag.take(3) // the filter
	partition := int(tag.take(3))
	if partition >= len(companyBits) {
		return EPC{}, false
	}
	companyDigits := 12 - partition
	company, companyFits := padded(tag.take(companyBits[partition]), companyDigits)
	number := tag.take(s.bits - companyBits[partition])
	reference, referenceFits := padded(number, s.digits-companyDigits)
	if s.unpadded {
		reference = strconv.FormatUint(number, 10)
	}
	epc := EPC{scheme: s.name, company: company, reference: reference}
	if s.lastBits > 0 {
		epc.last = tag.decimal(s.lastBits)
	}
	valid := companyFits && referenceFits && tag.take(tagBits-tag.at) == 0
	if s.name == "sgcn" { // its serial is stored after a 1, which keeps any zeros before it
		valid = valid && len(epc.last) > 1 && epc.last[0] == '1'
		epc.last = epc.last[1:]
	}
	return epc, valid
}

// decodeDefense reads the scheme of the US Department of Defense, which names a
// supplier by six characters, or by a space and five.
func decodeDefense(tag *bitReader) (EPC, bool) {
	tag.take(4) // the filter
	var characters [6]byte
	for i := range characters {
		characters[i] = byte(tag.take(8))
	}
	supplier := strings.TrimPrefix(string(characters[:]), " ")
	valid := strings.Trim(supplier, "0123456789ABCDEFGHJKLMNPQRSTUVWXYZ") == ""
	return EPC{scheme: "usdod", company: supplier, last: tag.decimal(36)}, valid
}

// padded spells n with exactly so many digits, which may be none, if it fits.
func padded(n uint64, digits int) (text string, fits bool) {
	if n == 0 {
		return strings.Repeat("0", digits), true
	}
	text = fmt.Sprintf("%0*d", digits, n)
	return text, len(text) == digits
}

// URI returns the pure identity, as in urn:epc:id:sgtin:0614141.812345.6789.
func (e EPC) URI() string {
	uri := "urn:epc:id:" + e.scheme + ":" + e.company
	if e.scheme != "usdod" {
		uri += "." + e.reference
	}
	if e.last != "" {
		uri += "." + e.last
	}
	return uri
}

// GTIN returns the 14 digits of an SGTIN's product, or "".
func (e EPC) GTIN() string { return e.key("sgtin") }

// SSCC returns the 18 digits of a shipping container, or "".
func (e EPC) SSCC() string { return e.key("sscc") }

// key returns the number under a bar code, which begins with the reference's first digit.
func (e EPC) key(scheme string) string {
	if e.scheme != scheme {
		return ""
	}
	digits := e.reference[:1] + e.company + e.reference[1:]
	return digits + checkDigit(digits)
}

// Serial returns the serial number, or "" in a scheme that has none.
func (e EPC) Serial() string {
	if e.scheme == "sgln" { // its last field is a place within the place
		return ""
	}
	return e.last
}

// checkDigit makes a multiple of ten of the digits' sum, in which the last digit
// and every second one before it count three times.
func checkDigit(digits string) string {
	sum := 0
	for i, digit := range []byte(digits) {
		weight := 1 + 2*((len(digits)-i)%2)
		sum += weight * int(digit-'0')
	}
	return strconv.Itoa((10 - sum%10) % 10)
}

// A bitReader takes bits from the most significant on.
type bitReader struct {
	bytes []byte
	at    int
}

func (r *bitReader) take(bits int) uint64 {
	var n uint64
	for range bits {
		bit := r.bytes[r.at/8] >> (7 - r.at%8) & 1
		n = n<<1 | uint64(bit)
		r.at++
	}
	return n
}

func (r *bitReader) decimal(bits int) string { return strconv.FormatUint(r.take(bits), 10) }
