package web

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"mime"
	"net/http"
	"strconv"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/internal/core/wording"
)

func (s *scene) download(ctx context.Context, q *query) (listing, error) {
	o, err := s.timeline.now(ctx)
	if err != nil {
		return listing{}, err
	}
	return s.listing(ctx, q, o)
}

// sendCSV writes a listing for a spreadsheet. Package provenance links no connector, and so not their writer.
func (s *scene) sendCSV(w http.ResponseWriter, l listing) {
	w.Header().Set("Content-Type", "text/csv; charset=utf-8")
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": l.relation.Name + ".csv"}))
	_ = s.writeCSV(w, l) // the browser has gone
}

func (s *scene) writeCSV(w io.Writer, l listing) error {
	out := bufio.NewWriter(w)
	line := []byte("\uFEFF") // or Excel would not take it for UTF-8
	for _, column := range l.relation.Schema {
		line = append(appendInert(line, []byte(column.Name)), ',')
	}
	_, _ = out.Write(append(line, "p,_id\n"...)) // out keeps its error
	var cell []byte
	for _, e := range l.entries {
		line = line[:0]
		for c, column := range e.Schema {
			cell = tuple.AppendText(cell[:0], column.Type, e.Cols[c][e.row], e.Dict, s.graph.Clock.Zone)
			if len(cell) > 0 && (column.Type == tuple.String || column.Type == tuple.Duration) {
				line = appendInert(line, cell)
			} else {
				line = append(line, cell...)
			}
			line = append(line, ',')
		}
		line = append(strconv.AppendFloat(line, e.p, 'g', 9, 64), ',')
		line = appendInert(line, []byte(s.graph.TupleID(e.ref(e.row))))
		if _, err := out.Write(append(line, '\n')); err != nil {
			return err
		}
	}
	return out.Flush()
}

// appendInert adds text in quotes, so that no separator splits it, and so that it cannot run as a formula.
func appendInert(line, text []byte) []byte {
	line = append(line, '"')
	if wording.IsFormula(text) {
		line = append(line, '\'')
	}
	line = append(line, bytes.ReplaceAll(text, []byte(`"`), []byte(`""`))...)
	return append(line, '"')
}
