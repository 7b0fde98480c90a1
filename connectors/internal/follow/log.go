package follow

import (
	"bytes"
	"cmp"
	"errors"
	"os"
	"time"

	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// A log is a run of bytes that only grows, whichever file holds it.
type log struct {
	excerpt
	// name is the path at which it was first found, and path where it was last seen.
	name, path string
	// info is that of the file that holds it, or is nil if none is known to.
	info     os.FileInfo
	size     int64
	modified time.Time
	// matched means that the source's pattern matches that file.
	matched bool
	// deleted means that the file is open, but no longer in its folder.
	deleted bool
	// fromStore means that an earlier run read it, and this one has not found it yet.
	fromStore bool
	// file and parser are nil while it rests.
	file   *content
	parser *parser

	hasRows bool
	// first and last are the times of its first reading and of the last one read, or null.
	first, last tuple.Value
	peeked      bool
	// primer is its parser's. If it borrows that, it cannot be read again without.
	primer        []byte
	borrowsPrimer bool

	// found is when we first saw it, grew when it last did, and left when it left its place.
	found, grew, left time.Time
	// troubled is when it last could not be read, and failures how many times running.
	troubled time.Time
	failures int
	// exhausted means that every whole record has been read, and remainder is what follows.
	exhausted bool
	remainder []byte
	// searched is how far a line that is too long has been searched for its end.
	searched int64
	// ending means that it has a successor, so that its last line needs no line break.
	ending bool
	// copied means that it was copied and truncated, perhaps in the middle of a line.
	copied bool
}

func newLog(path string) *log {
	return &log{name: path, path: path, first: tuple.Null, last: tuple.Null, found: time.Now()}
}

func (l *log) isLost() bool { return l.info == nil }

// isUnfinished reports whether the log has been read up to a line that has not ended.
func (l *log) isUnfinished() bool { return !l.isLost() && l.exhausted && l.size > l.Offset }

// hasEnded reports whether the log's last line is as long as it will get.
func (l *log) hasEnded() bool { return l.ending && time.Since(l.grew) > lastWords }

// isDue reports whether reading the log may yield something.
func (l *log) isDue() bool {
	if l.isLost() || l.size <= l.Offset || time.Since(l.troubled) < time.Second {
		return false
	}
	return !l.exhausted || !l.troubled.IsZero() || l.hasEnded() || l.parser != nil && l.parser.isOutOfPatience()
}

// isAwaited reports whether the log has more that could not be read, but soon may be.
// Most likely it was renamed after the scan.
func (l *log) isAwaited() bool {
	const mostFailures = 5
	return !l.isLost() && l.size > l.Offset && l.failures > 0 && l.failures <= mostFailures
}

// settle notes that a file holds the log.
func (l *log) settle(path string, c *content) {
	if l.isLost() || c.size != l.size || !c.info.ModTime().Equal(l.modified) {
		l.exhausted = false
		l.grew = time.Now()
	}
	if l.isLost() && c.info.ModTime().Before(l.grew) {
		l.grew = c.info.ModTime()
	}
	l.path = path
	l.info = c.info
	l.size = c.size
	l.modified = c.info.ModTime()
}

// lose notes that the file no longer holds the log. The parser stays, in case another does.
func (l *log) lose() {
	if l.file != nil {
		l.file.close()
	}
	l.file = nil
	l.info = nil
	l.matched = false
	l.searched = 0
	l.left = time.Now()
}

// rest frees all that can be had again from the file.
func (l *log) rest() {
	if l.file != nil {
		l.file.close()
	}
	l.file = nil
	l.parser = nil
	l.excerpt = excerpt{fingerprint: l.fingerprint}
	l.remainder = nil
}

var errMoved = errors.New("the file has been replaced")

// visit calls work with the log's file, which it opens for the time being if the log rests.
func (l *log) visit(work func(*content) error) error {
	if l.file != nil {
		return work(l.file)
	}
	c, err := l.open()
	if err != nil {
		return err
	}
	defer c.close()
	return work(c)
}

func (l *log) open() (*content, error) {
	c, err := openContent(l.path)
	if err == nil && !os.SameFile(c.info, l.info) {
		c.close()
		return nil, errMoved
	}
	return c, err
}

// wake opens the log's file, unless it is open.
func (l *log) wake() (err error) {
	if l.file != nil {
		return nil
	}
	l.file, err = l.open()
	if err != nil {
		return err
	}
	read, err := excerptOf(l.file, l.Offset)
	if err != nil || read.fingerprint != l.fingerprint {
		return cmp.Or(err, errMoved)
	}
	l.excerpt = read
	return nil
}

// replay gives the log a parser, which goes through all that has been delivered, for
// the sake of the header, the line numbers and what the values have shown of their format.
func (l *log) replay(p *parser) error {
	again := &log{file: l.file, parser: p, ending: true}
	for again.Offset < l.Offset {
		text, err := again.nextRecords(l.Offset)
		if err != nil || text.size == 0 {
			return cmp.Or(err, errMoved)
		}
		rows, err := again.parse(text)
		if err != nil {
			return err
		}
		again.Offset += text.size
		if rows.Readings != nil && rows.Readings.Len > 0 && !p.source.ByArrival {
			l.last = rows.Readings.Cols[0][rows.Readings.Len-1]
		}
	}
	l.parser = p
	return nil
}

// next parses the next chunk of whole records.
func (l *log) next() (endpoint.Delivery, error) {
	text, err := l.nextRecords(l.size)
	if err != nil {
		return endpoint.Delivery{}, err
	}
	// The file may have been rewritten since the scan, and the text be from the middle of another log.
	if !l.file.isPacked() {
		if holds, err := l.isIn(l.file); err != nil || !holds {
			return endpoint.Delivery{}, cmp.Or(err, errMoved)
		}
	}
	rows, err := l.parse(text)
	if err != nil {
		return rows, err
	}
	if text.tooLong {
		l.excerpt, err = excerptOf(l.file, l.Offset+text.size)
	} else {
		l.advance(text.bytes)
	}
	l.exhausted = text.size == 0 || l.Offset >= l.size
	l.troubled = time.Time{}
	l.failures = 0
	return rows, err
}

// A piece is the next whole records of a log, or the start of one that is too long.
type piece struct {
	bytes   []byte
	size    int64
	tooLong bool
	// unended means that the log ends here, with no line break.
	unended bool
}

func (l *log) parse(text piece) (endpoint.Delivery, error) {
	switch {
	case text.size == 0:
		return endpoint.Delivery{}, nil
	case text.tooLong:
		return l.parser.refuseLine(text.bytes, tooLong), nil
	case text.unended && l.copied:
		return l.parser.refuseLine(text.bytes, "the file was truncated before this line had ended"), nil
	}
	return l.parser.parse(text.bytes)
}

// nextRecords returns the whole records that follow the offset, within a limit. It
// holds nothing back for the next time, since a line that has not ended may yet be rewritten.
func (l *log) nextRecords(limit int64) (piece, error) {
	l.remainder = nil
	for window := int64(chunkSize); ; window *= 2 {
		text, err := l.file.read(l.Offset, int(min(window, limit-l.Offset)))
		if err != nil {
			return piece{}, err
		}
		isAll := int64(len(text)) < window
		end := l.parser.cut(text)
		if end == 0 && !isAll && len(bytes.TrimLeft(text, "\x00")) == 0 {
			end = len(text) // the hole that a writer leaves in a file that was truncated under it
		}
		switch {
		case end > 0:
			return piece{bytes: text[:end], size: int64(end)}, nil
		case isAll && l.hasEnded():
			return piece{bytes: text, size: int64(len(text)), unended: !bytes.HasSuffix(text, []byte("\r"))}, nil
		case isAll:
			l.remainder = text
			return piece{}, nil
		case window >= longestLine:
			return l.longLine(text, limit)
		}
	}
}

func (l *log) longLine(start []byte, limit int64) (piece, error) {
	end, found, err := l.file.findBreak(max(l.searched, l.Offset+int64(len(start))))
	if !found && !l.hasEnded() {
		l.searched = end
		return piece{}, err
	}
	return piece{bytes: start, size: min(end, limit) - l.Offset, tooLong: true}, err
}
