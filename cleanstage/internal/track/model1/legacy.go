package model1

import "github.com/surmise-spe/surmise/internal/core/tuple"

// A Legacy is what a later model can take over from this one.
type Legacy struct {
	// Period is that of the last step.
	Period int64
	// Places and Antennas have the names, by number, and Names those of the tags.
	Places, Antennas []tuple.Value
	Names            [][]tuple.Value
	Tags             []LegacyTag
	// HasRead says of each antenna whether it is known to have worked.
	HasRead []bool
	// Moves is how many there were, in Periods of all tags together.
	Moves, Periods float64
	// Portal means that the antennas were found to be portals.
	Portal bool
}

// A LegacyTag is where one tag was believed to be. One that has departed has no Places.
type LegacyTag struct {
	HeardAt int64
	Places  []LegacyPlace
	Home    int32
}

// A LegacyPlace is one hypothesis, and the row of its tuple or -1.
type LegacyPlace struct {
	Place, Row int32
	P          float64
}

// Legacy returns what the tracker knows, between periods.
func (t *Tracker) Legacy() Legacy {
	l := Legacy{
		Period:   t.period,
		Places:   t.site.placeNames.Columns()[0],
		Antennas: t.site.antennaNames.Columns()[0],
		Names:    t.names.Columns(),
		Tags:     make([]LegacyTag, len(t.tags)),
		Moves:    t.motion.moves.hits,
		Periods:  t.motion.moves.trials,
		Portal:   t.regime.portal(),
	}
	for _, a := range t.site.antennas {
		l.HasRead = append(l.HasRead, a.own.hits > 0 || a.passes.hits > 0 || len(a.heard) > 0)
	}
	for i, g := range t.tags {
		l.Tags[i] = LegacyTag{HeardAt: g.heardAt, Home: g.home}
		for _, h := range t.hypotheses[g.first : g.first+g.count] {
			l.Tags[i].Places = append(l.Tags[i].Places, LegacyPlace{Place: h.place, Row: h.row, P: h.p})
		}
	}
	return l
}
