package web

import (
	"context"
	"errors"

	"github.com/surmise-spe/surmise/provenance/internal/lineage"
	"github.com/surmise-spe/surmise/provenance/internal/store"
)

type whyNotAnswer struct {
	warned
	Reasons []reasonAnswer `json:"reasons"`
}

type reasonAnswer struct {
	moment
	Relation string             `json:"relation"`
	Kind     lineage.ReasonKind `json:"kind"`
	Text     string             `json:"text"`
	Tuples   []tupleAnswer      `json:"tuples"`
}

func (s *scene) whyNot(ctx context.Context, q *query) (a whyNotAnswer, err error) {
	choice := lineage.Choice{Name: s.relation(q).Name, Where: q.Values["where"]}
	if q.Has("period") {
		choice.At = s.graph.Clock.Text(q.period(0))
	}
	if q.fault != nil {
		return a, q.fault
	}
	absence, err := s.archive.WhyNot(ctx, choice)
	if _, isStores := errors.AsType[*store.Error](err); err != nil {
		if !isStores && ctx.Err() == nil {
			_ = q.blame(err)
		}
		return a, err
	}
	a.warned = warningsOf(absence.Findings)
	a.Reasons = each(absence.Reasons, func(r lineage.Reason) reasonAnswer {
		return reasonAnswer{*s.moment(r.Period), s.graph.Relations[r.Relation].Name, r.Kind, r.Text, each(r.Tuples, s.tuple)}
	})
	return a, nil
}
