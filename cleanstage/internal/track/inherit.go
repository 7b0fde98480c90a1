package track

import (
	"github.com/surmise-spe/surmise/cleanstage/internal/track/model1"
	"github.com/surmise-spe/surmise/internal/core/snapshot"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// inherit takes over from the state of the first model: where the tags are, how often
// they move, and whether the antennas are portals. The rest is soon learned again.
func (t *Tracker) inherit(d *snapshot.Decoder) {
	old := model1.New(model1.Config(t.config.Options), model1.Env{Dict: t.config.Dict, Cleaned: t.config.Cleaned})
	old.Restore(d)
	if d.Err() != nil {
		return
	}
	legacy := old.Legacy()
	t.period = legacy.Period
	for _, name := range legacy.Places {
		t.site.placeNamed(name)
	}
	t.site.antennaNames.Add(nil, [][]tuple.Value{legacy.Antennas}, len(legacy.Antennas))
	t.site.antennas = make([]antenna, len(legacy.Antennas))
	for i, hasRead := range legacy.HasRead {
		t.site.antennas[i].status = status{hasRead: hasRead, readAt: legacy.Period}
	}
	t.motion.moves = tally{legacy.Moves, legacy.Periods}
	if legacy.Portal {
		const passes = 100 // the evidence that it is worth
		t.regime.long = tally{passes * longestSilence, passes * longestSilence}
		t.regime.returns = tally{passes, passes}
	}

	t.names.Add(nil, legacy.Names, len(legacy.Tags))
	t.tags = make([]tag, len(legacy.Tags))
	for i, was := range legacy.Tags {
		if len(was.Places) > 0 {
			t.tags[i] = inheritTag(was)
		}
	}
	t.reindex()
}

func inheritTag(was model1.LegacyTag) tag {
	likeliest := was.Places[0]
	rest := 1.0
	g := tag{present: true}
	for _, h := range was.Places {
		g.hypotheses = append(g.hypotheses, hypothesis{place: h.Place, row: h.Row, p: float32(h.P), spot: spot{antenna: none}})
		rest -= h.P
		if h.P > likeliest.P {
			likeliest = h
		}
	}
	g.rest = float32(max(0, rest))
	g.shown = likeliest.Place
	g.memory = memory{seenAt: was.HeardAt, settled: likeliest.Place, home: was.Home, age: newFor}
	return g
}
