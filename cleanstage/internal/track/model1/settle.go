package model1

import "github.com/surmise-spe/surmise/runtime"

// rounding is the most that the solver moves a tuple that it leaves alone.
const rounding = 1e-9

// Settle takes the solved probability of each tuple of the last result, and
// its row in the cleaned batch, or -1 if it was dropped. Rows is nil if each
// kept its row, as in a history period. Under step.Trace, Settle adds the links
// that explain the tuples and the health batch.
func (t *Tracker) Settle(step *runtime.Step, solved []float64, rows []int32) {
	if step.Trace != nil && step.Phase != runtime.History {
		t.explain(step, rows)
	}
	corrected := int32(none)
	for row, prior := range t.out.priors {
		if differ(solved[row], prior) && t.out.tags[row] != corrected {
			corrected = t.out.tags[row]
			t.correct(&t.tags[corrected], solved)
		}
	}
	if rows == nil && step.Phase != runtime.History {
		return
	}
	for i := range t.hypotheses {
		h := &t.hypotheses[i]
		h.row = finalRow(h.row, rows)
		if step.Phase == runtime.History {
			h.row = none // no result will hold it
		}
	}
}

// Rename follows the tuples of the period just settled to other rows.
func (t *Tracker) Rename(rename func(runtime.Ref) runtime.Ref) {
	for i := range t.hypotheses {
		h := &t.hypotheses[i]
		h.row = rename(runtime.Ref{Relation: t.env.Cleaned.ID, Period: t.period, Row: h.row}).Row
	}
}

func differ(a, b float64) bool { return a < b-rounding || a > b+rounding }

func finalRow(row int32, rows []int32) int32 {
	if row == none || rows == nil {
		return row
	}
	return rows[row]
}

// correct gives a tag's hypotheses their solved probabilities. Those that no
// constraint changed, and the remainder, share what is left in proportion.
func (t *Tracker) correct(g *tag, solved []float64) {
	at := t.hypotheses[g.first : g.first+g.count]
	changed := func(h *hypothesis) bool { return h.row != none && differ(solved[h.row], t.out.priors[h.row]) }
	g.rest = max(g.rest, rounding)
	left := 1.0
	free := g.rest
	for i := range at {
		if h := &at[i]; changed(h) {
			left -= solved[h.row]
		} else {
			free += h.p
		}
	}
	scale := max(0, left) / free
	g.rest *= scale
	for i := range at {
		if h := &at[i]; changed(h) {
			h.p = solved[h.row]
		} else {
			h.p *= scale
		}
	}
}
