package input

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"strings"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"

	"github.com/surmise-spe/surmise/connectors/internal/sheet"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
)

const (
	gzipMagic    = "\x1f\x8b"
	parquetMagic = "PAR1"
	zipMagic     = "PK\x03\x04"
	longestMagic = 16
)

// plainText returns a file's text, decompressed and in UTF-8. Text in a code
// page that was not stated passes through, for its cells to be converted later.
func plainText(raw io.Reader, options endpoint.Options) (io.Reader, error) {
	buffered := bufio.NewReader(raw)
	start, _ := buffered.Peek(longestMagic) // an error comes again on reading
	if bytes.HasPrefix(start, []byte(gzipMagic)) {
		inflated, err := gzip.NewReader(buffered)
		if err != nil {
			return nil, err
		}
		buffered = bufio.NewReader(inflated)
		start, err = buffered.Peek(longestMagic)
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
	}
	if err := refuseBinary(start); err != nil {
		return nil, err
	}
	code, err := encodingOf(start, options)
	if code == nil {
		return buffered, err
	}
	return code.NewDecoder().Reader(buffered), nil
}

// encodingOf returns the encoding of text that begins with start, or nil for UTF-8.
func encodingOf(start []byte, options endpoint.Options) (encoding.Encoding, error) {
	has := func(prefix string) bool { return bytes.HasPrefix(start, []byte(prefix)) }
	// UTF-16 shows itself by its mark, or by the zero beside each ASCII letter.
	zeroes := func(at int) bool {
		return len(start) >= 4 && start[at] == 0 && start[at+2] == 0 && start[1-at] != 0
	}
	stated := strings.ToLower(options.Text("encoding", "utf-8"))
	switch {
	case has("\xff\xfe") || zeroes(1):
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), nil
	case has("\xfe\xff") || zeroes(0):
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), nil
	case has(sheet.ByteOrderMark) || stated == "utf-8":
		return nil, nil
	default:
		return htmlindex.Get(strings.Replace(stated, "latin-", "latin", 1))
	}
}

func refuseBinary(start []byte) error {
	for _, kind := range []struct{ magic, advice string }{
		{zipMagic, "it is a ZIP archive or an Excel workbook, which is read only from a file that is not compressed again"},
		{"\xd0\xcf\x11\xe0", "it is an Excel workbook of the old kind, or has a password; " +
			"save it as .xlsx with none, or as CSV"},
		{"SQLite format 3\x00", `it is an SQLite database; read a table from it with "sqlite://PATH"`},
		{"\x28\xb5\x2f\xfd", "it is compressed with zstd; unpack it, or use gzip"},
		{"\xfd7zXZ", "it is compressed with xz; unpack it, or use gzip"},
		{"BZh91AY", "it is compressed with bzip2; unpack it, or use gzip"},
		{gzipMagic, "it has been compressed twice; unpack it"},
		{parquetMagic + "\x15", "it is Parquet, which is read only from a file that is not compressed as a whole"},
		{"\xff\xfe\x00\x00", "it is UTF-32; save it as UTF-8"},
		{"\x00\x00\xfe\xff", "it is UTF-32; save it as UTF-8"},
	} {
		if bytes.HasPrefix(start, []byte(kind.magic)) {
			return errors.New(kind.advice)
		}
	}
	return nil
}

// statedFormat returns the format that the options ask for, or "".
func statedFormat(options endpoint.Options) endpoint.Format {
	format := strings.ToLower(options.Text("format", ""))
	if format == "json" || format == "" && options.Has("records") {
		return endpoint.JSON
	}
	return endpoint.Format(format)
}

// textFormat tells JSON from CSV: by the option, or else by a start that only
// JSON has, or else by the file's name.
func textFormat(name string, sample []byte, options endpoint.Options) endpoint.Format {
	stated := statedFormat(options)
	if stated != "" {
		return stated
	}
	for line := range bytes.Lines(sample) {
		trimmed := bytes.TrimSpace(line)
		if len(trimmed) > 0 && !sheet.IsRemark(trimmed) {
			break
		}
		sample = sample[len(line):]
	}
	if beginsAsJSON(sample) {
		return endpoint.JSON
	}
	return cmp.Or(endpoint.FormatOf(name), endpoint.CSV)
}

func beginsAsJSON(text []byte) bool {
	const space = " \t\r\n\x1e"
	text = bytes.TrimLeft(text, space)
	if len(text) == 0 {
		return false
	}
	next := bytes.TrimLeft(text[1:], space)
	isFollowedBy := func(marks string) bool { return len(next) == 0 || strings.IndexByte(marks, next[0]) >= 0 }
	return text[0] == '{' && isFollowedBy(`"}`) || text[0] == '[' && isFollowedBy(`{[]"`)
}
