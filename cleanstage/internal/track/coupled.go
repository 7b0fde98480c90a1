// Package track follows tags from place to place.
package track

import (
	"github.com/surmise-spe/surmise/cleanstage/internal/prior"
	"github.com/surmise-spe/surmise/internal/core/snapshot"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// Coupled gives links to a model that has none. They are those that explain two
// periods' probabilities by as few moves as possible: the maximal coupling.
func Coupled(model prior.Model, stream runtime.Relation, dict *tuple.Dictionary) prior.Model {
	return &coupled{Model: model, stream: stream, before: tuple.NewBatch(stream.Schema, dict)}
}

type coupled struct {
	prior.Model
	stream runtime.Relation
	before *tuple.Batch
	solved []float64
}

type state struct {
	place       tuple.Value
	before, now float64
}

func (c *coupled) Step(step *runtime.Step, in prior.Inputs) (prior.Result, error) {
	result, err := c.Model.Step(step, in)
	if err != nil {
		return result, err
	}
	chain := c.stream.Chain
	keys := tuple.NewKeys(len(chain.By))
	now := keys.Add(nil, result.Batch.Select(chain.By), result.Batch.Len)
	before := keys.Add(nil, c.before.Select(chain.By), c.before.Len)
	things := make([][]state, keys.Len())
	find := func(thing int32, place tuple.Value) *state {
		if things[thing] == nil {
			things[thing] = []state{{place: tuple.Null, before: 1, now: 1}}
		}
		for i := range things[thing] {
			if things[thing][i].place == place {
				return &things[thing][i]
			}
		}
		things[thing] = append(things[thing], state{place: place})
		return &things[thing][len(things[thing])-1]
	}
	for row, thing := range now {
		find(thing, result.Batch.Cols[chain.State][row]).now = result.Priors[row]
		things[thing][0].now -= result.Priors[row]
	}
	for row, thing := range before {
		if c.solved[row] > 0 {
			find(thing, c.before.Cols[chain.State][row]).before = c.solved[row]
			things[thing][0].before -= c.solved[row]
		}
	}
	result.Links = tuple.NewBatch(chain.Schema(c.stream.Schema), c.before.Dict)
	for thing, states := range things {
		row := []tuple.Value{step.Start}
		for _, column := range keys.Columns() {
			row = append(row, column[thing])
		}
		couple(result.Links, row, states)
	}
	c.before = result.Batch
	return result, nil
}

func couple(links *tuple.Batch, key []tuple.Value, states []state) {
	moved := 0.0
	for _, s := range states {
		moved += max(0, s.before-s.now)
	}
	for _, to := range states {
		for _, from := range states {
			if to.now > max(0, to.before) && from.before > from.now {
				chance := (to.now - max(0, to.before)) / to.now * (from.before - from.now) / moved
				links.AppendRow(append(key, to.place, from.place, tuple.FloatValue(chance))...)
			}
		}
	}
}

func (c *coupled) Settle(step *runtime.Step, solved []float64, rows []int32) {
	c.Model.Settle(step, solved, rows)
	c.solved = append(c.solved[:0], solved...)
	if step.Phase == runtime.History {
		clear(c.solved)
	}
}

func (c *coupled) Snapshot(e *snapshot.Encoder) {
	c.Model.Snapshot(e)
	e.Batch(c.before)
	e.Floats(c.solved)
}

func (c *coupled) Restore(d *snapshot.Decoder) {
	c.Model.Restore(d)
	if d.Version == 1 {
		return
	}
	c.before = d.Batch(c.stream.Schema)
	c.solved = d.Floats()
}
