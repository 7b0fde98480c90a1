package web

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/surmise-spe/surmise/provenance/internal/lineage"
	"github.com/surmise-spe/surmise/provenance/internal/moves"
	"github.com/surmise-spe/surmise/provenance/internal/replay"
	"github.com/surmise-spe/surmise/provenance/internal/report"
	"github.com/surmise-spe/surmise/runtime"
)

// Limits on the size of an explanation.
const (
	mostDoubts = 6
	mostCauses = 20
	mostSteps  = 64
)

type whyAnswer struct {
	warned
	Summary []string `json:"summary"`
	// Relations counts the tuples of each relation that had a part.
	Relations map[string]int `json:"relations"`
	// Doubts are the first of the Doubtful tuples at which doubt entered.
	Doubtful int     `json:"doubtful"`
	Doubts   []doubt `json:"doubts"`
	// Steps begins with the tuple asked about. Each is followed by its most
	// doubtful input, down to a reading or a fix-up.
	Steps []step `json:"steps"`
}

type doubt struct {
	tupleAnswer
	Sentences []string `json:"sentences"`
}

type step struct {
	tupleAnswer
	Operator string  `json:"operator,omitempty"`
	Causes   []cause `json:"causes"`
}

type cause struct {
	Role     runtime.Role  `json:"role"`
	Rule     string        `json:"rule,omitempty"`
	Sentence string        `json:"sentence"`
	Count    int           `json:"count"`
	Inputs   []tupleAnswer `json:"inputs"`
}

func (s *scene) why(ctx context.Context, q *query) (a whyAnswer, err error) {
	ref, err := s.archive.ParseID(q.Get("id"))
	limit := q.limit()
	if err = cmp.Or(q.blame(err), q.fault); err != nil {
		return a, err
	}
	summary, err := s.archive.Summary(ref.Period)
	if err != nil {
		return a, err
	}
	if rows := summary.Rows[ref.Relation]; int(ref.Row) >= rows {
		return a, q.blame(fmt.Errorf("there is no %s: the rows of that period number %d", q.Get("id"), rows))
	}
	g, err := s.archive.Why(ctx, ref, 0)
	if err != nil {
		return a, err
	}
	a = whyAnswer{Summary: report.Summary(g), Relations: map[string]int{}}
	fate, err := s.fate(ctx, g.Tuples[0], &g.Findings)
	if err != nil {
		return a, err
	}
	a.Summary = append(a.Summary, fate...)
	a.warned = warningsOf(g.Findings)
	for _, t := range g.Tuples {
		a.Relations[s.graph.Relations[t.Relation].Name]++
	}
	doubtful := report.Doubtful(g)
	a.Doubtful = len(doubtful)
	a.Steps = s.steps(g, limit)
	a.Doubts = each(first(doubtful, mostDoubts), func(t *lineage.Tuple) doubt {
		told := slices.DeleteFunc(slices.Clone(t.Causes), func(link *lineage.Link) bool { return link.Detail == "" })
		return doubt{
			s.tuple(t),
			each(first(told, mostCauses), func(link *lineage.Link) string { return report.Sentence(g, link) }),
		}
	})
	return a, nil
}

// fate says why cleaning made nothing of a tuple as read, if it did. That lies
// ahead of the tuple, where why does not look.
func (s *scene) fate(ctx context.Context, t *lineage.Tuple, found *replay.Findings) (sentences []string, _ error) {
	view := s.archive.ViewAt(t.Period)
	cleaned := view.OfKind(runtime.Cleaned)
	i := slices.IndexFunc(cleaned, func(r runtime.Relation) bool { return rawOf(view, r).ID == t.Relation && r.ID != t.Relation })
	if i < 0 || t.Batch == nil {
		return nil, nil
	}
	kept, err := s.archive.CheckedBatch(ctx, cleaned[i].ID, t.Period, found)
	if err != nil {
		return nil, err
	}
	columns := moves.Naming(view, cleaned[i])
	name := label(t.Batch, int(t.Row), columns)
	for row := range kept.Len {
		if label(kept, row, columns) == name {
			return nil, nil
		}
	}
	g, err := s.archive.Impact(ctx, t.Ref, 0)
	if err != nil {
		return nil, err
	}
	for _, link := range g.Links {
		if len(link.Outputs) == 0 && slices.Contains(link.Inputs, g.Tuples[0]) && len(sentences) < mostCauses {
			sentences = append(sentences, report.Sentence(g, link))
		}
	}
	return sentences, nil
}

func (s *scene) steps(g *lineage.Graph, limit int) (steps []step) {
	rank := report.Ranker()
	for t := g.Tuples[0]; t != nil && len(steps) < mostSteps; {
		current := step{tupleAnswer: s.tuple(t), Causes: []cause{}}
		if maker := s.archive.Maker(t.Ref); maker != nil {
			current.Operator = maker.Plan.Spec().Operator
		}
		var madeFrom []*lineage.Tuple
		for _, link := range t.Causes {
			inputs := rank(slices.DeleteFunc(slices.Clone(link.Inputs), func(input *lineage.Tuple) bool { return input == t }))
			if link.Role == runtime.Input && len(inputs) > 0 {
				madeFrom = append(madeFrom, inputs[0])
			}
			if len(current.Causes) < mostCauses {
				shown := each(first(inputs, limit), s.tuple)
				current.Causes = append(current.Causes, cause{link.Role, link.Rule, report.Sentence(g, link), len(inputs), shown})
			}
		}
		steps = append(steps, current)
		t = nil
		if len(madeFrom) > 0 {
			t = rank(madeFrom)[0]
		}
	}
	return steps
}
