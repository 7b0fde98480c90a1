package stages

import (
	"context"
	"fmt"
	"slices"

	"github.com/surmise-spe/surmise/internal/core/snapshot"
	"github.com/surmise-spe/surmise/runtime"
)

// Partition is the stage that runs one partition. It takes the partition's
// readings and the coordinator's rounds, and reports on each to the combiner.
func (p *Program) Partition(ctx context.Context, v *Visit) error {
	r, d := p.restore(v, &p.apart, p.outputs.apart)
	if d.Err() != nil {
		return d.Err()
	}
	var waiting []Message
	for len(v.Messages) > 0 {
		messages := v.take()
		i := slices.IndexFunc(messages, func(m Message) bool { return m.Round != 0 })
		if i < 0 || !r.isNext(messages[i]) {
			waiting = append(waiting, messages...)
			continue
		}
		if err := r.runPartition(ctx, messages[i], messages); err != nil {
			return err
		}
	}
	e, err := r.snapshot()
	if err != nil {
		return err
	}
	v.State = e.Data()
	return r.keep(waiting)
}

func (r *runner) isNext(round Message) bool {
	return round.First || r.round > 0 && round.Round == r.round+1
}

func (r *runner) runPartition(ctx context.Context, round Message, messages []Message) error {
	readings, err := r.openReadings(messages, r.driver.Dictionary())
	if err != nil {
		return err
	}
	for id, parts := range readings {
		for _, part := range parts {
			r.driver.Add(id, part)
		}
	}
	if len(r.Diagram.Placement.Combined) == 0 {
		return r.run(ctx, round)
	}
	report := snapshot.NewEncoder(nil)
	r.observe = func(period *runtime.Period) { r.ship(report, period) }
	if err := r.run(ctx, round); err != nil {
		return err
	}
	round.Due = r.visit.Now
	round.Data = report.Data()
	r.visit.Send(round)
	return nil
}

// ship adds a period's tuples, if it has any, to a report for the combiner. One
// encoder writes them all, so that events which they share are written once.
func (p *Program) ship(report *snapshot.Encoder, period *runtime.Period) {
	shipped := p.Diagram.Placement.Shipped
	if !slices.ContainsFunc(shipped, func(id runtime.ID) bool { return period.Batches[id].Len > 0 }) {
		return
	}
	tuples := snapshot.NewEncoder(period.Dict)
	for _, id := range shipped {
		tuples.Batch(period.Batches[id])
	}
	report.Int(period.Number)
	report.Bytes(tuples.Data())
}

// keep holds back the messages that may yet have their round, and reports the
// readings whose round has gone by.
func (r *runner) keep(waiting []Message) error {
	v := r.visit
	for _, message := range waiting {
		if v.Now < End && (r.round == 0 || message.Period > r.period) {
			v.Messages = append(v.Messages, message)
			continue
		}
		if message.Round != 0 {
			return fmt.Errorf("%s: a round before number %d never arrived", v.Key, message.Round)
		}
		readings, err := r.openReadings([]Message{message}, r.driver.Dictionary())
		if err != nil {
			return err
		}
		for id, parts := range readings {
			v.notes(v.Key, message.Period, runtime.Note{Kind: runtime.Late, Subject: r.streamName(id), Count: parts[0].Len})
		}
	}
	return nil
}

func (p *Program) streamName(readings runtime.ID) (name string) {
	for _, in := range p.Diagram.Inputs {
		if in.Relation == readings {
			name = in.Name
		}
	}
	return name
}
