package operators

import (
	"iter"
	"slices"

	"github.com/surmise-spe/surmise/internal/core/snapshot"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/probops"
	"github.com/surmise-spe/surmise/runtime"
)

// An arrival is a tuple of one group.
type arrival struct {
	input, row int32
	// hypothesis is the one under which it exists, or 0 if it is not the tracked thing's.
	hypothesis int32
	position   int64
	event      probops.Event
}

// arrivals are in order of time.
type arrivals []arrival

// eachMoment yields the arrivals that have the same time, time by time.
func (as arrivals) eachMoment() iter.Seq2[int64, arrivals] {
	return func(yield func(int64, arrivals) bool) {
		for len(as) > 0 {
			n := 1
			for n < len(as) && as[n].position == as[0].position {
				n++
			}
			if !yield(as[0].position, as[:n]) {
				return
			}
			as = as[n:]
		}
	}
}

// of returns the arrivals of one input.
func (as arrivals) of(input int) arrivals {
	isOther := func(a arrival) bool { return int(a.input) != input }
	if !slices.ContainsFunc(as, isOther) {
		return as
	}
	var found arrivals
	for _, a := range as {
		if !isOther(a) {
			found = append(found, a)
		}
	}
	return found
}

// some returns, under each of so many hypotheses, the weight of there being any of the tuples.
func (as arrivals) some(s *probops.Solver, hypotheses int) []weight {
	weights := slices.Repeat([]weight{weightOf(as.someUntracked(s))}, hypotheses)
	for _, a := range as {
		if a.hypothesis > 0 {
			weights[a.hypothesis] = sure()
		}
	}
	return weights
}

// none is the complement of some.
func (as arrivals) none(s *probops.Solver, hypotheses int) []weight {
	return negate(as.some(s, hypotheses))
}

func (as arrivals) someUntracked(s *probops.Solver) probops.Event {
	if len(as) == 1 && as[0].hypothesis == 0 {
		return as[0].event
	}
	var events probops.Builder
	var rows []int32
	for _, a := range as {
		if a.hypothesis == 0 {
			events.Append(a.event)
			rows = append(rows, int32(len(rows)))
		}
	}
	return s.Or(events.Events(), rows)
}

// cluster returns the cluster of the moments of a group's period.
func (as arrivals) cluster(f *firing, inputs Dependence) int64 {
	if inputs.periodsShare {
		return oneCluster
	}
	if len(as) < 2 {
		return noCluster
	}
	var doubtful probops.Builder
	for _, a := range as {
		if a.hypothesis == 0 && a.event.P() < 1 {
			doubtful.Append(a.event)
		}
	}
	events := doubtful.Events()
	if len(events.Probabilities()) < 2 || !inputs.formulas && events.Alternatives() == nil {
		return noCluster
	}
	return f.Period
}

// margin returns the widest among tuples of the period in hand.
func (as arrivals) margin(f *firing) (widest float64) {
	for _, a := range as {
		widest = max(widest, widestMargin(f.inputs[a.input].Batch, a.row))
	}
	return widest
}

func (a arrival) ref(f *firing) runtime.Ref { return f.inputs[a.input].ref(a.row) }

// values returns a copy of the tuple's values.
func (a arrival) values(f *firing) []tuple.Value {
	cols := f.inputs[a.input].Cols
	return appendKey(make([]tuple.Value, 0, len(cols)+1), cols, int(a.row))
}

// evidence names the tuples of one input in a span, for lineage. A span may have any
// number, so it takes them only while it is traced. A replay must begin no later
// than the span does.
type evidence struct {
	refs      []runtime.Ref
	positions []int64
}

func (ev *evidence) add(f *firing, position int64, as arrivals) {
	if f.Trace == nil {
		return
	}
	for _, a := range as {
		ev.refs = append(ev.refs, a.ref(f))
		ev.positions = append(ev.positions, position)
	}
}

// since returns the tuples from a position on.
func (ev *evidence) since(position int64) []runtime.Ref {
	n, _ := slices.BinarySearch(ev.positions, position)
	return slices.Clip(ev.refs[n:])
}

func (ev *evidence) forget(before int64) {
	n, _ := slices.BinarySearch(ev.positions, before)
	ev.refs = ev.refs[n:]
	ev.positions = ev.positions[n:]
}

func (ev *evidence) encode(e *snapshot.Encoder) {
	e.Len(len(ev.refs))
	for i, ref := range ev.refs {
		encodeRef(e, ref)
		e.Int(ev.positions[i])
	}
}

func (ev *evidence) decode(d *snapshot.Decoder, relation runtime.ID) {
	for range d.Len() {
		ev.refs = append(ev.refs, decodeRef(d, relation))
		ev.positions = append(ev.positions, d.Int())
	}
}
