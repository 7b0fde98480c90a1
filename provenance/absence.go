package provenance

import (
	"context"

	"github.com/surmise-spe/surmise/provenance/internal/lineage"
)

// An Absence is the answer to [Store.WhyNot].
type Absence struct {
	checked
	Reasons []Reason
}

// A Reason is one place where the trail of the wanted values ends.
type Reason struct {
	// Time is that of the period that is being explained.
	Time string `json:"time"`
	// Node is the node, stream or table at which the trail ends.
	Node string `json:"node"`
	// Kind is "present", "not read", "late", "rejected", "not in table", "merged",
	// "elsewhere", "dropped", "filtered", "unmatched", "changed", "not due" or "no result".
	Kind string `json:"kind"`
	// Text is a sentence for a person.
	Text string `json:"text"`
	// Tuples has some of those that it speaks of, each as its _id, two spaces and its values.
	Tuples []string `json:"tuples"`
}

// WhyNot says why a node or a stream has no tuple that meets the conditions, in the period
// that holds a time. If that is empty it takes the last period with readings and, should
// the values not have been read then, also the last in which they were.
func (s *Store) WhyNot(ctx context.Context, name, at string, conditions ...string) (*Absence, error) {
	found, err := s.archive.WhyNot(ctx, lineage.Choice{Name: name, At: at, Where: conditions})
	if err != nil {
		return nil, err
	}
	g := s.archive.Graph
	absence := &Absence{checked: checked{&found.Findings}}
	for _, r := range found.Reasons {
		reason := Reason{g.Clock.Text(r.Period), g.Relations[r.Relation].Name, string(r.Kind), r.Text, []string{}}
		for _, t := range r.Tuples {
			reason.Tuples = append(reason.Tuples, lineage.Describe(g, t))
		}
		absence.Reasons = append(absence.Reasons, reason)
	}
	return absence, nil
}
