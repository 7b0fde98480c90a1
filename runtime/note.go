package runtime

// A Note is a count or a warning that travels beside a period's results.
type Note struct {
	Kind NoteKind `json:"kind"`
	// Subject names the constraint, node or stream that the note is about.
	Subject string `json:"subject"`
	Count   int    `json:"count"`
	// Detail describes the case, or the first of them, for a person.
	Detail string `json:"detail,omitempty"`
}

// A NoteKind says what a [Note] counts.
type NoteKind string

// The kinds of note.
const (
	Violations NoteKind = "violations" // bindings of a constraint that the readings broke
	FixUps     NoteKind = "fix-ups"    // tuples that a constraint added
	Conflicts  NoteKind = "conflicts"  // bindings of an inclusion that could not be met
	Unmatched  NoteKind = "unmatched"  // tuples for which Read found no row
	Estimates  NoteKind = "estimates"  // tuples whose figures were sampled
	Late       NoteKind = "late"       // readings that came after their period had closed
	Rejected   NoteKind = "rejected"   // rows that could not be read
	Warning    NoteKind = "warning"    // anything else that the user should hear of
)
