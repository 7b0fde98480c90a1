package operators

import (
	"math"

	"github.com/surmise-spe/surmise/internal/core/snapshot"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// This file saves and restores the state of Changes and Visits.

func (w *watcher) Snapshot(e *snapshot.Encoder) {
	e.Bool(w.joining)
	w.keyed.Snapshot(e)
}

func (w *watcher) Restore(d *snapshot.Decoder) {
	w.joining = d.Bool()
	w.keyed.Restore(d)
}

func (w *watcher) Encode(e *snapshot.Encoder, t *thing) {
	w.encodeStay(e, t.current)
	e.Bool(t.absent)
	e.Int(t.due)
	e.Bool(t.doubts != nil)
	if t.doubts == nil {
		return
	}
	w.encodeStay(e, t.doubts.pending)
	for _, end := range []ending{t.doubts.beforePending, t.doubts.beforeAbsence} {
		e.Int(end.left)
		end.presence.encode(e)
	}
}

func (w *watcher) Decode(d *snapshot.Decoder, t *thing) {
	t.current = w.decodeStay(d)
	t.absent = d.Bool()
	t.due = d.Int()
	if !d.Bool() {
		return
	}
	t.doubts = &doubts{pending: w.decodeStay(d)}
	t.doubts.beforePending = ending{d.Int(), decodePresence(d)}
	t.doubts.beforeAbsence = ending{d.Int(), decodePresence(d)}
}

// valueType is that of the watched column. With none it is the time's, and values are 0.
func (w *watcher) valueType() tuple.Type { return w.source.Schema[w.plan.Of].Type }

func (w *watcher) encodeStay(e *snapshot.Encoder, s stay) {
	e.Bool(s.exists)
	if !s.exists {
		return
	}
	e.Value(w.valueType(), s.value)
	e.Value(w.valueType(), s.former)
	e.Int(s.entered)
	encodeRef(e, s.first)
	encodeRef(e, w.lastSeen(s))
	s.presence.encode(e)
}

func (w *watcher) decodeStay(d *snapshot.Decoder) (s stay) {
	s.exists = d.Bool()
	if !s.exists {
		return s
	}
	s.value = d.Value(w.valueType())
	s.former = d.Value(w.valueType())
	s.entered = d.Int()
	s.first = decodeRef(d, w.source.ID)
	s.see(decodeRef(d, w.source.ID))
	s.presence = decodePresence(d)
	return s
}

func (p presence) encode(e *snapshot.Encoder) {
	encodeWeights(e, p.never)
	weight{p: p.margin}.encode(e)
}

func decodePresence(d *snapshot.Decoder) presence {
	return presence{decodeWeights(d), decodeWeight(d).p}
}

// snapshotFirst writes the state of a Changes as the first arithmetic did.
func (w *watcher) snapshotFirst(e *snapshot.Encoder) {
	w.encodeGroups(e, func(g *group[thing]) {
		e.Value(w.valueType(), g.state.current.value)
		encodeRef(e, w.lastSeen(g.state.current))
		e.Int(g.state.due)
		e.Bool(g.state.absent)
	})
}

// restoreFirst reads that state. Each thing is taken to have been where it says.
func (w *watcher) restoreFirst(d *snapshot.Decoder) {
	w.decodeGroups(d, func(g *group[thing]) {
		t := &g.state
		t.current = stay{exists: true, value: d.Value(w.valueType()), former: tuple.Null}
		t.current.see(decodeRef(d, w.source.ID))
		t.due = d.Int()
		t.absent = d.Bool()
		g.until = runtime.Never
		if t.absent {
			w.wakeBy(g, t.due)
		} else {
			w.wakeBy(g, math.MinInt64)
		}
	})
}
