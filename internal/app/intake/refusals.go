package intake

import (
	"slices"
	"sync"

	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/runtime"
)

// refusals counts the rows left out since the last period, as notes for the next,
// so that a store remembers them.
type refusals struct {
	mu    sync.Mutex
	notes []runtime.Note
}

func (in *Intake) refuse(input string, kind runtime.NoteKind, rows []endpoint.Rejection) error {
	if len(rows) == 0 {
		return nil
	}
	in.refusals.add(input, kind, rows)
	return in.Listener.Refused(input, kind, rows)
}

func (r *refusals) add(input string, kind runtime.NoteKind, rows []endpoint.Rejection) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if i := slices.IndexFunc(r.notes, func(n runtime.Note) bool { return n.Subject == input && n.Kind == kind }); i >= 0 {
		r.notes[i].Count += len(rows)
		return
	}
	r.notes = append(r.notes, runtime.Note{Kind: kind, Subject: input, Count: len(rows), Detail: rows[0].Error()})
}

func (r *refusals) take() []runtime.Note {
	r.mu.Lock()
	defer r.mu.Unlock()
	notes := r.notes
	r.notes = nil
	return notes
}
