package cleanstage

import (
	"fmt"

	"github.com/surmise-spe/surmise/internal/core/snapshot"
)

// Snapshot implements [runtime.Operator].
func (st *stage) Snapshot(e *snapshot.Encoder) { e.Parts(st.parts()) }

// Restore implements [runtime.Operator].
func (st *stage) Restore(d *snapshot.Decoder) { d.Parts(st.parts()) }

// parts lists the stage's state, in the order that format 1 has it. Each part
// outlives an edit of the others.
func (st *stage) parts() (parts []snapshot.Part) {
	arithmetic := st.config.Arithmetic
	for _, s := range st.streams {
		if s.model != nil {
			parts = append(parts, snapshot.Part{Name: "track " + s.Name, Version: arithmetic.Tracker, State: s.model})
		}
		parts = append(parts, snapshot.Part{Name: "values of " + s.Name, Version: arithmetic.Constraints, State: domainsOf{s}})
	}
	for _, r := range st.rules {
		parts = append(parts, snapshot.Part{Name: "constraint " + r.Name, Version: arithmetic.Constraints, State: r.matcher})
	}
	for _, s := range st.streams {
		if st.watchesLosses() {
			key := fmt.Sprint(s.losses.keySchema)
			parts = append(parts, snapshot.Part{
				Name: "losses of " + s.Name, Definition: key, Version: arithmetic.Constraints, State: &s.losses,
			})
		}
	}
	return parts
}

// domainsOf is the values that a stream's columns have been seen to take.
type domainsOf struct {
	*stream
}

func (s domainsOf) Snapshot(e *snapshot.Encoder) { s.snapshotDomains(e) }

func (s domainsOf) Restore(d *snapshot.Decoder) { s.restoreDomains(d) }
