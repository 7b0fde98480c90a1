package lineage

import (
	"regexp"
	"slices"
	"strings"

	"github.com/surmise-spe/surmise/provenance/internal/store"
	"github.com/surmise-spe/surmise/runtime"
)

// unread says when some values that a stream lacks were last read, and which rows with
// them were refused.
func (q *inquiry) unread(w wish) error {
	stream := strings.TrimSuffix(strings.TrimPrefix(w.relation.Name, "Readings("), ")")
	when := "at " + q.time(w.last)
	if w.first < w.last {
		when = "from " + q.time(max(w.first, q.status.First)) + " to " + q.time(w.last)
	}
	earlier, err := q.find(wish{w.relation, w.filter, q.status.First, w.first - 1})
	switch {
	case err != nil:
		return err
	case len(earlier) > 0:
		last := earlier[0].Period
		q.say(w, NotRead, earlier, "%s had %s %s. The last was at %s.", stream, w.describe("no reading"), when, q.time(last))
		if q.lastRead == nil || last > *q.lastRead {
			q.lastRead = &last
		}
	case q.status.Expired:
		q.say(w, NotRead, nil, "%s had %s %s, nor since %s. Retention has removed the periods before that.",
			stream, w.describe("no reading"), when, q.time(q.status.First))
	default:
		q.say(w, NotRead, nil, "%s had %s %s, nor ever before.", stream, w.describe("no reading"), when)
	}
	return q.refused(w, stream)
}

// refused lists the latest late and rejected rows whose text has the wanted values.
func (q *inquiry) refused(w wish, stream string) error {
	refusals, err := q.archive.Store.Refusals()
	if err != nil {
		return err
	}
	refusals = slices.DeleteFunc(refusals, func(r store.Refusal) bool { return r.Input != stream || r.Kind == runtime.Warning })
	if q.countRefused(stream) > int64(len(refusals)) {
		q.Warn("the store keeps only the latest late and rejected rows of " + stream + ", and it may have been among the others")
	}
	for _, condition := range w.filter {
		word := regexp.MustCompile(`(^|[^\pL\pN])` + regexp.QuoteMeta(strings.ToValidUTF8(condition.Value, "\uFFFD")) + `($|[^\pL\pN])`)
		refusals = slices.DeleteFunc(refusals, func(r store.Refusal) bool { return condition.Value != "" && !word.MatchString(r.Text) })
	}
	for _, r := range refusals[:min(len(refusals), maxShown)] {
		kind := Rejected
		if r.Kind == runtime.Late {
			kind = Late
		}
		q.say(w, kind, nil, "This row was left out: %s (%v).", r.Text, &r.Rejection)
	}
	return nil
}

func (q *inquiry) countRefused(stream string) (count int64) {
	for _, c := range q.status.Refused {
		if c.Input == stream && c.Kind != runtime.Warning {
			count += c.Count
		}
	}
	return count
}
