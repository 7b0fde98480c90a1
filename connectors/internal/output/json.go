package output

import (
	"bufio"
	"fmt"
	"unicode/utf8"

	"github.com/surmise-spe/surmise/internal/core/tuple"
)

type jsonEncoder struct {
	out  *bufio.Writer
	keys [][]byte // each with the brace or comma before it, and its colon
	line []byte
}

func newJSON(out *bufio.Writer, columns []column) *jsonEncoder {
	e := &jsonEncoder{out: out}
	for _, c := range columns {
		key := appendJSONString([]byte{','}, []byte(c.Name))
		e.keys = append(e.keys, append(key, ':'))
	}
	e.keys[0][0] = '{'
	return e
}

func (e *jsonEncoder) encode(r *row) error {
	line := e.line[:0]
	for c, key := range e.keys {
		line = append(line, key...)
		line = appendJSONValue(line, r, c)
	}
	line = append(line, "}\n"...)
	e.line = line
	_, err := e.out.Write(line)
	return err
}

func appendJSONValue(dst []byte, r *row, c int) []byte {
	t := r.columns[c].Type
	switch {
	case r.value(c) == tuple.Null:
		return append(dst, "null"...)
	case isNumeric(t) || t == tuple.Bool:
		return r.appendText(dst, c)
	}
	r.scratch = r.appendText(r.scratch[:0], c)
	return appendJSONString(dst, r.scratch)
}

func (*jsonEncoder) flush(bool) error { return nil }

func isNumeric(t tuple.Type) bool { return t.IsNumber() || t == tuple.Tick }

// appendJSONString differs from encoding/json in that it does not allocate.
func appendJSONString(dst, text []byte) []byte {
	dst = append(dst, '"')
	for _, r := range string(text) {
		switch {
		case r == '"' || r == '\\':
			dst = append(dst, '\\', byte(r))
		case r == '\n':
			dst = append(dst, `\n`...)
		case r < ' ' || r == '\u2028' || r == '\u2029':
			dst = fmt.Appendf(dst, `\u%04x`, r)
		default:
			dst = utf8.AppendRune(dst, r)
		}
	}
	return append(dst, '"')
}
