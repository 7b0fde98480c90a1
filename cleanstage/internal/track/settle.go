package track

// Constraints correct the tracker's tuples, and the next period starts from the result.
// The factor by which a constraint changed a tuple counts as evidence for its hypothesis.

import (
	"cmp"
	"slices"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// rounding is the most that the solver moves a tuple that it leaves alone, as a share of it.
const rounding = 1e-9

// An insertion is a tuple that a constraint added for a tag that is present.
type insertion struct {
	tag, place, row int32
	p               float64
}

// Insert tells the tracker of the tuples that constraints have added, with their solved
// probabilities and their rows in the cleaned batch. It comes between Step and Settle.
func (t *Tracker) Insert(added *tuple.Batch, solved []float64, rows []int32) {
	if t.idle {
		return
	}
	tags := t.names.Find(nil, added.Select(t.config.By), added.Len)
	for i, tag := range tags {
		name := added.Cols[t.config.At][i]
		if tag != none && t.tags[tag].present && !isNull(name) && rows[i] != none {
			t.inserted = append(t.inserted, insertion{tag: tag, place: t.site.placeNamed(name), row: rows[i], p: solved[i]})
		}
	}
	slices.SortStableFunc(t.inserted, func(a, b insertion) int { return cmp.Compare(a.tag, b.tag) })
	if t.config.Cleaned.Chain != nil {
		t.linkInsertions()
	}
}

// Settle implements [prior.Model].
func (t *Tracker) Settle(step *runtime.Step, solved []float64, rows []int32) {
	if t.idle {
		return
	}
	if step.Trace != nil && step.Phase != runtime.History {
		t.explain(step, rows)
	}
	t.unplaced = true
	if rows != nil || step.Phase == runtime.History || len(t.inserted) > 0 || !slices.Equal(solved, t.out.priors) {
		t.obeyConstraints(solved, rows)
	}
	if step.Phase == runtime.History {
		t.mapRows(func(int32) int32 { return none }) // no result will hold them
	}
	t.pop()
	t.sweep()
}

// placeRows turns the hypotheses' rows within their shards into rows of the whole batch. Most
// periods never need that.
func (t *Tracker) placeRows() {
	if t.unplaced {
		t.placeEach(func(int, *tag) {})
	}
}

// placeEach places each tag's rows, and visits it while it is at hand. Visits may be made at once.
func (t *Tracker) placeEach(visit func(number int, g *tag)) {
	t.unplaced = false
	offsets := make([]int32, len(t.shards))
	for i := 1; i < len(offsets); i++ {
		offsets[i] = offsets[i-1] + int32(len(t.shards[i-1].priors))
	}
	share(len(t.shards), min(len(t.shards), len(t.filters)), func(_, shard int) {
		for number := shard * shardSize; number < min((shard+1)*shardSize, len(t.tags)); number++ {
			g := &t.tags[number]
			for i := range g.hypotheses {
				if g.hypotheses[i].row != none {
					g.hypotheses[i].row += offsets[shard]
				}
			}
			visit(number, g)
		}
	})
}

func (t *Tracker) mapRows(to func(row int32) int32) {
	for i := range t.tags {
		for j := range t.tags[i].hypotheses {
			if h := &t.tags[i].hypotheses[j]; h.row != none {
				h.row = to(h.row)
			}
		}
	}
}

// obeyConstraints corrects each tag whose tuples the clean stage has changed or added to.
func (t *Tracker) obeyConstraints(solved []float64, rows []int32) {
	t.placeEach(func(number int, g *tag) {
		inserted := t.insertedFor(int32(number))
		changed := len(inserted) > 0 || slices.ContainsFunc(g.hypotheses, func(h hypothesis) bool { return t.isChanged(&h, solved) })
		if changed {
			t.correct(g, solved, inserted)
		}
		for i := range g.hypotheses {
			g.hypotheses[i].row = finalRow(g.hypotheses[i].row, rows)
		}
		if changed {
			t.insert(g, inserted)
			slices.SortStableFunc(g.hypotheses, func(a, b hypothesis) int { return cmp.Compare(b.p, a.p) })
		}
	})
	t.inserted = t.inserted[:0]
}

func (t *Tracker) insertedFor(tag int32) []insertion {
	if len(t.inserted) == 0 {
		return nil
	}
	byTag := func(in insertion, tag int32) int { return cmp.Compare(in.tag, tag) }
	first, _ := slices.BinarySearchFunc(t.inserted, tag, byTag)
	end, _ := slices.BinarySearchFunc(t.inserted, tag+1, byTag)
	return t.inserted[first:end]
}

// finalRow returns where a tuple is in the cleaned batch, or none. Rows is as given to Settle.
func finalRow(row int32, rows []int32) int32 {
	if row == none || rows == nil {
		return row
	}
	return rows[row]
}

func (t *Tracker) isChanged(h *hypothesis, solved []float64) bool {
	if h.row == none {
		return false
	}
	prior := t.out.priors[h.row]
	return solved[h.row] < prior*(1-rounding) || solved[h.row] > prior*(1+rounding)
}

// correct weighs a tag's hypotheses by what became of their tuples. Those that no
// constraint changed, and the rest, are weighed together by what is left to them.
func (t *Tracker) correct(g *tag, solved []float64, inserted []insertion) {
	var priors, claimed, added, likeliest float64
	for _, in := range inserted {
		added += in.p
		if in.p > likeliest {
			likeliest = in.p
			g.shown = in.place
		}
	}
	for i := range g.hypotheses {
		h := &g.hypotheses[i]
		if t.isChanged(h, solved) {
			priors += t.out.priors[h.row]
			claimed += solved[h.row]
		}
		if h.row != none && solved[h.row] > likeliest {
			likeliest = solved[h.row]
			g.shown = h.place
		}
	}
	unchanged := max(0, 1-claimed-added) / max(1-priors, rounding)
	factor := func(h *hypothesis) float64 {
		if t.isChanged(h, solved) {
			return solved[h.row] / t.out.priors[h.row]
		}
		return unchanged
	}

	rest := 0.0
	if len(g.hypotheses) < len(t.site.places) {
		rest = max(float64(g.rest), rounding) * unchanged
	}
	total := rest
	for i := range g.hypotheses {
		total += float64(g.hypotheses[i].p) * factor(&g.hypotheses[i])
	}
	if total == 0 && added == 0 {
		return // every place is ruled out, which says nothing of where it is
	}
	scale := 0.0
	if total > 0 {
		scale = max(0, 1-added) / total
	}
	g.rest = float32(rest * scale)
	for i := range g.hypotheses {
		h := &g.hypotheses[i]
		h.p = float32(float64(h.p) * factor(h) * scale)
	}
}

// insert gives a tag a hypothesis for each tuple that was added for it.
func (t *Tracker) insert(g *tag, inserted []insertion) {
	for _, in := range inserted {
		i := slices.IndexFunc(g.hypotheses, func(h hypothesis) bool { return h.place == in.place })
		if i < 0 && len(g.hypotheses) >= maxSlots {
			g.rest += float32(in.p)
			continue
		}
		if i < 0 {
			i = len(g.hypotheses)
			g.hypotheses = append(g.hypotheses, hypothesis{place: in.place, spot: spot{antenna: none}})
		}
		g.hypotheses[i].p += float32(in.p)
		g.hypotheses[i].row = in.row
	}
}

// Rename implements [prior.Model].
func (t *Tracker) Rename(rename func(runtime.Ref) runtime.Ref) {
	t.placeRows()
	t.mapRows(func(row int32) int32 {
		return rename(runtime.Ref{Relation: t.config.Cleaned.ID, Period: t.period, Row: row}).Row
	})
}
