package stages

import (
	"context"
	"fmt"

	"github.com/surmise-spe/surmise/internal/core/partition"
	"github.com/surmise-spe/surmise/internal/core/snapshot"
	"github.com/surmise-spe/surmise/runtime"
)

// Partition is the stage that steps one partition. It takes the partition's
// readings and the calendar's turns, and writes to the combiner.
func (p *Program) Partition(ctx context.Context, v *Visit) error {
	s, d := p.restore(v, &p.apart, p.outputs.apart)
	if d.Err() != nil {
		return d.Err()
	}
	var waiting []Letter
	var arranger runtime.Arranger
	for len(v.Letters) > 0 {
		letters := v.next()
		v.Letters = v.Letters[len(letters):]
		turn, ok := turnIn(letters)
		if !ok || !turn.First && (s.turn == 0 || turn.Turn != s.turn+1) {
			waiting = append(waiting, letters...)
			continue
		}
		readings, err := p.openReadings(letters, s.dict)
		if err != nil {
			return err
		}
		period := s.newPeriod(turn)
		for id, parts := range readings {
			period.Batches[id] = arranger.Arrange(partition.Concat(parts), p.apart.Relations[id].Key)
		}
		if err := s.step(ctx, turn, period); err != nil {
			return err
		}
		p.ship(v, turn, period)
	}
	v.State = s.snapshot().Data()
	return s.keep(waiting)
}

// keep holds back the letters that may yet have their turn, and reports the
// readings whose turn has gone by.
func (s *stepper) keep(waiting []Letter) error {
	v := s.visit
	for _, letter := range waiting {
		if v.Now < End && (s.turn == 0 || letter.Period > s.period) {
			v.Letters = append(v.Letters, letter)
			continue
		}
		if letter.Turn != 0 {
			return fmt.Errorf("%s: a period before the one at %s never arrived", v.Key, s.graph.Clock.Text(letter.Period))
		}
		readings, err := s.openReadings([]Letter{letter}, s.dict)
		if err != nil {
			return err
		}
		for id, parts := range readings {
			v.notes(v.Key, letter.Period, runtime.Note{Kind: runtime.Late, Subject: s.streamName(id), Count: parts[0].Len})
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

// ship sends the combiner a period's tuples. One encoder writes them all, so
// that events which they share are written once.
func (p *Program) ship(v *Visit, turn Letter, period *runtime.Period) {
	if len(p.Diagram.Placement.Combined) == 0 {
		return
	}
	e := snapshot.NewEncoder(period.Dict)
	for _, id := range p.Diagram.Placement.Shipped {
		e.Batch(period.Batches[id])
	}
	turn.Due, turn.Data = v.Now, e.Data()
	v.Letter(turn)
}
