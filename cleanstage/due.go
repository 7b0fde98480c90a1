package cleanstage

import (
	"slices"

	"github.com/surmise-spe/surmise/runtime"
)

// Due implements [runtime.Operator]. An exclusion only lowers tuples, so with no
// readings it has nothing to do, and history expires by its age whenever it is
// next looked at. That leaves the models, and inclusions that may fall short.
func (st *stage) Due(from int64, phase runtime.Phase) int64 {
	due := runtime.Never
	if phase == runtime.Draining {
		return due
	}
	for _, s := range st.streams {
		if s.model != nil {
			due = min(due, s.model.Due(from))
		}
	}
	if phase == runtime.History {
		return due
	}
	for _, r := range st.inclusions {
		switch {
		case !r.timer.CanBind():
		case st.isQuiet:
			due = min(due, max(from, r.timer.NextChange(st.lastPeriod)))
		default:
			return from
		}
	}
	return due
}

// foundNothing reports whether the period in hand had no tuple and broke no
// constraint. Later ones without readings are then the same, until time tells.
func (st *stage) foundNothing() bool {
	hasTuples := func(s *stream) bool { return s.Len > 0 || s.raw.Len > 0 }
	wasBroken := func(r *rule) bool { return r.violations > 0 }
	return !slices.ContainsFunc(st.streams, hasTuples) && !slices.ContainsFunc(st.inclusions, wasBroken)
}
