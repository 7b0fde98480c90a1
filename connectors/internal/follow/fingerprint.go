package follow

import (
	"bytes"
	"hash/crc32"
)

const (
	// headSize should reach past any title lines, which all of a logger's files share.
	headSize    = 8 << 10
	longestTail = 1 << 10
)

// A fingerprint knows the bytes of a log that have been read, by how they begin and
// how they end. Its JSON is part of the store's format.
type fingerprint struct {
	Offset int64 `json:"offset"`
	// Head is the checksum of the first bytes, and Tail that of the last two lines.
	Head     uint32 `json:"head"`
	Tail     uint32 `json:"tail"`
	TailSize int    `json:"tail_size"`
}

// An excerpt is a fingerprint and the bytes behind it.
type excerpt struct {
	fingerprint
	// These are nil while a log rests.
	head, tail []byte
}

// advance moves past bytes that have been read.
func (e *excerpt) advance(text []byte) {
	e.Offset += int64(len(text))
	e.head = append(e.head, text[:min(len(text), headSize-len(e.head))]...)
	e.Head = crc32.ChecksumIEEE(e.head)
	e.setTail(append(e.tail, text[max(0, len(text)-longestTail):]...))
}

func (e *excerpt) setTail(ending []byte) {
	e.tail = bytes.Clone(ending[max(0, len(ending)-longestTail):])
	lastLine := afterBreak(bytes.TrimRight(e.tail, "\r\n"))
	lineBefore := afterBreak(bytes.TrimRight(e.tail[:lastLine], "\r\n"))
	e.TailSize = len(e.tail) - lineBefore
	e.Tail = crc32.ChecksumIEEE(e.tail[lineBefore:])
}

// excerptOf returns the excerpt of a file that has been read up to an offset.
func excerptOf(c *content, offset int64) (excerpt, error) {
	head, err := c.read(0, int(min(offset, headSize)))
	if err != nil {
		return excerpt{}, err
	}
	tailStart := max(0, offset-longestTail)
	tail, err := c.read(tailStart, int(offset-tailStart))
	e := excerpt{fingerprint: fingerprint{Offset: offset, Head: crc32.ChecksumIEEE(head)}, head: head}
	e.setTail(tail)
	return e, err
}

// isIn reports whether a file begins with the bytes that have been read.
func (f fingerprint) isIn(c *content) (bool, error) {
	if c.size < f.Offset {
		return false, nil
	}
	head, err := c.read(0, int(min(f.Offset, headSize)))
	if err != nil || crc32.ChecksumIEEE(head) != f.Head {
		return false, err
	}
	tail, err := c.read(f.Offset-int64(f.TailSize), f.TailSize)
	return crc32.ChecksumIEEE(tail) == f.Tail, err
}

// beginsWith reports whether a file is, as far as can be told, a shorter version of
// the bytes that have been read.
func (e excerpt) beginsWith(c *content) (bool, error) {
	if c.size >= e.Offset {
		return false, nil
	}
	head, err := c.read(0, headSize)
	return bytes.HasPrefix(e.head, head) || len(head) == headSize && crc32.ChecksumIEEE(head) == e.Head, err
}

// findTail returns the offset after the last two lines that were read, in a file that
// has lost or changed earlier lines, or 0 if they are not there.
func (f fingerprint) findTail(c *content) (int64, error) {
	for start := int64(0); start < min(c.size, f.Offset+chunkSize); start += chunkSize {
		text, err := c.read(start, chunkSize+f.TailSize)
		if err != nil {
			return 0, err
		}
		end := 0
		for line := range bytes.Lines(text) {
			end += len(line)
			if end >= f.TailSize && crc32.ChecksumIEEE(text[end-f.TailSize:end]) == f.Tail {
				return start + int64(end), nil
			}
		}
	}
	return 0, nil
}
