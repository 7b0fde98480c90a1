package provenance

import "github.com/surmise-spe/surmise/provenance/internal/replay"

// A Check says whether what was recomputed for an answer is what the run had.
type Check int

// The outcomes of a check.
const (
	// Verified means that it is, or that nothing had to be recomputed.
	Verified Check = iota
	// Unverifiable means that some of the periods were stored in format 1, which has
	// no digests. Their outputs and their numbers of tuples are what they were.
	Unverifiable
	// Contradicted means that it is not. The answer's warnings say where.
	Contradicted
)

// String explains the outcome to a person.
func (c Check) String() string {
	switch c {
	case Verified:
		return "all that was recomputed is what the run had"
	case Unverifiable:
		return replay.NoDigests
	default:
		return "the replay does not reproduce the store"
	}
}

// findings are what every answer says of itself.
type findings = replay.Findings

// checked gives an answer its Check and its Warnings.
type checked struct {
	found *findings
}

func newChecked() checked { return checked{new(findings)} }

// Check says whether what was recomputed for the answer is what the run had.
func (c checked) Check() Check {
	switch {
	case len(c.found.Differences) > 0:
		return Contradicted
	case c.found.Undigested:
		return Unverifiable
	}
	return Verified
}

// Warnings says where the answer is incomplete, or the replay did not reproduce
// the store. It is empty for a whole and checked answer.
func (c checked) Warnings() []string { return c.found.Warnings() }
