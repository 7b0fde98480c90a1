package output

import (
	"bufio"
	"fmt"
	"unicode/utf8"

	"github.com/surmise-spe/surmise/internal/core/tuple"
)

type jsonEncoder struct {
	out        *bufio.Writer
	keys       [][]byte // each with the brace or comma before it, and its colon
	line, cell []byte
}

func newJSON(out *bufio.Writer, columns []column) *jsonEncoder {
	e := &jsonEncoder{out: out}
	for _, c := range columns {
		e.keys = append(e.keys, append(appendJSONString([]byte{','}, []byte(c.Name)), ':'))
	}
	e.keys[0][0] = '{'
	return e
}

func (e *jsonEncoder) encode(r *row) error {
	line := e.line[:0]
	for c, column := range r.columns {
		switch line = append(line, e.keys[c]...); {
		case r.value(c) == tuple.Null:
			line = append(line, "null"...)
		case isNumeric(column.Type) || column.Type == tuple.Bool:
			line = r.appendText(line, c)
		default:
			e.cell = r.appendText(e.cell[:0], c)
			line = appendJSONString(line, e.cell)
		}
	}
	line = append(line, "}\n"...)
	e.line = line
	_, err := e.out.Write(line)
	return err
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
