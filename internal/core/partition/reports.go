package partition

// This file turns what the members say about their shares into what the
// operator says about the whole.

import (
	"slices"

	"github.com/surmise-spe/surmise/runtime"
)

// passOnNotes adds up the notes on each subject. The detail is the first partition's.
func (s *sideBySide) passOnNotes(step *runtime.Step) {
	var notes []runtime.Note
	for _, m := range s.members {
		for _, note := range m.notes {
			if i := slices.IndexFunc(notes, func(n runtime.Note) bool { return n.Kind == note.Kind && n.Subject == note.Subject }); i >= 0 {
				notes[i].Count += note.Count
				continue
			}
			if note.Detail != "" {
				note.Detail = s.label(m) + ": " + note.Detail
			}
			notes = append(notes, note)
		}
	}
	for _, note := range notes {
		step.Note(note)
	}
}

func (s *sideBySide) passOnLinks(step *runtime.Step) {
	if step.Trace == nil {
		return
	}
	for _, m := range s.members {
		rename := s.renamer(m)
		renameAll := func(refs []runtime.Ref) []runtime.Ref {
			refs = slices.Clone(refs) // links share their lists
			for i, ref := range refs {
				refs[i] = rename(ref)
			}
			return refs
		}
		for _, link := range m.step.Trace.Links {
			link.Outputs = renameAll(link.Outputs)
			link.Inputs = renameAll(link.Inputs)
			step.Trace.Add(link)
		}
	}
}

// renamer returns the function from a tuple's row in a member's batch to its row
// in the whole. Tuples of earlier periods were renamed as they were remembered.
func (s *sideBySide) renamer(m *member) func(runtime.Ref) runtime.Ref {
	return func(ref runtime.Ref) runtime.Ref {
		if ref.Period < m.step.Period || ref.Row < 0 {
			return ref
		}
		if ref.Period > m.step.Period {
			ref.Row = s.ahead.shares[m.value].wholeRow(position(s.env.Inputs, ref.Relation), ref)
			return ref
		}
		if output := position(s.env.Outputs, ref.Relation); output >= 0 {
			at := m.places[output]
			ref.Row += at.first
			if at.moved != nil {
				ref.Row = at.moved[ref.Row]
			}
		} else if input := position(s.env.Inputs, ref.Relation); s.cols[input] >= 0 {
			ref.Row = m.rows[input][ref.Row]
		}
		return ref
	}
}

func position(relations []runtime.Relation, id runtime.ID) int {
	for i := range relations {
		if relations[i].ID == id {
			return i
		}
	}
	return -1
}
