package stages

import (
	"context"

	"github.com/surmise-spe/surmise/internal/core/partition"
	"github.com/surmise-spe/surmise/internal/core/snapshot"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// Split parses a chunk of a stream into a message for each partition and period.
func (p *Program) Split(ctx context.Context, chunk Chunk, out Outbox) error {
	id, readings, warnings, err := p.read(ctx, chunk, runtime.Readings)
	if err != nil {
		return err
	}
	for _, warning := range warnings {
		out.notes("", 0, runtime.Note{Kind: runtime.Warning, Subject: chunk.Input, Count: 1, Detail: warning})
	}
	var splitter partition.Splitter
	for name, share := range p.byPartition(readings) {
		periods := make([]tuple.Value, share.Len)
		for row, t := range share.Cols[0] {
			periods[row] = tuple.Value(p.Diagram.Graph.Clock.Period(t))
		}
		for group, period := range splitter.Split(&tuple.Batch{Len: share.Len, Cols: [][]tuple.Value{periods}}, 0) {
			e := snapshot.NewEncoder(share.Dict)
			e.Uint(uint64(id))
			e.Batch(share.Gather(splitter.Of(int32(group))))
			out.Send(Message{Due: p.due(int64(period)), Partition: name, Period: int64(period), Data: e.Data()})
		}
	}
	return nil
}

// openReadings returns the readings in one period's messages, by relation.
func (p *Program) openReadings(messages []Message, dict *tuple.Dictionary) (map[runtime.ID][]*tuple.Batch, error) {
	relations := p.Diagram.Graph.Relations
	parts := make(map[runtime.ID][]*tuple.Batch)
	for _, message := range messages {
		if message.Round != 0 {
			continue
		}
		d := snapshot.NewDecoder(message.Data, dict)
		id := d.Uint()
		if id >= uint64(len(relations)) {
			return nil, snapshot.ErrDamaged
		}
		parts[runtime.ID(id)] = append(parts[runtime.ID(id)], d.Batch(relations[id].Schema))
		if d.Err() != nil {
			return nil, d.Err()
		}
	}
	return parts, nil
}
