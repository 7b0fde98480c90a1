package lineage

// Why walks backwards in rounds. A round visits, in the order of time, the periods
// that have tuples still to explain, so one forward replay serves them all. In each
// period it follows links as far as they stay in that period, and leaves tuples of
// other periods to the next round. There are thus as many rounds as windows in a
// chain, and only a few periods' traces are in memory at once.

import (
	"cmp"
	"context"
	"slices"

	"github.com/surmise-spe/surmise/provenance/internal/specs"
	"github.com/surmise-spe/surmise/runtime"
)

// Why returns the tuples behind a tuple. Where state carries over it names the
// earlier tuples, and goes on through them follow times.
func (a *Archive) Why(ctx context.Context, ref runtime.Ref, follow int) (*Graph, error) {
	b, err := a.newBuilder(ctx, ref)
	if err != nil {
		return nil, err
	}
	w := &why{builder: b, pending: slices.Clone(b.Tuples), windows: map[epochRelation]int64{}}
	w.lookBehind(ref)
	for len(w.pending) > 0 && w.err == nil {
		w.round()
		if len(w.pending) == 0 && follow > 0 {
			follow--
			for _, t := range w.earlier {
				w.want(t, false)
			}
			w.earlier = nil
		}
	}
	w.verify()
	w.showAsStored(b.Tuples[0])
	return b.finish()
}

type why struct {
	*builder
	windows map[epochRelation]int64
	// pending tuples are still to be explained; earlier ones wait for a follow.
	pending, earlier []*Tuple
}

type epochRelation struct {
	view     *runtime.Graph
	relation runtime.ID
}

// window returns how many periods to trace for a tuple.
func (w *why) window(ref runtime.Ref) int64 {
	key := epochRelation{w.Archive.ViewAt(ref.Period), ref.Relation}
	if w.windows[key] == 0 {
		w.windows[key] = specs.LongestWindow(key.view, ref.Relation)
	}
	return w.windows[key]
}

func byPeriod(a, b *Tuple) int { return cmp.Compare(a.Period, b.Period) }

// lookBehind keeps the period before a tuple's while the replay passes it. Carried
// state mostly names tuples of that period, and going back would start the replay
// again from its snapshot.
func (w *why) lookBehind(ref runtime.Ref) {
	carries := false
	for _, reach := range specs.Compose(w.Archive.ViewAt(ref.Period), ref.Relation) {
		carries = carries || reach.Open
	}
	if carries && w.window(ref) == 1 {
		_, _ = w.Archive.replay(w.ctx, ref.Period-1) // a fault that matters will come up again
	}
}

func (w *why) round() {
	wanted := slices.DeleteFunc(w.pending, func(t *Tuple) bool { return w.Archive.Maker(t.Ref) == nil })
	w.pending = nil
	slices.SortStableFunc(wanted, byPeriod)
	for len(wanted) > 0 && w.err == nil && !w.isFull() {
		n := 0
		window := int64(1)
		for ; n < len(wanted) && wanted[n].Period == wanted[0].Period; n++ {
			window = max(window, w.window(wanted[n].Ref))
		}
		if r := w.trace(wanted[0].Period, window); r != nil {
			w.explainPeriod(r, wanted[:n:n])
		}
		wanted = wanted[n:]
	}
}

func (w *why) explainPeriod(r *replayed, queue []*Tuple) {
	elsewhere := w.pending
	for w.pending = queue; len(w.pending) > 0; {
		t := w.pending[0]
		w.pending = w.pending[1:]
		if t.Period == r.Number {
			w.explain(r, t)
		} else {
			elsewhere = append(elsewhere, t)
		}
	}
	w.pending = elsewhere
}

func (w *why) explain(r *replayed, t *Tuple) {
	t.takeFrom(r.Batches[t.Relation])
	for _, position := range r.causes().of(t.Ref) {
		link := w.links.at(r.Number, position)
		if *link == nil {
			*link = w.follow(r.Trace.Links[position], t)
		}
		(*link).addOutput(t)
	}
	if w.kind(t.Ref) == runtime.Raw {
		inferred, err := w.Archive.bridge.back(w.ctx, t.Ref)
		w.ok(err)
		for _, link := range inferred {
			w.follow(link, t).addOutput(t)
		}
	}
	// A time window cannot name the tuples of periods that were not traced.
	if maker := w.Archive.Maker(t.Ref); w.status.Expired && maker != nil && t.Period-specs.Window(*maker)+1 < w.status.First {
		w.expired()
	}
}

// follow adds a link behind a tuple, and asks for its inputs to be explained.
func (w *why) follow(from runtime.Link, output *Tuple) *Link {
	link := w.addLink(from)
	for _, ref := range from.Inputs {
		if w.isFull() {
			break
		}
		input, isNew := w.add(ref)
		link.Inputs = append(link.Inputs, input)
		carried := from.Role == runtime.Earlier || w.kind(output.Ref) == runtime.Cleaned && ref.Period < output.Period
		switch {
		case !carried || !w.canCarry(ref):
			w.want(input, isNew)
		case isNew:
			input.Earlier = true
			w.earlier = append(w.earlier, input)
		}
	}
	return link
}

// canCarry reports whether a tuple may itself rest on state. One that was merely
// read cannot, so there is no reason to stop at it.
func (w *why) canCarry(ref runtime.Ref) bool {
	return w.kind(ref) == runtime.Cleaned || w.kind(ref) == runtime.Derived
}

// want asks for a tuple to be explained, unless that has been asked before.
func (w *why) want(t *Tuple, isNew bool) {
	if isNew || t.Earlier {
		t.Earlier = false
		w.pending = append(w.pending, t)
	}
}

// showAsStored gives a result the values that its reader saw, should the replay
// have given others.
func (w *why) showAsStored(t *Tuple) {
	if len(w.Differences) > 0 {
		t.Batch = nil
	}
}
