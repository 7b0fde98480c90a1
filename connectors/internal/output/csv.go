package output

import (
	"bufio"
	"bytes"

	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/internal/core/wording"
)

type csvEncoder struct {
	out         *bufio.Writer
	separator   byte
	spreadsheet bool
	needsQuotes [256]bool
	line, cell  []byte
}

func newCSV(out *bufio.Writer, columns []column, header bool, options endpoint.Options) *csvEncoder {
	e := &csvEncoder{out: out, spreadsheet: options.Bool("spreadsheet", false)}
	e.separator, _ = endpoint.Separator(options.Text("separator", ","))
	special := []byte{e.separator, '"', '\n', '\r'}
	if e.spreadsheet {
		special = append(special, ",;\t"...) // it may split at any of these, whatever we meant
	}
	for _, c := range special {
		e.needsQuotes[c] = true
	}
	if header {
		for _, c := range columns {
			e.add([]byte(c.Name), tuple.String)
		}
		_ = e.endLine() // out keeps its error for the next write
	}
	return e
}

func (e *csvEncoder) encode(r *row) error {
	for c, column := range r.columns {
		e.cell = r.appendText(e.cell[:0], c)
		e.add(e.cell, column.Type)
	}
	return e.endLine()
}

func (e *csvEncoder) add(cell []byte, t tuple.Type) {
	// Readers drop the spaces around a cell that has no quotes.
	quote := len(cell) > 0 && (cell[0] <= ' ' || cell[len(cell)-1] <= ' ')
	for _, c := range cell {
		quote = quote || e.needsQuotes[c]
	}
	if quote {
		e.line = append(e.line, '"')
	}
	if e.spreadsheet && (t == tuple.String || t == tuple.Duration) && wording.IsFormula(cell) {
		e.line = append(e.line, '\'')
	}
	if quote {
		e.line = append(e.line, bytes.ReplaceAll(cell, []byte(`"`), []byte(`""`))...)
		e.line = append(e.line, '"')
	} else {
		e.line = append(e.line, cell...)
	}
	e.line = append(e.line, e.separator)
}

func (e *csvEncoder) endLine() error {
	e.line[len(e.line)-1] = '\n'
	_, err := e.out.Write(e.line)
	e.line = e.line[:0]
	return err
}

func (*csvEncoder) flush(bool) error { return nil }
