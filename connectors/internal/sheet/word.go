package sheet

// Text is searched eight bytes at a time, as a little-endian word. Subtracting n
// from every byte borrows, and so sets the high bit, in the first that is below n.
// Later bytes may be flagged falsely, so only the lowest flag counts.

const (
	lowBits  = 0x0101010101010101
	highBits = 0x8080808080808080
)

// Below flags the first byte of a word that is less than n, an ASCII value.
func Below(word uint64, n byte) uint64 { return (word - uint64(n)*lowBits) &^ word & highBits }

// Equal flags the first byte of a word that is c.
func Equal(word uint64, c byte) uint64 { return Below(word^uint64(c)*lowBits, 1) }
