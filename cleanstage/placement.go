package cleanstage

import (
	"slices"

	"github.com/surmise-spe/surmise/internal/core/scalar"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// Whereabouts returns the columns of a cleaned stream that name a thing, and those
// that name its place. Only "track" gives both. Otherwise a thing is what
// "exclusive", or the first constraint that allows at most one, groups tuples by.
func (p *Plan) Whereabouts(cleaned runtime.ID) (thing, place []int) {
	i := slices.IndexFunc(p.config.Streams, func(s Stream) bool { return s.Cleaned.ID == cleaned })
	if i < 0 {
		return nil, nil
	}
	s := p.config.Streams[i]
	switch {
	case s.Track != nil:
		return s.Track.By, []int{s.Track.At}
	case s.Smooth != nil:
		return nil, nil // its alternatives are values, and not places
	case len(s.Exclusive) > 0:
		return s.Exclusive, nil
	}
	for _, c := range p.config.Constraints {
		thing := c.singlesOut(cleaned)
		if len(thing) > 0 {
			return thing, nil
		}
	}
	return nil, nil
}

// singlesOut returns the columns by which a constraint allows at most one tuple of
// a stream, if it does, without the time.
func (c *Constraint) singlesOut(stream runtime.ID) []int {
	if c.isSum() || c.K.Op != scalar.Literal || c.K.Value == tuple.Null || c.Check.Where == nil {
		return nil
	}
	k := c.K.Value.Number(c.K.Type)
	atMostOne := k == 1 && (c.Op == scalar.Le || c.Op == scalar.Eq) || k == 2 && c.Op == scalar.Lt
	for _, alias := range c.Check.From {
		if atMostOne && c.Sources[alias].Relation == stream {
			return slices.DeleteFunc(c.Check.Where.Columns(alias), func(column int) bool { return column == 0 })
		}
	}
	return nil
}
