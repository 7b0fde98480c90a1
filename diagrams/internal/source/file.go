// Package source holds the text of a diagram and the faults found in it.
package source

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

// MaxSize is the most bytes that a diagram may have.
const MaxSize = 256 << 10

// maxFaults is the most errors, and the most warnings, that are listed.
const maxFaults = 50

// A Span is a range of bytes in a [File].
type Span struct{ Start, End int }

// To returns the span from the start of s to the end of last.
func (s Span) To(last Span) Span { return Span{s.Start, last.End} }

// A File is a diagram's text, and what has been found wrong with it so far.
type File struct {
	Name string
	// Text is UTF-8, and its lines end in line feeds.
	Text string
	// Secrets are the places of passwords, in order. No message shows them.
	Secrets []Secret

	errors, warnings []finding
}

// A Secret is a piece of the text and what to show in its place.
type Secret struct {
	Span
	Shown string
}

type finding struct {
	Span
	message string
}

// NewFile decodes a diagram as editors save it: UTF-8 or UTF-16, with or without
// a byte order mark, or else Windows-1252; and with any line ending.
func NewFile(name string, data []byte) *File {
	f := &File{Name: name}
	if len(data) > MaxSize {
		f.Errorf(Span{}, "a diagram may have at most %d KiB; data belongs in a stream or a table", MaxSize>>10)
		return f
	}
	text, err := encodingOf(data).NewDecoder().Bytes(data)
	if err != nil {
		f.Errorf(Span{}, "this is not text: %v", err)
	}
	f.Text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimLeft(string(text), "\ufeff"))
	// Even in a comment a NUL is refused, since it is what tells UTF-16 from UTF-8.
	at := strings.IndexByte(f.Text, 0)
	if at >= 0 {
		f.Errorf(Span{Start: at, End: at + 1}, "this is not text: it holds a NUL character")
	}
	return f
}

func encodingOf(data []byte) encoding.Encoding {
	switch {
	case bytes.HasPrefix(data, []byte{0xfe, 0xff}), len(data) > 1 && data[0] == 0 && data[1] != 0:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	case bytes.HasPrefix(data, []byte{0xff, 0xfe}), len(data) > 1 && data[0] != 0 && data[1] == 0:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case utf8.Valid(data), bytes.HasPrefix(data, []byte("\ufeff")):
		return unicode.UTF8
	}
	return charmap.Windows1252
}

// Shown returns a piece of the text with its secrets hidden.
func (f *File) Shown(span Span) string {
	var out strings.Builder
	at := span.Start
	for _, secret := range f.Secrets {
		if secret.End > at && secret.Start < span.End {
			out.WriteString(f.Text[at:max(at, secret.Start)])
			out.WriteString(secret.Shown)
			at = min(secret.End, span.End)
		}
	}
	return out.String() + f.Text[at:span.End]
}

// Line returns the number, from 1, of the line on which a span starts.
func (f *File) Line(span Span) int { return 1 + strings.Count(f.Text[:span.Start], "\n") }

// Errorf records an error.
func (f *File) Errorf(span Span, format string, args ...any) {
	f.errors = record(f.errors, finding{span, fmt.Sprintf(format, args...)})
}

// Warnf records a warning.
func (f *File) Warnf(span Span, format string, args ...any) {
	f.warnings = record(f.warnings, finding{span, fmt.Sprintf(format, args...)})
}

// record keeps one finding past the limit, to mark where the list was cut.
func record(findings []finding, found finding) []finding {
	if len(findings) > maxFaults || slices.Contains(findings, found) {
		return findings
	}
	return append(findings, found)
}

// Failed reports whether there is an error.
func (f *File) Failed() bool { return len(f.errors) > 0 }

// Full reports whether further errors would go unlisted.
func (f *File) Full() bool { return len(f.errors) > maxFaults }

// Err returns the errors as [Faults], or nil if there are none.
func (f *File) Err() error {
	if !f.Failed() {
		return nil
	}
	return f.faults(f.errors, false)
}

// Warnings returns the warnings.
func (f *File) Warnings() Faults { return f.faults(f.warnings, true) }

func (f *File) faults(findings []finding, warning bool) Faults {
	slices.SortStableFunc(findings, func(a, b finding) int { return cmp.Compare(a.Start, b.Start) })
	var faults Faults
	for i, found := range findings {
		fault := f.place(found.Span)
		fault.Message = Printable(found.message)
		fault.Warning = warning
		if i == maxFaults {
			fault.Message = fmt.Sprintf("only %d faults are listed; there are more", maxFaults)
			fault.Excerpt = ""
		}
		faults = append(faults, fault)
	}
	return faults
}

// place returns a fault with no message yet.
func (f *File) place(span Span) Fault {
	lineStart := strings.LastIndexByte(f.Text[:span.Start], '\n') + 1
	rest, _, _ := strings.Cut(f.Text[span.Start:], "\n")
	line := Span{lineStart, span.Start + len(rest)}
	end := min(span.End, line.End)
	fault := Fault{
		Filename: f.Name,
		Line:     f.Line(span),
		Column:   1 + utf8.RuneCountInString(f.Text[lineStart:span.Start]),
		Length:   utf8.RuneCountInString(f.Text[span.Start:end]),
	}
	if line.End > line.Start {
		shownUpTo := func(offset int) int { return utf8.RuneCountInString(f.Shown(Span{lineStart, offset})) }
		fault.Excerpt = excerpt([]rune(f.Shown(line)), shownUpTo(span.Start), shownUpTo(end))
	}
	return fault
}
