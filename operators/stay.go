package operators

import (
	"math"
	"slices"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// Changes and Visits both cut a thing's time into stays.
//
// In each period the likeliest of the thing's values and its absence is found. If that
// differs from the thing's latest value and is likely enough, it takes over. A new
// value begins a stay that is pending until it has lasted long enough, and only then
// ends the stay before it. Absence likewise ends a stay only once it has lasted.
//
// These choices go by each period's probabilities. What is then said of a stay can
// use the links between periods: for each hypothesis of where the thing is now, a stay
// keeps the chance that the thing was never there at all.

// A Watch says how stays are found.
type Watch struct {
	// By identifies a thing, and Of is the column to watch. Neither is the time. If Of
	// is 0, only the thing's presence is watched.
	By []int
	Of int
	// Threshold is the probability, over 0 and at most 1, that a change needs.
	// If it is 0, it is defaultThreshold.
	Threshold float64
	// Absence is how many periods in a row a thing must be absent to depart, and
	// Shortest how many a stay must last. If either is 0, it is 1.
	Absence, Shortest int64

	keying
}

// defaultThreshold is far enough over a half that a thing which wavers between
// two values stays with one.
const defaultThreshold = 0.6

// thresholdSlack lets a probability meet a threshold that it misses only by rounding.
const thresholdSlack = 1e-12

// watched returns Of, if there is one.
func (w Watch) watched() []int {
	if w.Of == 0 {
		return nil
	}
	return []int{w.Of}
}

func (w Watch) spec(name string, arguments []runtime.Parameter) runtime.Spec {
	spec := eachPeriod(name, runtime.ManyToOne, arguments, runtime.Extent{Unit: runtime.Carried})
	spec.Timeout = w.Absence
	return w.linkage.extend(spec)
}

// Partitioning implements [Plan].
func (w Watch) Partitioning() Partitioning {
	p := byColumns(w.By)
	p.Ordered = true
	return p
}

// ReadsP implements [Plan].
func (Watch) ReadsP() bool { return true }

// Worlds implements [Plan].
func (w Watch) Worlds() Worlds { return Worlds{Linkage: w.linkage} }

// A stay is a time for which a thing had one value. The zero stay is none.
type stay struct {
	value tuple.Value
	// The last tuple that had the value as the likeliest is kept in less room than the first.
	seenPeriod int64
	seenRow    int32
	exists     bool
	first      runtime.Ref
	// former is the value of the stay before it, or null if there was none.
	former   tuple.Value
	entered  int64
	presence presence
}

func (s *stay) see(ref runtime.Ref) {
	s.seenPeriod = ref.Period
	s.seenRow = ref.Row
}

// lastSeen returns the last tuple that had a stay's value as the likeliest.
func (w *watcher) lastSeen(s stay) runtime.Ref {
	return runtime.Ref{Relation: w.source.ID, Period: s.seenPeriod, Row: s.seenRow}
}

// unknownEntry is when a stay began that was under way when the operator started.
const unknownEntry = math.MinInt64

// A presence is what is known of whether a thing had a value at all.
type presence struct {
	// never is the weight of its not having had it, under each hypothesis. It is nil
	// if it certainly did.
	never  []weight
	margin float64
}

// An ending is where a stay will have ended, if what has just begun turns out to last.
type ending struct {
	left     int64
	presence presence
}

// A thing is what is remembered of something that has arrived and not departed.
type thing struct {
	// doubts is nil unless it has a pending stay, or is absent from one that is weighed.
	doubts  *doubts
	absent  bool
	current stay
	// due is the period in which it will depart, while it is absent.
	due int64
}

type doubts struct {
	pending stay
	// The current stay ends at beforePending if the pending one lasts, and otherwise at
	// beforeAbsence if the absence does.
	beforePending, beforeAbsence ending
}

func (t *thing) isPending() bool { return t.doubts != nil && t.doubts.pending.exists }

// latest returns the stay with the value that the thing has.
func (t *thing) latest() *stay {
	if t.isPending() {
		return &t.doubts.pending
	}
	return &t.current
}

// endingNow returns where the current stay ends, if the latest is over.
func (t *thing) endingNow(period int64) ending {
	if t.absent && t.doubts != nil {
		return t.doubts.beforeAbsence
	}
	return ending{period, presence{slices.Clone(t.current.presence.never), t.current.presence.margin}}
}
