package input

import (
	"bytes"
	"iter"

	"github.com/surmise-spe/surmise/connectors/internal/sheet"
)

// wholeLines returns the length of text up to its last line break. A CR at the
// very end does not count, since an LF may follow.
func wholeLines(text []byte) int {
	return bytes.LastIndexAny(bytes.TrimSuffix(text, []byte("\r")), "\r\n") + 1
}

// linesOf yields the lines that are not blank, without their line breaks.
func linesOf(text []byte) iter.Seq[sheet.Span] {
	return func(yield func(sheet.Span) bool) {
		for start := 0; start < len(text); {
			end := len(text)
			length := bytes.IndexAny(text[start:], "\r\n")
			if length >= 0 {
				end = start + length
			}
			if len(bytes.TrimSpace(text[start:end])) > 0 && !yield(sheet.SpanOf(start, end)) {
				return
			}
			start = end + 1
		}
	}
}

// blankUnmatched applies the option rows to a sheet that has just been loaded. The
// lines that do not match become spaces, which every splitter passes over, so the
// others keep their numbers. A line that has not ended yet is taken out and returned.
func (c cutter) blankUnmatched(s *sheet.Sheet, final bool) (unjudged []byte) {
	if !final {
		whole := wholeLines(s.Text[:s.Size])
		unjudged = bytes.Clone(s.Text[whole:s.Size])
		s.Load(s.Text[:whole])
	}
	for line := range linesOf(s.Text[:s.Size]) {
		text := s.Bytes(line)
		if c.rows.Match(bytes.TrimPrefix(text, []byte(sheet.ByteOrderMark))) {
			continue
		}
		s.Unmatched++
		for i := range text {
			text[i] = ' '
		}
	}
	return unjudged
}

// kept returns text from the first line that the option rows keeps, if there is one.
func (c cutter) kept(text []byte) []byte {
	if c.rows == nil {
		return text
	}
	for line := range linesOf(text) {
		if c.rows.Match(text[line.Start:line.End]) {
			return text[line.Start:]
		}
	}
	return text
}
