package stages

import (
	"context"
	"encoding/json"

	"github.com/surmise-spe/surmise/internal/core/partition"
)

// coordinator is the state of [Program.Coordinator].
type coordinator struct {
	// Round counts the periods that have had readings, and Period is the last.
	Round, Period int64
	Ended         bool
	// Partitions are in order of arrival, and the first Begun have had a round.
	Partitions []string
	Begun      int
}

// Coordinator is the stage, on one key, that tells every partition how far the
// input has got: it announces a round for each period with readings, and one for
// the end. It takes the messages of readings, and needs none of their data.
//
// No partition could do this alone, since its timers fire when time passes for
// the others too.
func (p *Program) Coordinator(_ context.Context, v *Visit) (err error) {
	var c coordinator
	if len(v.State) == 0 {
		c.Partitions = p.listed()
	} else if err := json.Unmarshal(v.State, &c); err != nil {
		return err
	}
	known := make(map[string]bool, len(c.Partitions))
	for _, name := range c.Partitions {
		known[name] = true
	}
	for len(v.Messages) > 0 {
		messages := v.take()
		if c.Ended || c.Round > 0 && messages[0].Period <= c.Period {
			continue // its partition reports it as late
		}
		for _, message := range messages {
			if !known[message.Partition] {
				known[message.Partition] = true
				c.Partitions = append(c.Partitions, message.Partition)
			}
		}
		if len(c.Partitions) > partition.Max {
			return partition.TooMany(p.Diagram.Partition)
		}
		c.announce(v, messages[0].Period)
	}
	if v.Now == End && c.Round > 0 && !c.Ended {
		c.Ended = true
		c.announce(v, endOfInput)
	}
	v.State, err = json.Marshal(c)
	return err
}

func (c *coordinator) announce(v *Visit, period int64) {
	c.Round++
	c.Period = period
	for i, name := range c.Partitions {
		v.Send(
			Message{Due: v.Now, Partition: name, Period: period, Round: c.Round, First: i >= c.Begun, Partitions: int64(len(c.Partitions))},
		)
	}
	c.Begun = len(c.Partitions)
}
