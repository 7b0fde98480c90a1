package web

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/surmise-spe/surmise/provenance/internal/replay"
	"github.com/surmise-spe/surmise/provenance/internal/store"
	"github.com/surmise-spe/surmise/runtime"
)

// Limits on one request.
const (
	longestAnswer = 2 * time.Minute
	defaultLimit  = 50
	largestLimit  = 1000
)

// A route computes the answer to one kind of request.
type route[T any] func(context.Context, *query) (T, error)

// warningHeader repeats an answer's warnings, for the sake of those that are a list or a file.
const warningHeader = "Surmise-Warning"

func answer[T any](compute route[T]) http.HandlerFunc {
	return answerAs(compute, func(w http.ResponseWriter, body T) { send(w, http.StatusOK, body) })
}

func answerAs[T any](compute route[T], deliver func(http.ResponseWriter, T)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), longestAnswer)
		defer cancel()
		q := &query{Values: r.URL.Query()}
		body, err := compute(ctx, q)
		switch {
		case q.fault != nil:
			refuse(w, http.StatusBadRequest, q.fault.Error())
		case errors.Is(err, store.ErrNoPeriod), errors.Is(err, store.ErrExpired):
			refuse(w, http.StatusNotFound, withoutFolder(err).Error())
		case errors.Is(err, context.DeadlineExceeded):
			refuse(w, http.StatusServiceUnavailable, "that takes too long to answer here; the command line has no time limit")
		case err != nil:
			refuse(w, http.StatusInternalServerError, withoutFolder(err).Error())
		default:
			for _, warning := range warningsOf(q.found).Warnings {
				w.Header().Add(warningHeader, strconv.QuoteToASCII(warning))
			}
			deliver(w, body)
		}
	}
}

// withoutFolder leaves out where the store is, which means nothing to a browser.
func withoutFolder(err error) error {
	if fault, ok := errors.AsType[*store.Error](err); ok {
		return fault.Err
	}
	return err
}

func refuse(w http.ResponseWriter, status int, reason string) {
	send(w, status, map[string]string{"error": reason})
}

func send[T any](w http.ResponseWriter, status int, body T) {
	text, err := json.Marshal(body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(append(text, '\n')) // the browser has gone
}

// A query is a request's parameters. It keeps the first fault found in them, so a
// route can read them all and then check once.
type query struct {
	url.Values
	fault error
	// found is what the replays behind the answer have shown.
	found replay.Findings
}

// warned is part of every answer that may rest on a replay.
type warned struct {
	Warnings []string `json:"warnings"`
}

func warningsOf(found replay.Findings) warned {
	warnings := append([]string{}, found.Warnings()...)
	if found.Undigested {
		warnings = append(warnings, replay.NoDigests)
	}
	return warned{warnings}
}

// blame records an error, if there is one, as the request's own, and returns it.
func (q *query) blame(err error) error {
	if q.fault == nil {
		q.fault = err
	}
	return err
}

func (q *query) number(name string, otherwise, least, most int64) int64 {
	if !q.Has(name) {
		return otherwise
	}
	n, err := strconv.ParseInt(q.Get(name), 10, 64)
	if err != nil || n < least || n > most {
		_ = q.blame(fmt.Errorf("%s must be a whole number from %d to %d, not %q", name, least, most, q.Get(name)))
		return otherwise
	}
	return n
}

func (q *query) probability(name string) float64 {
	p, err := strconv.ParseFloat(cmp.Or(q.Get(name), "0"), 64)
	if err != nil || math.IsNaN(p) || p < 0 || p > 1 {
		_ = q.blame(fmt.Errorf("%s must be a probability from 0 to 1, not %q", name, q.Get(name)))
	}
	return p
}

// period leaves room for the periods on either side.
func (q *query) period(otherwise int64) int64 {
	return q.number("period", otherwise, math.MinInt64+1, math.MaxInt64-1)
}

func (q *query) limit() int { return int(q.number("limit", defaultLimit, 1, largestLimit)) }

// A paging is the part of a list that a request asks for.
type paging struct{ offset, limit int }

func (q *query) paging() paging {
	return paging{int(q.number("offset", 0, 0, 2*runtime.MaxTuples)), q.limit()}
}

func pageOf[T any](list []T, p paging) []T { return first(list[min(p.offset, len(list)):], p.limit) }

func first[T any](list []T, n int) []T { return list[:min(n, len(list))] }

func (s *scene) relation(q *query) runtime.Relation {
	r, err := s.archive.Relation(q.Get("relation"))
	_ = q.blame(err)
	return r
}

// column returns the position of a column that a request names.
func (q *query) column(r runtime.Relation, name string) int {
	c := r.Schema.Index(name)
	if c < 0 {
		_ = q.blame(fmt.Errorf("%s has no column %q", r.Name, name))
	}
	return c
}

// each maps a list to one that is never null in JSON.
func each[T, U any](list []T, convert func(T) U) []U {
	converted := make([]U, len(list))
	for i, item := range list {
		converted[i] = convert(item)
	}
	return converted
}
