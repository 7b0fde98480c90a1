package stages

import (
	"context"

	"github.com/surmise-spe/surmise/connectors"
	"github.com/surmise-spe/surmise/internal/core/partition"
	"github.com/surmise-spe/surmise/internal/core/snapshot"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// splitRows is about how many readings are held at once. Fewer would make more
// messages of a file that is not in order of time.
const splitRows = 1 << 18

// Split parses a chunk of a stream, a piece at a time, into messages that each
// hold readings of one partition and period.
func (p *Program) Split(ctx context.Context, chunk Chunk, out Outbox) error {
	in, options, err := p.open(chunk, runtime.Readings)
	if err != nil {
		return err
	}
	options.Warn = func(warning string) {
		out.notes("", 0, runtime.Note{Kind: runtime.Warning, Subject: chunk.Input, Count: 1, Detail: warning})
	}
	var held []*tuple.Batch
	rows := 0
	err = connectors.Read(ctx, in.Source, options, func(readings *tuple.Batch) error {
		if rows >= splitRows || rows > 0 && readings.Dict != held[0].Dict {
			p.send(in.Relation, partition.Concat(held), out)
			held = nil
			rows = 0
		}
		held = append(held, readings)
		rows += readings.Len
		return nil
	})
	if err == nil && rows > 0 {
		p.send(in.Relation, partition.Concat(held), out)
	}
	return err
}

func (p *Program) send(id runtime.ID, readings *tuple.Batch, out Outbox) {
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
