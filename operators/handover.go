package operators

import (
	"math"

	"github.com/surmise-spe/surmise/internal/core/snapshot"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// A handover is a window whose state has changed its form since the first arithmetic.
// Given state of the old form, it lets the old operator finish the windows that were
// open, while the new one fills up.
type handover struct {
	old, present worker
	longest      int64
	// until is the last period that the old operator answers for.
	until int64
}

// These are the values of until when there is no old state, and before it has been stepped.
const (
	handedOver = math.MinInt64
	notBegun   = math.MaxInt64
)

func newHandover(old, present worker, w Window) *handover {
	return &handover{old: old, present: present, longest: w.periods(), until: handedOver}
}

func (h *handover) work(f *firing) (*tuple.Batch, error) {
	if h.until == notBegun {
		h.until = f.Period + h.longest - 2
	}
	out, err := h.present.work(f)
	if err != nil || f.Period > h.until {
		h.until = handedOver
		h.old = nil
		return out, err
	}
	if f.Trace != nil {
		f.Trace.Links = f.Trace.Links[:f.firstLink]
	}
	return h.old.work(f)
}

func (h *handover) Due(from int64, phase runtime.Phase) int64 {
	due := h.present.Due(from, phase)
	switch {
	case h.until == notBegun && phase == runtime.Running:
		return from
	case from <= h.until:
		return min(due, h.old.Due(from, phase))
	}
	return due
}

func (h *handover) Snapshot(e *snapshot.Encoder) {
	h.present.Snapshot(e)
	e.Int(h.until)
	if h.until != handedOver {
		h.old.Snapshot(e)
	}
}

func (h *handover) Restore(d *snapshot.Decoder) {
	if d.Version == 1 {
		h.until = notBegun
	} else {
		h.present.Restore(d)
		h.until = d.Int()
	}
	if h.until != handedOver {
		h.old.Restore(d)
	}
}
