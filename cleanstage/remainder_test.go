package cleanstage_test

import (
	"math"
	"testing"
)

func TestBeingSomewhereTellsTheTrackerNothing(t *testing.T) {
	const tracked = "track seen by bid at sid"
	plain := newRig(t, libraryWith(onShelves, tracked))
	bound := newRig(t, libraryWith(onShelves, tracked, somewhere))
	remainder := 0.0
	for period, seen := range []string{"0,S1,a", "1,S1,a", "", "3,S1,a", "", "", "6,S2,a", "7,S2,a"} {
		inputs := data{"books": "a", "shelves": series("S%d", 1, 40), "seen": seen}
		p := plain.step(int64(period), inputs)
		q := bound.step(int64(period), inputs)
		if got := notes(q); got != "" {
			t.Errorf("period %d has the notes %q", period, got)
		}
		priors := plain.batch(p, "seen")
		got := bound.batch(q, "seen")
		sum := 0.0
		for row := range priors.Len {
			sum += priors.Events.P(row)
		}
		remainder = max(remainder, 1-sum)
		for row := range max(priors.Len, got.Len) {
			if got.Len != priors.Len || math.Abs(got.Events.P(row)-priors.Events.P(row)/sum) > 1e-5 {
				t.Fatalf("period %d: got %s, want %s scaled to 1", period, bound.show(q, "seen"), plain.show(p, "seen"))
			}
		}
	}
	if remainder < 1e-3 {
		t.Error("the tracker never left a remainder")
	}
}
