package follow

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
)

// A content is the text of an open file, which may be compressed.
type content struct {
	file *os.File
	info os.FileInfo
	// unpacker is set if the file is compressed. It has given unpacked bytes of the size.
	unpacker       *gzip.Reader
	unpacked, size int64
	// recent holds the last bytes that it gave.
	recent []byte
}

var errUnfinished = errors.New("it is compressed, and damaged or not yet whole")

func openContent(path string) (*content, error) {
	file, err := openShared(path)
	if err != nil {
		return nil, err
	}
	c := &content{file: file}
	if err := c.measure(); err != nil {
		c.close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return c, nil
}

func (c *content) measure() error {
	const gzipMagic = "\x1f\x8b"
	if err := c.refresh(); err != nil {
		return err
	}
	start, err := c.read(0, len(gzipMagic))
	if err != nil || string(start) != gzipMagic {
		return err
	}
	c.unpacker = new(gzip.Reader)
	if c.rewind() != nil {
		return errUnfinished
	}
	c.size, err = io.Copy(io.Discard, c.unpacker)
	c.unpacked = c.size
	if err != nil {
		return errUnfinished
	}
	return nil
}

// refresh notes the file's present size.
func (c *content) refresh() error {
	info, err := c.file.Stat()
	if err != nil {
		return err
	}
	c.info = info
	if !c.isPacked() {
		c.size = info.Size()
	}
	return nil
}

func (c *content) isPacked() bool { return c.unpacker != nil }

func (c *content) rewind() error {
	c.unpacked = 0
	return c.unpacker.Reset(io.NewSectionReader(c.file, 0, math.MaxInt64))
}

// read returns n bytes from an offset, or fewer if the text ends first.
func (c *content) read(offset int64, n int) ([]byte, error) {
	text := make([]byte, max(0, min(int64(n), c.size-offset)))
	if c.isPacked() {
		return text, c.unpack(offset, text)
	}
	got, err := c.file.ReadAt(text, offset)
	if errors.Is(err, io.EOF) {
		err = nil // it has been cut short since we looked
	}
	return text[:got], err
}

// unpack is quick if the offset is within the last read, or after it.
func (c *content) unpack(offset int64, into []byte) error {
	if len(into) == 0 {
		return nil
	}
	if back := c.unpacked - offset; back > int64(len(c.recent)) {
		c.recent = nil
		if err := c.rewind(); err != nil {
			return err
		}
	}
	if ahead := offset - c.unpacked; ahead > 0 {
		c.recent = nil
		if _, err := io.CopyN(io.Discard, c.unpacker, ahead); err != nil {
			return err
		}
		c.unpacked = offset
	}
	held := bytes.NewBuffer(c.recent[int64(len(c.recent))-(c.unpacked-offset):])
	more, err := io.CopyN(held, c.unpacker, max(0, int64(len(into)-held.Len())))
	c.unpacked += more
	c.recent = held.Bytes()
	copy(into, c.recent)
	return err
}

// findBreak returns the offset after the first line break at or after an offset, if there is one.
func (c *content) findBreak(offset int64) (after int64, found bool, _ error) {
	for {
		text, err := c.read(offset, chunkSize)
		if i := bytes.IndexByte(text, '\n'); i >= 0 {
			return offset + int64(i) + 1, true, nil
		}
		if err != nil || len(text) == 0 {
			return offset, false, err
		}
		offset += int64(len(text))
	}
}

func (c *content) close() { _ = c.file.Close() } // it was only read
