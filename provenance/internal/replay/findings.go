package replay

import "slices"

// maxDifferences is how many an answer lists. [Archive.Verify] finds them all.
const maxDifferences = 10

// Findings are what a reader must know before trusting an answer.
type Findings struct {
	// Differences is empty if the replay reproduced the store.
	Differences []Difference
	// Undigested means that [NoDigests] holds of some period that was replayed.
	Undigested bool
	// Gaps says where and why the answer may be incomplete.
	Gaps []string
}

// Report takes a difference.
func (f *Findings) Report(d Difference) {
	if len(f.Differences) < maxDifferences && !slices.Contains(f.Differences, d) {
		f.Differences = append(f.Differences, d)
	}
}

// Warn takes a gap.
func (f *Findings) Warn(gap string) {
	if !slices.Contains(f.Gaps, gap) {
		f.Gaps = append(f.Gaps, gap)
	}
}

// Warnings puts the differences and the gaps into words.
func (f *Findings) Warnings() []string {
	var warnings []string
	for _, d := range f.Differences {
		warnings = append(warnings, "the replay does not reproduce the store, so this answer may be wrong: "+d.Detail)
	}
	return append(warnings, f.Gaps...)
}
