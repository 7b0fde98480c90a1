package model1

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// maxReads is the most antennas that count for one tag in a period. The
// strongest are kept.
const maxReads = 32

// A read is all that one antenna heard of one tag in a period.
type read struct {
	antenna int32
	row     int32 // in the raw batch; the last, if there are several
	// readings counts them, and signals those that had a signal.
	readings, signals int32
	last              tuple.Value // the time of the last
	weight            float64     // the chance that it is real
	mean, peak        float64     // of the signals
	// strength is how much its signal and repeats favour the antenna's own place.
	strength float64
}

// repeats measures how often the tag was read. The root evens out the noise of
// a count.
func (r *read) repeats() float64 { return math.Sqrt(float64(r.readings)) }

// signal measures how strongly, or is NaN. Reflections mostly weaken a signal,
// so the peak is as telling as the mean.
func (r *read) signal() float64 {
	if r.signals == 0 {
		return math.NaN()
	}
	return (r.mean + r.peak) / 2
}

func (r *read) hear(signal float64) {
	if r.signals == 0 || signal > r.peak {
		r.peak = signal
	}
	r.signals++
	r.mean += (signal - r.mean) / float64(r.signals)
}

func (r *read) begin(antenna int32) {
	r.antenna = antenna
	r.readings = 0
	r.signals = 0
	r.last = math.MinInt64
	r.weight = 0
	r.mean = 0
	r.strength = 1
}

// add takes in the readings of one raw tuple.
func (r *read) add(raw *tuple.Batch, row int32, weight float64, signal int) {
	readings := raw
	first := int(row)
	end := int(row) + 1
	if raw.Origin != nil {
		readings = raw.Origin.Readings
		first, end = raw.Origin.Span(int(row))
	}
	r.readings += int32(end - first)
	r.weight = clamp(r.weight, weight, 1)
	if last := readings.Cols[0][end-1]; last >= r.last {
		r.last = last
		r.row = row
	}
	if signal == 0 {
		return
	}
	// maxSignal keeps the squares of absurd signals finite.
	const maxSignal = 1e100
	for _, v := range readings.Cols[signal][first:end] {
		if !isNull(v) {
			r.hear(clamp(v.Number(readings.Schema[signal].Type), -maxSignal, maxSignal))
		}
	}
}

// latest returns the read that ended last.
func latest(reads []read) *read {
	last := &reads[0]
	for i := 1; i < len(reads); i++ {
		if reads[i].last > last.last {
			last = &reads[i]
		}
	}
	return last
}

// readings holds a period's reads, tag by tag.
type readings struct {
	all    []read
	starts []int32
	// graded means that reads differ in strength, by their signals or repeats.
	graded bool

	rows           tuple.Groups // of the raw batch, by tag
	tags, antennas []int32      // by row
	slots          []int32      // by antenna: where its last read is in all
}

func (r *readings) of(tag int32) []read {
	reads := r.all[r.starts[tag]:r.starts[tag+1]]
	return reads[:min(len(reads), maxReads)]
}

// gather sorts the raw batch into reads, and counts each antenna's.
func (t *Tracker) gather(step *runtime.Step, raw *tuple.Batch) {
	r := &t.reads
	t.identify(step, raw)
	t.tags = append(t.tags, make([]tag, t.names.Len()-len(t.tags))...)
	r.rows.Fill(r.tags, len(t.tags))
	antennas := t.site.antennas
	r.slots = slices.Grow(r.slots[:0], len(antennas))[:len(antennas)]
	for i := range antennas {
		antennas[i].reads = 0
		r.slots[i] = none
	}
	r.all = slices.Grow(r.all[:0], raw.Len)
	r.starts = append(r.starts[:0], 0)
	r.graded = t.config.Signal > 0
	for tag := range int32(len(t.tags)) {
		first := int32(len(r.all))
		for _, row := range r.rows.Of(tag) {
			antenna := r.antennas[row]
			weight := raw.Events.P(int(row))
			if weight == 0 {
				continue
			}
			// A stream with a wider key, or none, can have several tuples for one read.
			if r.slots[antenna] < first {
				r.slots[antenna] = int32(len(r.all))
				r.all = r.all[:len(r.all)+1]
				r.all[len(r.all)-1].begin(antenna)
				antennas[antenna].reads++
			}
			one := &r.all[r.slots[antenna]]
			one.add(raw, row, weight, t.config.Signal)
			r.graded = r.graded || one.readings > 1
		}
		r.starts = append(r.starts, int32(len(r.all)))
		t.regime.count(r.all[first:], antennas)
	}
	if r.graded {
		t.grade()
	}
}

// identify numbers the tag and the antenna of each row. A row that lacks either
// gets no tag.
func (t *Tracker) identify(step *runtime.Step, raw *tuple.Batch) {
	r := &t.reads
	cols := append(raw.Select(t.config.By), raw.Cols[t.config.At])
	at := len(cols) - 1
	if !slices.ContainsFunc(cols, func(column []tuple.Value) bool { return slices.Contains(column, tuple.Null) }) {
		r.tags = t.names.Add(r.tags, cols[:at], raw.Len)
		r.antennas = t.site.number(r.antennas, cols[at][:raw.Len])
		return
	}
	var whole []int32
	for row := range int32(raw.Len) {
		if !slices.ContainsFunc(cols, func(column []tuple.Value) bool { return isNull(column[row]) }) {
			whole = append(whole, row)
		}
	}
	for c := range cols {
		cols[c] = tuple.Gather(cols[c], whole)
	}
	tags := t.names.Add(nil, cols[:at], len(whole))
	antennas := t.site.number(nil, cols[at])
	r.tags = slices.Repeat([]int32{none}, raw.Len)
	r.antennas = slices.Repeat([]int32{none}, raw.Len)
	for i, row := range whole {
		r.tags[row] = tags[i]
		r.antennas[row] = antennas[i]
	}
	step.Note(runtime.Note{
		Kind: runtime.Warning, Subject: t.env.Cleaned.Name, Count: raw.Len - len(whole),
		Detail: fmt.Sprintf("tuples with no tag or no %s cannot be tracked, and were left out", raw.Schema[t.config.At].Name),
	})
}

// grade gives each read its strength.
func (t *Tracker) grade() {
	r := &t.reads
	var signals, repeats moments
	for i := range r.all {
		repeats.add(r.all[i].repeats(), 1)
		if r.all[i].signals > 0 {
			signals.add(r.all[i].signal(), 1)
		}
	}
	t.signal.prepare(signals, priorGap)
	if t.config.Signal > 0 {
		t.repeats.prepare(repeats, 0) // they must prove that they add to the signal
	} else {
		t.repeats.prepare(repeats, priorGap)
	}
	for tag := range t.tags {
		reads := r.all[r.starts[tag]:r.starts[tag+1]]
		best := math.Inf(-1)
		for i := range reads {
			reads[i].strength = t.signal.evidence(reads[i].signal()) + t.repeats.evidence(reads[i].repeats())
			best = max(best, reads[i].strength)
		}
		// When several antennas all hear a tag faintly, the tag is muffled. That is
		// no reason to put it where it was not heard at all.
		shift := best - clamp(best, -maxEvidence, maxEvidence)
		if len(reads) > 1 && best < 0 {
			shift = best
		}
		for i := range reads {
			reads[i].strength = math.Exp(max(reads[i].strength-shift, -maxEvidence))
		}
		if len(reads) > maxReads {
			slices.SortStableFunc(reads, func(a, b read) int { return cmp.Compare(b.strength, a.strength) })
		}
	}
}
