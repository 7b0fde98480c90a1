package cleanstage

import (
	"slices"

	"github.com/surmise-spe/surmise/runtime"
)

// Due implements [runtime.Operator]. An exclusion only lowers tuples, so with no
// readings it has nothing to do, and history expires by its age whenever it is
// next looked at. That leaves the models, and inclusions that may add fix-ups.
func (st *stage) Due(from int64, phase runtime.Phase) int64 {
	if phase == runtime.Draining {
		return runtime.Never
	}
	if slices.ContainsFunc(st.inclusions, (*rule).bindsWithoutReadings) {
		return from
	}
	due := runtime.Never
	for _, s := range st.streams {
		if s.model != nil {
			due = min(due, s.model.Due(from))
		}
	}
	return due
}

// bindsWithoutReadings reports whether tables and history alone may bind the FORALL.
func (r *rule) bindsWithoutReadings() bool {
	for _, alias := range r.ForAll.From {
		v := r.views[alias]
		if v.stream != nil && v.past == v.expired+v.retirements {
			return false
		}
	}
	return slices.ContainsFunc(r.binders, func(b binder) bool { return b.from == nil })
}
