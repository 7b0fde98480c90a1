package model1

import (
	"math"
	"slices"

	"github.com/surmise-spe/surmise/cleanstage/internal/prior"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// A hypothesis becomes a tuple if it is this probable, or is its tag's
// likeliest. Where the tag was read, far less will do, so that a constraint
// still has the reading to choose.
const plausible, plausibleIfRead = 0.005, 0.0005

// output lists the period's tuples.
type output struct {
	// These two are handed on, so each period has its own.
	priors []float64
	places []tuple.Value

	tags, groups, sources []int32
	present               int32 // the tags with a tuple so far
}

func (o *output) reset(tags int) {
	// A little room to spare saves copying the columns as they grow.
	room := max(tags, len(o.priors))
	room += room/16 + 4
	*o = output{
		priors: make([]float64, 0, room), places: make([]tuple.Value, 0, room),
		tags: o.tags[:0], groups: o.groups[:0], sources: o.sources[:0],
	}
}

// emit lists the tuples of a tag whose hypotheses have been stored.
func (t *Tracker) emit(number int32, reads []read) {
	g := &t.tags[number]
	o := &t.out
	at := t.hypotheses[g.first : g.first+g.count]
	for i := range at {
		h := &at[i]
		source := t.source(reads, h.place)
		if i > 0 && (h.p < plausibleIfRead || h.p < plausible && source == none) {
			h.row = none
			continue
		}
		h.row = int32(len(o.priors))
		o.priors = append(o.priors, clamp(h.p, 0, 1))
		o.places = append(o.places, t.site.placeNames.Columns()[0][h.place])
		o.tags = append(o.tags, number)
		o.groups = append(o.groups, o.present)
		o.sources = append(o.sources, source)
	}
	if len(at) > 0 {
		o.present++
	}
}

// source returns the raw row of the strongest read at a place, or none.
func (t *Tracker) source(reads []read, place int32) int32 {
	row := int32(none)
	strength := 0.0
	for i := range reads {
		if r := &reads[i]; t.site.antennas[r.antenna].place == place && r.strength > strength {
			row = r.row
			strength = r.strength
		}
	}
	return row
}

func (t *Tracker) result(step *runtime.Step, raw *tuple.Batch) prior.Result {
	o := &t.out
	out := tuple.NewBatch(t.env.Cleaned.Schema, t.env.Dict)
	out.Len = len(o.priors)
	for c := range out.Cols {
		switch by := slices.Index(t.config.By, c); {
		case c == 0:
			out.Cols[c] = tuple.Repeat(step.Start, out.Len)
		case c == t.config.At:
			out.Cols[c] = slices.Clip(o.places)
		case by >= 0:
			out.Cols[c] = tuple.Gather(t.names.Columns()[by], o.tags)
		default:
			out.Cols[c] = tuple.Repeat(tuple.Null, out.Len)
			for row, source := range o.sources {
				if source != none {
					out.Cols[c][row] = raw.Cols[c][source]
				}
			}
		}
	}
	return prior.Result{Batch: out, Priors: slices.Clip(o.priors), Groups: o.groups, Sources: o.sources}
}

// health returns a row for each antenna.
func (t *Tracker) health(step *runtime.Step) *tuple.Batch {
	s := &t.site
	out := tuple.NewBatch(t.healthSchema, t.env.Dict)
	n := len(s.antennas)
	cells := make([]tuple.Value, n*len(out.Cols))
	for c := range out.Cols {
		out.Cols[c] = cells[c*n : c*n : (c+1)*n]
	}
	names := s.antennaNames.Columns()[0]
	places := s.placeNames.Columns()[0]
	for i := range s.antennas {
		a := &s.antennas[i]
		out.AppendRow(step.Start, names[i], places[a.place], tuple.Value(a.reads),
			rounded(s.places[a.place].tags), t.readRate(a), tuple.BoolValue(a.isDark()))
	}
	return out
}

// readRate returns what an antenna has read of what it could have, or null if
// it has had no chance yet.
func (t *Tracker) readRate(a *antenna) tuple.Value {
	reads := a.own
	if t.portal {
		reads = a.passes
	}
	if reads.trials < 1 {
		return tuple.Null
	}
	return rounded(min(1, reads.hits/reads.trials))
}

// rounded returns an estimate to the three decimals that are worth reading.
func rounded(x float64) tuple.Value { return tuple.FloatValue(math.Round(x*1000) / 1000) }
