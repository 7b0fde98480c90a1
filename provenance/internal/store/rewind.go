package store

import (
	"errors"
	"fmt"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// A Rewound says what [Writer.Rewind] removed.
type Rewound struct {
	// Periods counts the stored periods, and Readings the readings in them and in the inbox.
	Periods, Readings int
	Progress          runtime.Progress
}

// Rewind removes the periods from target on, with any that were committed
// together with one of them, and the open readings from there on.
func (w *Writer) Rewind(target int64) (Rewound, error) {
	var done Rewound
	cut, err := w.planRewind(target, &done)
	if err != nil {
		return done, err
	}
	pending, err := w.Pending(tuple.NewDictionary())
	if err != nil {
		return done, err
	}
	for i, a := range pending {
		pending[i].Readings = w.Latest().Graph.Clock.ReadingsIn(a.Readings, Dawn, target)
		pending[i].Last = min(a.Last, target-1)
		done.Readings += a.Readings.Len - pending[i].Readings.Len
	}
	return done, w.write(func(t *transaction) {
		t.exec(`DELETE FROM parcels WHERE first >= ?`, cut)
		t.exec(`DELETE FROM blocks WHERE parcel >= ?`, cut)
		t.exec(`DELETE FROM strings WHERE parcel >= ?`, cut)
		t.exec(`DELETE FROM versions WHERE since >= ?`, cut)
		t.exec(`DELETE FROM snapshots WHERE next > ?`, cut)
		cutMoves(t, cut)
		t.exec(`DELETE FROM inbox`)
		saveArrivals(t, pending)
		w.status.Next = cut
		w.status.Rewinds++
		w.status.Progress = done.Progress
		w.status.Checkpoint.Unwritten = min(w.status.Checkpoint.Unwritten, cut)
	})
}

// planRewind returns where the stored periods will end.
func (w *Writer) planRewind(target int64, done *Rewound) (cut int64, err error) {
	cut = w.status.Next
	cursor := w.NewCursor()
	for found := true; found; target = cursor.Bundle.Next() {
		found, err = cursor.From(target)
		if err != nil || !found {
			break
		}
		cut = min(cut, cursor.Bundle.first)
		done.count(cursor.Bundle)
	}
	latest := w.Latest()
	switch {
	case err != nil:
		return 0, err
	case cut < latest.First:
		return 0, w.Explain(
			fmt.Errorf("its last epoch began at %s, and it cannot go back past that", latest.Graph.Clock.Text(latest.First)),
		)
	case cut == w.status.First && w.status.Expired:
		return 0, w.Explain(errors.New("retention has removed all that would be left; start a new store"))
	case cut == w.status.First:
		done.Progress = runtime.NoProgress()
		return cut, nil
	}
	if err := cursor.Find(cut - 1); err != nil {
		return 0, err
	}
	closed := cursor.Summary().Horizon + 1
	if cut == latest.First {
		closed = cut // what waited under hindsight was given to the periods that are removed
	}
	done.Progress = runtime.NoProgress()
	done.Progress.Started = true
	done.Progress.Begin = w.status.Progress.Begin
	done.Progress.Next = cut
	done.Progress.Closed = closed
	done.Progress.LastTuple = closed - 1
	return cut, nil
}

func (r *Rewound) count(b *Bundle) {
	r.Periods += len(b.Periods)
	g := b.Epoch.Graph
	for _, stream := range g.OfKind(runtime.Readings) {
		for _, summary := range b.Periods {
			r.Readings += summary.Rows[g.InputOf(stream.ID)]
		}
	}
}
