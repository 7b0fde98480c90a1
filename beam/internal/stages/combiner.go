package stages

import (
	"context"
	"fmt"

	"github.com/surmise-spe/surmise/internal/core/partition"
	"github.com/surmise-spe/surmise/internal/core/snapshot"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/probops"
	"github.com/surmise-spe/surmise/runtime"
)

// Combiner is the stage, on one key, that runs the operators which need every
// partition. It steps a period once all of them have reported on it.
func (p *Program) Combiner(ctx context.Context, v *Visit) error {
	s, d := p.restore(v, &p.combined, p.outputs.combined)
	blocks := newRegister()
	if len(v.State) > 0 {
		blocks.restore(d)
	}
	if d.Err() != nil {
		return d.Err()
	}
	memory := eventMemory(p.Diagram.Placement.Apart)
	for len(v.Letters) > 0 {
		letters := v.next()
		turn := letters[0]
		if turn.Turn != s.turn+1 || int64(len(letters)) < turn.Partitions {
			break
		}
		v.Letters = v.Letters[len(letters):]
		period := s.newPeriod(turn)
		if err := p.unpack(period, letters, blocks, memory); err != nil {
			return err
		}
		if err := s.step(ctx, turn, period); err != nil {
			return err
		}
	}
	if v.Now == End && len(v.Letters) > 0 {
		return fmt.Errorf("not every partition reported on the periods up to %s", p.combined.Clock.Text(v.Letters[0].Period))
	}
	e := s.snapshot()
	blocks.snapshot(e)
	v.State = e.Data()
	return nil
}

// unpack fills a period with the tuples that the partitions shipped.
func (p *Program) unpack(period *runtime.Period, letters []Letter, blocks *register, memory int64) error {
	shipped := p.Diagram.Placement.Shipped
	parts, events := make([][]*tuple.Batch, len(shipped)), make([]probops.Builder, len(shipped))
	for _, letter := range letters {
		d := snapshot.NewDecoder(letter.Data, period.Dict)
		d.RenameEvents(blocks.renamer(letter.Partition, period.Number, memory))
		for i, id := range shipped {
			part := d.Batch(p.combined.Relations[id].Schema)
			for row := range part.Len {
				events[i].Append(part.Events.At(row))
			}
			parts[i] = append(parts[i], part)
		}
		if d.Err() != nil {
			return d.Err()
		}
	}
	for i, id := range shipped {
		period.Batches[id] = partition.Concat(parts[i])
		period.Batches[id].Events = events[i].Events()
	}
	return nil
}
