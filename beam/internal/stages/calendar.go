package stages

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/surmise-spe/surmise/internal/core/partition"
	"github.com/surmise-spe/surmise/runtime"
)

// calendar is the state of [Program.Calendar].
type calendar struct {
	Progress runtime.Progress
	Turn     int64
	// Partitions are in order of arrival, and the first Begun have had a turn.
	Partitions []string
	Begun      int
}

// Calendar is the stage, on one key, that gives every partition its turns. It
// takes the letters of readings, and needs none of their data.
//
// No partition could do this alone: whether its empty period is run, skipped or
// only drained depends on the readings of all the others.
func (p *Program) Calendar(_ context.Context, v *Visit) (err error) {
	c := calendar{}
	if len(v.State) == 0 {
		c.Partitions = p.listed()
	} else if err := json.Unmarshal(v.State, &c); err != nil {
		return err
	}
	known := make(map[string]bool, len(c.Partitions))
	for _, name := range c.Partitions {
		known[name] = true
	}
	sequencer := runtime.NewSequencer(p.Diagram.Graph, c.Progress)
	for len(v.Letters) > 0 {
		letters := v.next()
		n := letters[0].Period
		if v.Letters = v.Letters[len(letters):]; sequencer.Passed(n) {
			continue // its partition reports it as late
		}
		for idle := sequencer.Idle(n, nil); idle != nil; idle = sequencer.Idle(n, nil) {
			c.announce(v, idle)
		}
		for _, letter := range letters {
			if !known[letter.Partition] {
				known[letter.Partition], c.Partitions = true, append(c.Partitions, letter.Partition)
			}
		}
		if len(c.Partitions) > partition.Max {
			return partition.TooMany(p.Diagram.Partition)
		}
		c.announce(v, sequencer.Take(n, nil))
	}
	if v.Now == End {
		for draining := sequencer.End(nil); draining != nil; draining = sequencer.End(nil) {
			c.announce(v, draining)
		}
	}
	c.Progress = sequencer.Progress()
	v.State, err = json.Marshal(c)
	return err
}

func (c *calendar) announce(v *Visit, period *runtime.Period) {
	c.Turn++
	for i, name := range c.Partitions {
		v.Letter(Letter{
			Due: v.Now, Partition: name, Period: period.Number, Phase: int64(period.Phase),
			Turn: c.Turn, First: i >= c.Begun, Partitions: int64(len(c.Partitions)),
		})
	}
	c.Begun = len(c.Partitions)
	v.notes("", period.Number, period.Notes...)
}

// turnIn returns the calendar's letter among those of one period.
func turnIn(letters []Letter) (Letter, bool) {
	if i := slices.IndexFunc(letters, func(l Letter) bool { return l.Turn != 0 }); i >= 0 {
		return letters[i], true
	}
	return Letter{}, false
}
