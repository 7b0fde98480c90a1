package track

// A frame is one period's reads and labels, sorted by tag. With hindsight a period is
// seen many times, so its frame is made once and waits in a queue (queue.go).

import (
	"cmp"
	"math"
	"slices"

	"github.com/surmise-spe/surmise/internal/core/reuse"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// A read is all that one antenna heard of one tag in a period.
type read struct {
	antenna int32
	row     int32   // in the raw batch; the latest, if there are several
	weight  float32 // the chance that it is real
	// signal is its mean strength, or NaN. If the stream has no signal it is the root of the
	// number of readings, which evens out the noise of a count.
	signal float32
}

func (r *read) hasSignal() bool { return !math.IsNaN(float64(r.signal)) }

// A label says that a tag was at a place.
type label struct {
	place, row int32
	weight     float32
}

// A span is a range of a frame's reads or labels.
type span struct{ first, end int32 }

// A sighting is what a frame holds of one tag.
type sighting struct {
	tag           int32
	reads, labels span
	// next is the tag's sighting in a later frame.
	next cursor
}

type frame struct {
	period int64
	// serial is its number in the queue.
	serial uint32
	// raw and known are the batches that it was made from. Known may be nil.
	raw, known *tuple.Batch
	sightings  []sighting
	reads      []read
	labels     []label
	// antennas lists those that read something, in order, and counts the tags that each read.
	antennas, counts []int32
	// repeats means that some read has several readings.
	repeats bool
	// crowd is as in [regime].
	crowd tally
	// nameless counts the raw tuples that name no tag or no antenna, and vague the labels
	// that name no tag or no place.
	nameless, vague int
}

func (f *frame) readsOf(s *sighting) []read { return f.reads[s.reads.first:s.reads.end] }

func (f *frame) labelsOf(s *sighting) []label { return f.labels[s.labels.first:s.labels.end] }

// A sorter makes frames. It is kept only for its memory.
type sorter struct {
	tags, antennas      []int32 // by raw row
	labelled, places    []int32 // by row of the labels
	rawRows, labelsRows tuple.Groups
	counts              []int32 // by antenna, and all 0 between frames
	// plain means that each raw row is one certain reading, with no signal.
	plain bool
	// overheard means that some tag has more than maxReads.
	overheard bool
}

func (s *sorter) plainRead(row int32) read {
	return read{antenna: s.antennas[row], row: row, weight: 1, signal: 1}
}

// fill makes a frame, and numbers any tags, antennas and places that are new in it.
func (t *Tracker) fill(f *frame, period int64, raw, known *tuple.Batch) {
	*f = frame{
		period: period, raw: raw, known: known,
		sightings: slices.Grow(f.sightings[:0], raw.Len), reads: slices.Grow(f.reads[:0], raw.Len), labels: f.labels[:0],
		antennas: f.antennas[:0], counts: f.counts[:0],
	}
	s := &t.sorter
	t.identifyReads(f)
	t.identifyLabels(f)
	t.makeRoomForTags()
	s.counts = append(s.counts, make([]int32, len(t.site.antennas)-len(s.counts))...)
	s.rawRows.Fill(s.tags, len(t.tags))
	if len(s.labelled) > 0 {
		s.labelsRows.Fill(s.labelled, len(t.tags))
	}
	// Counts and weights are rare, and need not then be looked up for each row.
	s.plain = t.config.Signal == 0 && raw.Events.AllCertain() && (raw.Origin == nil || raw.Origin.Starts == nil)
	s.overheard = false
	for tag := range int32(len(t.tags)) {
		seen := sighting{tag: tag, reads: t.addReads(f, s.rawRows.Of(tag))}
		if len(s.labelled) > 0 {
			seen.labels = t.addLabels(f, s.labelsRows.Of(tag))
		}
		if seen.reads.end > seen.reads.first || seen.labels.end > seen.labels.first {
			f.sightings = append(f.sightings, seen)
		}
	}
	for i := range f.reads {
		antenna := f.reads[i].antenna
		if s.counts[antenna] == 0 {
			f.antennas = append(f.antennas, antenna)
		}
		s.counts[antenna]++
	}
	if s.overheard {
		f.keepStrongest()
	}
	slices.Sort(f.antennas)
	for _, antenna := range f.antennas {
		f.counts = append(f.counts, s.counts[antenna])
		s.counts[antenna] = 0
	}
}

// makeRoomForTags leaves half as much again, as a site's first periods each miss some of its tags.
func (t *Tracker) makeRoomForTags() {
	known := len(t.tags)
	n := t.names.Len()
	if n > cap(t.tags) {
		t.tags = slices.Grow(t.tags, n+n/2-known)
	}
	t.tags = t.tags[:n]
	clear(t.tags[known:])
}

// identifyReads numbers the tag and the antenna of each raw row. One that lacks either has no tag.
func (t *Tracker) identifyReads(f *frame) {
	s := &t.sorter
	cols, rows := completeRows(f.raw, t.config.By, t.config.At)
	at := len(cols) - 1
	f.nameless = f.raw.Len - len(cols[at])
	s.tags = t.names.Add(s.tags, cols[:at], len(cols[at]))
	s.antennas = t.site.numberAntennas(s.antennas, cols[at])
	if f.nameless > 0 {
		s.tags = scatter(s.tags, rows, f.raw.Len)
		s.antennas = scatter(s.antennas, rows, f.raw.Len)
	}
}

// identifyLabels is identifyReads for labels and their places.
func (t *Tracker) identifyLabels(f *frame) {
	s := &t.sorter
	s.labelled = s.labelled[:0]
	if f.known == nil || f.known.Len == 0 {
		return
	}
	cols, rows := completeRows(f.known, t.config.Known.Tag, t.config.Known.Place)
	at := len(cols) - 1
	f.vague = f.known.Len - len(cols[at])
	s.labelled = t.names.Add(s.labelled, cols[:at], len(cols[at]))
	s.places = reuse.Resized(s.places, len(cols[at]))
	for i, name := range cols[at] {
		s.places[i] = t.site.placeNamed(name)
	}
	if f.vague > 0 {
		s.labelled = scatter(s.labelled, rows, f.known.Len)
		s.places = scatter(s.places, rows, f.known.Len)
	}
}

// completeRows returns the columns of a tag and then a place, without the rows that
// have a null in any. If it leaves some out, it also returns the rows that remain.
func completeRows(b *tuple.Batch, tag []int, place int) (cols [][]tuple.Value, rows []int32) {
	cols = append(b.Select(tag), b.Cols[place][:b.Len])
	if !slices.ContainsFunc(cols, func(column []tuple.Value) bool { return slices.Contains(column, tuple.Null) }) {
		return cols, nil
	}
	for row := range int32(b.Len) {
		if !slices.ContainsFunc(cols, func(column []tuple.Value) bool { return isNull(column[row]) }) {
			rows = append(rows, row)
		}
	}
	for c := range cols {
		cols[c] = tuple.Gather(cols[c], rows)
	}
	return cols, rows
}

// scatter spreads numbers out to their rows, among n that are otherwise none.
func scatter(numbers, rows []int32, n int) []int32 {
	all := slices.Repeat([]int32{none}, n)
	for i, row := range rows {
		all[row] = numbers[i]
	}
	return all
}

// addReads turns one tag's raw rows into reads, in the order of the antennas' numbers.
func (t *Tracker) addReads(f *frame, rows []int32) span {
	first := int32(len(f.reads))
	if len(rows) == 0 {
		return span{first, first}
	}
	antennas := t.sorter.antennas
	if len(rows) == 1 && t.sorter.plain {
		f.reads = append(f.reads, t.sorter.plainRead(rows[0]))
		f.crowd.trials++
		return span{first, first + 1}
	}
	slices.SortStableFunc(rows, func(a, b int32) int { return cmp.Compare(antennas[a], antennas[b]) })
	// A stream with a wider key, or none, can have several tuples for one read.
	for len(rows) > 0 {
		n := 1
		for n < len(rows) && antennas[rows[n]] == antennas[rows[0]] {
			n++
		}
		if r := t.merge(f, rows[:n]); r.weight > 0 {
			f.reads = append(f.reads, r)
		}
		rows = rows[n:]
	}
	t.countCrowd(f, f.reads[first:])
	t.sorter.overheard = t.sorter.overheard || len(f.reads[first:]) > maxReads
	return span{first, int32(len(f.reads))}
}

func (t *Tracker) countCrowd(f *frame, reads []read) {
	if len(reads) == 0 {
		return
	}
	f.crowd.trials++
	first := t.site.antennas[reads[0].antenna].places[0]
	for _, r := range reads[1:] {
		if t.site.antennas[r.antenna].places[0] != first {
			f.crowd.hits++
		}
	}
}

// keepStrongest leaves each tag with at most maxReads.
func (f *frame) keepStrongest() {
	for i := range f.sightings {
		seen := &f.sightings[i]
		if reads := f.readsOf(seen); len(reads) > maxReads {
			slices.SortStableFunc(reads, func(a, b read) int { return cmp.Compare(b.signal, a.signal) })
			slices.SortFunc(reads[:maxReads], func(a, b read) int { return cmp.Compare(a.antenna, b.antenna) })
			seen.reads.end = seen.reads.first + maxReads
		}
	}
}

// readingsOf returns the readings behind a raw tuple, which are in the order of their times.
func readingsOf(raw *tuple.Batch, row int32) (readings *tuple.Batch, first, end int) {
	if raw.Origin == nil {
		return raw, int(row), int(row) + 1
	}
	first, end = raw.Origin.Span(int(row))
	return raw.Origin.Readings, first, end
}

// merge makes one read of some raw rows.
func (t *Tracker) merge(f *frame, rows []int32) read {
	if len(rows) == 1 && t.sorter.plain {
		return t.sorter.plainRead(rows[0])
	}
	r := read{antenna: t.sorter.antennas[rows[0]]}
	latest := tuple.Value(math.MinInt64)
	var strength strength
	for _, row := range rows {
		weight := float32(f.raw.Events.P(int(row)))
		if weight == 0 {
			continue
		}
		r.weight = max(r.weight, weight)
		readings, first, end := readingsOf(f.raw, row)
		for i := first; i < end; i++ {
			strength.add(readings, i, t.config.Signal)
		}
		if last := readings.Cols[0][end-1]; last >= latest {
			latest = last
			r.row = row
		}
	}
	f.repeats = f.repeats || strength.readings > 1
	r.signal = strength.measure(t.config.Signal)
	return r
}

// A strength sums up the readings of one read.
type strength struct {
	readings, signals int
	sum               float64
	// time is that of the last reading, and recent holds the latest signals with that time.
	time   tuple.Value
	recent [4]tuple.Value
	alike  int
}

// add takes in a reading. One with the time and signal of another was delivered twice, and counts once.
func (s *strength) add(readings *tuple.Batch, row, column int) {
	time := readings.Cols[0][row]
	signal := tuple.Null
	if column > 0 {
		signal = readings.Cols[column][row]
	}
	if time != s.time {
		s.time = time
		s.alike = 0
	}
	if slices.Contains(s.recent[:min(s.alike, len(s.recent))], signal) {
		return
	}
	s.recent[s.alike%len(s.recent)] = signal
	s.alike++
	s.readings++
	if isNull(signal) {
		return
	}
	// maxSignal keeps absurd signals within single precision.
	const maxSignal = 1e30
	s.sum += clamp(signal.Number(readings.Schema[column].Type), -maxSignal, maxSignal)
	s.signals++
}

// measure returns a read's signal.
func (s *strength) measure(column int) float32 {
	switch {
	case column == 0:
		return float32(math.Sqrt(float64(s.readings)))
	case s.signals == 0:
		return float32(math.NaN())
	}
	return float32(s.sum / float64(s.signals))
}

func (t *Tracker) addLabels(f *frame, rows []int32) span {
	first := int32(len(f.labels))
	for _, row := range rows {
		weight := float32(f.known.Events.P(int(row)))
		if weight > 0 {
			f.labels = append(f.labels, label{place: t.sorter.places[row], row: row, weight: weight})
		}
	}
	return span{first, int32(len(f.labels))}
}
