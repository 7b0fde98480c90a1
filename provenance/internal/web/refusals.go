package web

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/surmise-spe/surmise/provenance/internal/store"
	"github.com/surmise-spe/surmise/runtime"
)

type refusalsAnswer struct {
	// Counts covers the whole run, and the rest only the refusals that the store keeps.
	Counts  []store.RefusalCount `json:"counts"`
	Causes  []*refusalCause      `json:"causes"`
	Kept    int                  `json:"kept"`
	Matches int                  `json:"matches"`
	Rows    []refusalAnswer      `json:"rows"`
}

// A refusalCause is the latest of some refusals that are alike.
type refusalCause struct {
	refusalAnswer
	Count int `json:"count"`
}

type refusalAnswer struct {
	Input  string           `json:"input"`
	Kind   runtime.NoteKind `json:"kind"`
	At     string           `json:"at"`
	File   string           `json:"file"`
	Line   int              `json:"line"`
	Column string           `json:"column"`
	Value  string           `json:"value"`
	Reason string           `json:"reason"`
	Text   string           `json:"text"`
}

// particulars are what may differ between two reasons for one cause.
var particulars = regexp.MustCompile(`"[^"]*"|\d+`)

func (s *scene) refusals(_ context.Context, q *query) (a refusalsAnswer, err error) {
	paging := q.paging()
	status, err := s.archive.Status()
	if err != nil {
		return a, err
	}
	kept, err := s.archive.Store.Refusals()
	a.Counts = append([]store.RefusalCount{}, status.Refused...)
	a.Causes = s.causes(kept)
	wanted := strings.ToLower(strings.TrimSpace(q.Get("search")))
	rows := slices.DeleteFunc(kept, func(r store.Refusal) bool { return r.Kind == runtime.Warning })
	a.Kept = len(rows)
	rows = slices.DeleteFunc(rows, func(r store.Refusal) bool {
		return !strings.Contains(strings.ToLower(strings.Join([]string{r.Input, string(r.Kind), r.Column, r.Reason, r.Text}, "\n")), wanted)
	})
	a.Matches = len(rows)
	a.Rows = each(pageOf(rows, paging), s.refusal)
	return a, err
}

// causes groups refusals, which come latest first. The commonest cause leads.
func (s *scene) causes(refusals []store.Refusal) []*refusalCause {
	causes := []*refusalCause{}
	known := map[[4]string]*refusalCause{}
	for _, r := range refusals {
		key := [...]string{r.Input, string(r.Kind), r.Column, r.Reason}
		if r.Kind != runtime.Warning {
			key[3] = particulars.ReplaceAllString(r.Reason, "")
		}
		if known[key] == nil {
			known[key] = &refusalCause{refusalAnswer: s.refusal(r)}
			causes = append(causes, known[key])
		}
		known[key].Count++
	}
	slices.SortStableFunc(causes, func(x, y *refusalCause) int { return y.Count - x.Count })
	return first(causes, largestLimit)
}

func (s *scene) refusal(r store.Refusal) refusalAnswer {
	at := r.At.In(cmp.Or(s.graph.Clock.Zone, time.UTC)).Format(time.RFC3339)
	return refusalAnswer{r.Input, r.Kind, at, r.File, r.Line, r.Column, r.Value, r.Reason, r.Text}
}
