package track

import (
	"fmt"
	"slices"

	"github.com/surmise-spe/surmise/cleanstage/internal/prior"
	"github.com/surmise-spe/surmise/internal/core/reuse"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// tuples lists some tuples, column by column. Those of a tag are adjacent, with the likeliest first.
type tuples struct {
	tags, places, sources []int32
	priors                []float64
}

func (l *tuples) emptied() tuples {
	return tuples{tags: l.tags[:0], places: l.places[:0], sources: l.sources[:0], priors: l.priors[:0]}
}

// add returns the new tuple's row.
func (l *tuples) add(tag, place, source int32, p float64) int32 {
	l.tags = append(l.tags, tag)
	l.places = append(l.places, place)
	l.sources = append(l.sources, source)
	l.priors = append(l.priors, p)
	return int32(len(l.priors) - 1)
}

// output holds the period's tuples, of all shards.
type output struct {
	tuples
	groups []int32
	// occupancy sums the tuples' probabilities by place.
	occupancy []float64
	// antennas are those that have a row of health.
	antennas []int32
	links    *tuple.Batch
	// empty is the result of a period with no tags and no reads.
	empty prior.Result
}

func newOutput(config *Config) output {
	schema := config.Cleaned.Schema
	empty := prior.Result{
		Batch:  tuple.NewBatch(schema, config.Dict),
		Health: tuple.NewBatch(HealthSchema(schema, config.At), config.Dict),
	}
	if chain := config.Cleaned.Chain; chain != nil {
		empty.Links = tuple.NewBatch(chain.Schema(schema), config.Dict)
	}
	return output{empty: empty}
}

// emitOne lists the tuple of a tag that has one hypothesis.
func (f *filter) emitOne(number int32, p float64, source int32) {
	g := &f.tags[number]
	g.shown = g.hypotheses[0].place
	g.hypotheses[0].row = f.shard.add(number, g.shown, source, p)
}

// emit lists the tuples of the belief in hand, and stores it. Until the period is settled,
// the hypotheses' rows are those within the shard.
func (f *filter) emit(number int32, o *observation) {
	g := &f.tags[number]
	b := &f.belief
	b.sort()
	order := f.rank(b)
	switch {
	case len(order) == 0:
	case len(o.labels) > 0: // a label is taken at its word
		g.shown = order[0].place
	default:
		order = f.state(g, order[0])
	}
	for rank, s := range order {
		s.row = none
		if s.stated == 0 || rank > 1 && s.stated < plausibleIfRead {
			continue
		}
		source := f.source(o.reads, s.place)
		if f.isWorthListing(s.stated, rank, source != none) {
			s.row = f.shard.add(number, s.place, source, clamp(s.stated, 0, 1))
		}
	}
	b.keep(&g.opinion)
}

// isWorthListing reports whether a slot is to have a tuple. Where the tag was read far less
// will do, so that a constraint still has the reading to choose.
func (f *filter) isWorthListing(p float64, rank int, wasRead bool) bool {
	switch {
	case rank == 0 || p >= plausible:
		return true
	case !wasRead:
		return false
	}
	return p >= plausibleIfRead || rank == 1 && f.config.Constrained && f.now.lasting > 1
}

// source returns the raw row of the strongest read by a place's own antennas, or none.
func (t *Tracker) source(reads []read, place int32) int32 {
	var best *read
	for i := range reads {
		r := &reads[i]
		if slices.Contains(t.site.antennas[r.antenna].places, place) && (best == nil || r.signal > best.signal || !best.hasSignal()) {
			best = r
		}
	}
	if best == nil {
		return none
	}
	return best.row
}

func (t *Tracker) countTuples() (n int) {
	for i := range t.shards {
		n += len(t.shards[i].priors)
	}
	return n
}

func (t *Tracker) checkSize() error {
	if n := t.countTuples(); n > runtime.MaxTuples {
		return fmt.Errorf("tracking gives %d tuples, over the limit of %d in one period; use a shorter forget", n, runtime.MaxTuples)
	}
	return nil
}

// result puts the shards' tuples together. It runs beside learning, so it must not look at the tallies.
func (t *Tracker) result(step *runtime.Step) prior.Result {
	o := &t.out
	n := t.countTuples()
	for _, place := range o.places {
		o.occupancy[place] = 0
	}
	o.tuples = o.emptied()
	o.priors = make([]float64, 0, n) // these are handed on
	for i := range t.shards {
		s := &t.shards[i]
		o.tags = append(o.tags, s.tags...)
		o.places = append(o.places, s.places...)
		o.sources = append(o.sources, s.sources...)
		o.priors = append(o.priors, s.priors...)
	}
	o.groups = reuse.Resized(o.groups, n)
	o.occupancy = append(o.occupancy, make([]float64, len(t.site.places)-len(o.occupancy))...)
	group := int32(none)
	for row, place := range o.places {
		if row == 0 || o.tags[row] != o.tags[row-1] {
			group++
		}
		o.groups[row] = group
		o.occupancy[place] += o.priors[row]
	}
	result := prior.Result{Batch: t.batch(step), Priors: o.priors, Groups: o.groups, Sources: o.sources}
	if t.config.Cleaned.Chain != nil {
		o.links = t.linkRows()
		result.Links = o.links
	}
	return result
}

func (t *Tracker) batch(step *runtime.Step) *tuple.Batch {
	o := &t.out
	out := tuple.NewBatch(t.config.Cleaned.Schema, t.config.Dict)
	out.Len = len(o.priors)
	for c := range out.Cols {
		by := slices.Index(t.config.By, c)
		switch {
		case c == 0:
			out.Cols[c] = tuple.Repeat(step.Start, out.Len)
		case c == t.config.At:
			out.Cols[c] = tuple.Gather(t.site.placeNames.Columns()[0], o.places)
		case by >= 0:
			out.Cols[c] = tuple.Gather(t.names.Columns()[by], o.tags)
		default:
			out.Cols[c] = gatherOrNull(t.frame.raw.Cols[c], o.sources)
		}
	}
	return out
}

// gatherOrNull returns a column's values at some rows, with null for none.
func gatherOrNull(column []tuple.Value, rows []int32) []tuple.Value {
	out := tuple.Repeat(tuple.Null, len(rows))
	for i, row := range rows {
		if row != none {
			out[i] = column[row]
		}
	}
	return out
}
