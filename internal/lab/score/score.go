// Package score judges where a stream puts tags against where they really were,
// beside the simple filters that the stream has to beat.
package score

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// A Sighting puts a tag at a place in a period.
type Sighting struct {
	Period     int64
	Tag, Place tuple.Value
	// Weight is a cleaned tuple's probability, or a reading's signal strength.
	Weight float64
}

// A Score is one method's result over every sighting of the truth.
type Score struct {
	Method string
	// Wrong is the share whose likeliest place is not the true one. A tie counts
	// as a fair draw among the tied, and no answer counts as wrong.
	Wrong float64
	// Brier is the mean squared error of the probabilities, from 0 to 2.
	Brier float64
	// Calibration is the mean gap between the likeliest place's probability and
	// how often it is right, over ten bands of probability.
	Calibration float64
	// Changes counts the times that a tag's likeliest place became another.
	Changes int
	// WrongWhenSure is Wrong among the answers with a probability of at least [Sure]. It is
	// NaN if there are none.
	WrongWhenSure float64
}

// Sure is the probability from which an answer is taken to be sure.
const Sure = 0.9

// A Trial holds the truth, and scores methods against it.
type Trial struct {
	truth []Sighting
}

// NewTrial returns a trial on the truth after its first warmUp periods. Of a
// tag's sightings in one period, the last is the truth. It reorders the slice,
// as the trial's methods do theirs.
func NewTrial(truth []Sighting, warmUp int64) Trial {
	first := int64(math.MaxInt64)
	for _, s := range truth {
		first = min(first, s.Period)
	}
	arrange(truth)
	var kept []Sighting
	for i, s := range truth {
		if s.Period-first >= warmUp && (i+1 == len(truth) || byTagAndPeriod(s, truth[i+1]) != 0) {
			kept = append(kept, s)
		}
	}
	return Trial{kept}
}

// Len returns the number of sightings that are scored.
func (t Trial) Len() int { return len(t.truth) }

// Changes returns the number of times that a tag really changed its place.
func (t Trial) Changes() int {
	changes := 0
	for i := 1; i < len(t.truth); i++ {
		if t.truth[i].Tag == t.truth[i-1].Tag && t.truth[i].Place != t.truth[i-1].Place {
			changes++
		}
	}
	return changes
}

func byTagAndPeriod(a, b Sighting) int {
	if a.Tag != b.Tag {
		return cmp.Compare(a.Tag, b.Tag)
	}
	return cmp.Compare(a.Period, b.Period)
}

func arrange(sightings []Sighting) {
	if slices.IsSortedFunc(sightings, byTagAndPeriod) {
		return
	}
	// Grouping first leaves little to sort, since most files are in time order.
	tags := make([]tuple.Value, len(sightings))
	for i, s := range sightings {
		tags[i] = s.Tag
	}
	keys := tuple.NewKeys(1)
	var groups tuple.Groups
	numbers := keys.Add(nil, [][]tuple.Value{tags}, len(tags))
	groups.Fill(numbers, keys.Len())
	order := slices.Sorted(slices.Values(keys.Columns()[0]))
	unsorted := slices.Clone(sightings)
	done := 0
	for _, group := range keys.Find(nil, [][]tuple.Value{order}, len(order)) {
		n := copy(sightings[done:], tuple.Gather(unsorted, groups.Of(group)))
		slices.SortStableFunc(sightings[done:done+n], byTagAndPeriod)
		done += n
	}
}

// Cleaned scores tuples that carry their probabilities.
func (t Trial) Cleaned(cleaned []Sighting) Score {
	return t.run("cleaned", cleaned, method{update: believe})
}

// Baselines scores the usual filters on the raw readings: each period's own,
// the last seen, and a vote with whichever decay does best on this truth.
func (t Trial) Baselines(readings []Sighting) (raw, lastSeen, vote Score) {
	for i, decay := range []float64{0.5, 0.7, 0.8, 0.85, 0.9, 0.95} {
		s := t.run(fmt.Sprintf("vote (decay %v)", decay), readings, voting(decay))
		if i == 0 || s.Wrong < vote.Wrong {
			vote = s
		}
	}
	return t.run("raw readings", readings, method{update: list, shares: true}),
		t.run("last seen", readings, method{update: list, shares: true, remembers: true}), vote
}

// Strongest scores the place of the strongest reading in the latest period that
// had any.
func (t Trial) Strongest(readings []Sighting) Score {
	return t.run("strongest signal", readings, method{update: strongest, shares: true, remembers: true})
}

// run walks the truth and a method's input side by side.
func (t Trial) run(name string, input []Sighting, m method) Score {
	arrange(input)
	var (
		sums   totals
		belief belief
		held   Sighting // the tag and period of the belief
	)
	for i, truth := range t.truth {
		for len(input) > 0 && byTagAndPeriod(input[0], truth) <= 0 {
			n := 1
			for n < len(input) && byTagAndPeriod(input[n], input[0]) == 0 {
				n++
			}
			if input[0].Tag != held.Tag {
				belief = belief[:0]
			}
			belief = m.update(belief, input[:n], input[0].Period-held.Period)
			held = input[0]
			input = input[n:]
		}
		if i == 0 || truth.Tag != t.truth[i-1].Tag {
			sums.answer = tuple.Null
		}
		if held.Tag == truth.Tag && (m.remembers || held.Period == truth.Period) {
			sums.add(belief, m.shares, truth.Place)
		} else {
			sums.add(nil, false, truth.Place)
		}
	}
	return sums.score(name, len(t.truth))
}

const bands = 10

type totals struct {
	right, brier    float64
	gaps            [bands]float64
	sure, sureRight float64
	changes         int
	// answer is the last likeliest place of the tag in hand, or null.
	answer tuple.Value
}

// add judges one belief. If shares is set, its weights are scaled to sum to 1.
func (t *totals) add(b belief, shares bool, truth tuple.Value) {
	var total, top, squares, onTruth, tied float64
	for _, c := range b {
		total += c.weight
		squares += c.weight * c.weight
		top = max(top, c.weight)
	}
	for _, c := range b {
		if c.place == truth {
			onTruth = c.weight
		}
		if c.weight == top {
			tied++
		}
	}
	if !shares || len(b) == 0 {
		total = 1
	}
	right := 0.0
	if onTruth == top && top > 0 {
		right = 1 / tied
	}
	stated := top / total
	t.right += right
	t.brier += 1 - 2*onTruth/total + squares/total/total
	t.gaps[min(int(stated*bands), bands-1)] += stated - right
	if stated >= Sure {
		t.sure++
		t.sureRight += right
	}
	t.follow(b, top)
}

// follow counts a change, unless the last answer is still among the likeliest.
func (t *totals) follow(b belief, top float64) {
	first := slices.IndexFunc(b, func(c candidate) bool { return c.weight == top })
	if first < 0 || slices.Contains(b, candidate{t.answer, top}) {
		return
	}
	if t.answer != tuple.Null {
		t.changes++
	}
	t.answer = b[first].place
}

func (t *totals) score(method string, count int) Score {
	n := float64(count)
	s := Score{
		Method:        method,
		Wrong:         (n - t.right) / n,
		Brier:         t.brier / n,
		Changes:       t.changes,
		WrongWhenSure: (t.sure - t.sureRight) / t.sure,
	}
	for _, gap := range t.gaps {
		s.Calibration += math.Abs(gap) / n
	}
	return s
}
