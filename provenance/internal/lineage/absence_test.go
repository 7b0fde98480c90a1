package lineage

import (
	"slices"
	"strings"
	"testing"

	"github.com/surmise-spe/surmise/internal/testkit"
	"github.com/surmise-spe/surmise/internal/testkit/randomdiagram"
	"github.com/surmise-spe/surmise/runtime"
)

// has reports whether a relation has a tuple with a value of k in a period of a straight run.
func (s sample) has(id runtime.ID, period int64, k string) bool {
	i := slices.IndexFunc(s.periods, func(p *runtime.Period) bool { return p.Number == period })
	if i < 0 {
		return false
	}
	b := s.periods[i].Batches[id]
	for row := range b.Len {
		if b.Text(row, b.Schema.Index("k"), nil) == k {
			return true
		}
	}
	return false
}

func TestEveryAbsenceHasAReasonThatAStraightRunBearsOut(t *testing.T) {
	kinds := map[ReasonKind]int{}
	for seed := range uint64(20) {
		s := newSample(t, randomdiagram.Generate(seed))
		a := open(t, s.record(t, t.TempDir(), asRun(2)))
		for _, r := range slices.Concat(s.Graph.OfKind(runtime.Cleaned), s.Graph.OfKind(runtime.Derived)) {
			for i := 0; i < min(4, len(s.periods)) && r.Schema.Index("k") >= 0; i++ {
				for _, reason := range s.checkAbsences(t, a, r, s.periods[i].Number) {
					kinds[reason.Kind]++
				}
			}
		}
	}
	for _, kind := range []ReasonKind{Present, NotRead, Filtered, Unmatched, NotDue, NoResult} {
		if kinds[kind] == 0 {
			t.Errorf("no reason is %q: %v", kind, kinds)
		}
	}
}

func (s sample) checkAbsences(t *testing.T, a *Archive, r runtime.Relation, period int64) (reasons []Reason) {
	for _, k := range s.valuesOfK() {
		absence, err := a.WhyNot(t.Context(), Choice{Name: r.Name, At: s.Graph.Clock.Text(period), Where: []string{"k=" + k}})
		testkit.Must(t, err)
		if len(absence.Reasons) == 0 || len(absence.Warnings()) > 0 {
			t.Fatalf("%s with k=%s at %d gives %+v\n%s", r.Name, k, period, absence, s.Text)
		}
		last := absence.Reasons[len(absence.Reasons)-1]
		if s.has(r.ID, last.Period, k) != (last.Kind == Present) {
			t.Fatalf("%s with k=%s: %+v\n%s", r.Name, k, last, s.Text)
		}
		for _, reason := range absence.Reasons {
			// The values must have reached a node that is blamed, in the tuples that it names.
			isBlame := reason.Kind == Filtered || reason.Kind == Unmatched || reason.Kind == NoResult
			for _, named := range reason.Tuples {
				maker := a.At(reason.Period).Maker(reason.Relation)
				if isBlame && (!slices.Contains(maker.Inputs, named.Relation) || named.Period > reason.Period) {
					t.Fatalf("%+v names %v, which is no input\n%s", reason, named.Ref, s.Text)
				}
			}
			if reason.Kind == NotRead && strings.Contains(reason.Text, "k="+k+" at ") && strings.Contains(reason.Text, "ever before") {
				s.checkNeverRead(t, reason, k)
			}
		}
		reasons = append(reasons, absence.Reasons...)
	}
	return reasons
}

func (s sample) checkNeverRead(t *testing.T, reason Reason, k string) {
	for _, p := range s.periods {
		if p.Number <= reason.Period && s.has(reason.Relation, p.Number, k) {
			t.Fatalf("%s But it was read at %d.\n%s", reason.Text, p.Number, s.Text)
		}
	}
}

// valuesOfK returns two that the input has, and one that it does not.
func (s sample) valuesOfK() []string {
	values := []string{"none"}
	for _, input := range s.Inputs {
		b := s.inputs[input.Relation]
		for row := 0; row < b.Len && len(values) < 3 && b.Schema.Index("k") >= 0; row++ {
			if k := b.Text(row, b.Schema.Index("k"), nil); !slices.Contains(values, k) {
				values = append(values, k)
			}
		}
	}
	return values
}
