package store

import (
	"database/sql"
	"strings"
	"time"

	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/runtime"
)

const (
	// maxRefusals is how many of the latest a store keeps, and longestRefusal how
	// many bytes of each row. It counts them all.
	maxRefusals    = 10_000
	longestRefusal = 1000
)

// A Refusal is a row that was left out, or a warning about an input.
type Refusal struct {
	Input string
	// Kind is runtime.Late, runtime.Rejected or runtime.Warning. A warning has only a Reason.
	Kind runtime.NoteKind
	At   time.Time
	endpoint.Rejection
}

// A RefusalCount adds up the refusals of one kind from one input.
type RefusalCount struct {
	Input string           `json:"input"`
	Kind  runtime.NoteKind `json:"kind"`
	Count int64            `json:"count"`
}

// Refuse has the next write, of a commit or of arrivals, keep some rows that were left out.
func (w *Writer) Refuse(input string, kind runtime.NoteKind, rows []endpoint.Rejection) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.status.count(input, kind, len(rows))
	now := time.Now()
	for _, row := range rows {
		row.Value = shortened(row.Value)
		row.Text = shortened(row.Text)
		w.refusals = append(w.refusals, Refusal{input, kind, now, row})
	}
	w.refusals = w.refusals[max(0, len(w.refusals)-maxRefusals):]
}

func shortened(text string) string {
	return strings.Clone(strings.ToValidUTF8(text[:min(len(text), longestRefusal)], "\uFFFD"))
}

func (s *Status) count(input string, kind runtime.NoteKind, rows int) {
	for i, c := range s.Refused {
		if c.Input == input && c.Kind == kind {
			s.Refused[i].Count += int64(rows)
			return
		}
	}
	s.Refused = append(s.Refused, RefusalCount{input, kind, int64(rows)})
}

func (w *Writer) saveRefusals(t *transaction) {
	if len(w.refusals) == 0 || w.version == 1 {
		return
	}
	for _, r := range w.refusals {
		t.exec(`INSERT INTO refusals VALUES(NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
			r.Input, string(r.Kind), r.At.UnixMicro(), r.File, r.Line, r.Column, r.Value, r.Reason, r.Text)
	}
	t.exec(`DELETE FROM refusals WHERE id <= (SELECT max(id) FROM refusals) - ?`, maxRefusals)
	w.refusals = nil
}

// Refusals returns those that the store has kept, the latest first.
func (r *Reader) Refusals() (refusals []Refusal, err error) {
	if r.version == 1 {
		return nil, nil
	}
	err = r.each(func(rows *sql.Rows) error {
		var f Refusal
		var at int64
		err := rows.Scan(&f.Input, &f.Kind, &at, &f.File, &f.Line, &f.Column, &f.Value, &f.Reason, &f.Text)
		f.At = time.UnixMicro(at)
		refusals = append(refusals, f)
		return err
	}, `SELECT input, kind, at, source, line, field, value, reason, text FROM refusals ORDER BY id DESC`)
	return refusals, r.Explain(err)
}
