package track

import (
	"math"
	"slices"

	"github.com/surmise-spe/surmise/internal/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// A hypothesis becomes a tuple if it is this probable, or is its tag's
// likeliest. Where the tag was read, far less will do, so that a constraint
// still has the reading to choose.
const plausible, plausibleIfRead = 0.005, 0.0005

// output lists the period's tuples.
type output struct {
	hypotheses []int32 // positions in the tracker's list
	tags       []int32
	groups     []int32
	sources    []int32
	present    int32 // the tags with a tuple so far
}

func (o *output) reset() {
	*o = output{hypotheses: o.hypotheses[:0], tags: o.tags[:0], groups: o.groups[:0], sources: o.sources[:0]}
}

// emit lists the tuples of a tag whose hypotheses have been stored.
func (t *Tracker) emit(number int32, reads []read) {
	g, o := &t.tags[number], &t.out
	for i := g.first; i < g.first+g.count; i++ {
		h := &t.hypotheses[i]
		source := t.source(reads, h.place)
		if i > g.first && (h.p < plausibleIfRead || h.p < plausible && source == none) {
			continue
		}
		o.hypotheses = append(o.hypotheses, i)
		o.tags = append(o.tags, number)
		o.groups = append(o.groups, o.present)
		o.sources = append(o.sources, source)
	}
	if g.count > 0 {
		o.present++
	}
}

// source returns the raw row of the strongest read at a place, or none.
func (t *Tracker) source(reads []read, place int32) int32 {
	row, strength := int32(none), 0.0
	for i := range reads {
		if r := &reads[i]; t.site.antennas[r.antenna].place == place && r.strength > strength {
			row, strength = r.row, r.strength
		}
	}
	return row
}

func (t *Tracker) result(step *runtime.Step, raw *tuple.Batch) Result {
	o := &t.out
	out := tuple.NewBatch(t.env.Cleaned.Schema, t.env.Dict)
	out.Len = len(o.hypotheses)
	priors, places := make([]float64, out.Len), make([]tuple.Value, out.Len)
	names := t.site.placeNames.Columns()[0]
	for row, i := range o.hypotheses {
		h := &t.hypotheses[i]
		priors[row], places[row] = min(h.p, 1), names[h.place]
	}
	for c := range out.Cols {
		switch by := slices.Index(t.config.By, c); {
		case c == 0:
			out.Cols[c] = tuple.Repeat(step.Start, out.Len)
		case c == t.config.At:
			out.Cols[c] = places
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
	return Result{Batch: out, Priors: priors, Groups: o.groups, Sources: o.sources}
}

// Settle takes the solved probability of each tuple of the last [Result], and
// its row in the cleaned batch, or -1 if it was dropped. Rows is nil if each
// kept its row, as in a history period. Under step.Trace, Settle adds the links
// that explain the tuples and the health batch.
func (t *Tracker) Settle(step *runtime.Step, solved []float64, rows []int32) {
	o := &t.out
	if step.Phase != runtime.History {
		for row, i := range o.hypotheses {
			t.hypotheses[i].row = int32(row)
			if rows != nil {
				t.hypotheses[i].row = rows[row]
			}
		}
		if step.Trace != nil {
			t.explain(step)
		}
	}
	for first, end := 0, 0; first < len(o.tags); first = end {
		changed := false
		for end = first; end < len(o.tags) && o.tags[end] == o.tags[first]; end++ {
			changed = changed || solved[end] != t.hypotheses[o.hypotheses[end]].p
		}
		if changed {
			t.correct(&t.tags[o.tags[first]], o.hypotheses[first:end], solved[first:end])
		}
	}
}

// correct gives a tag's hypotheses their solved probabilities. Those that no
// constraint changed, and the remainder, share what is left in proportion.
func (t *Tracker) correct(g *tag, tuples []int32, solved []float64) {
	// rounding is the most that the solver moves a tuple that it leaves alone.
	const rounding = 1e-9
	var fixed [maxHypotheses]bool
	left := 1.0
	for n, i := range tuples {
		if h := &t.hypotheses[i]; solved[n] < h.p-rounding || solved[n] > h.p+rounding {
			h.p, fixed[i-g.first] = solved[n], true
			left -= h.p
		}
	}
	at := t.hypotheses[g.first : g.first+g.count]
	g.rest = max(g.rest, rounding)
	free := g.rest
	for i := range at {
		if !fixed[i] {
			free += at[i].p
		}
	}
	scale := max(0, left) / free
	g.rest *= scale
	for i := range at {
		if !fixed[i] {
			at[i].p *= scale
		}
	}
}

// health returns a row for each antenna.
func (t *Tracker) health(step *runtime.Step) *tuple.Batch {
	s := &t.site
	out, n := tuple.NewBatch(t.healthSchema, t.env.Dict), len(s.antennas)
	cells := make([]tuple.Value, n*len(out.Cols))
	for c := range out.Cols {
		out.Cols[c] = cells[c*n : c*n : (c+1)*n]
	}
	names, places := s.antennaNames.Columns()[0], s.placeNames.Columns()[0]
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
