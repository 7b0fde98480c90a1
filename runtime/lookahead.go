package runtime

// Hindsight. Under a hindsight of h, the input of period n is the readings of
// period n+h, in the relations of kind Incoming. They wait here until their own
// period, and meanwhile the clean block is shown previews of them. The wait is part
// of the engine's state, so a step still depends on its state and its input alone,
// and stores, replays and Beam need know nothing more.

import (
	"context"
	"slices"

	"github.com/surmise-spe/surmise/internal/core/snapshot"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/probops"
)

type lookahead struct {
	graph   *Graph
	streams []Relation
	tables  []Relation
	// waiting is in order of period.
	waiting []waitingPeriod
	// previews are those of the first waiting periods, made with the versions of
	// the tables in seen.
	previews []Preview
	seen     []*tuple.Batch
	edition  int
}

type waitingPeriod struct {
	number int64
	// readings has a batch, or nil, for each stream.
	readings []*tuple.Batch
}

func newLookahead(g *Graph) *lookahead {
	tables := g.OfKind(Table)
	return &lookahead{graph: g, streams: g.OfKind(Readings), tables: tables, seen: make([]*tuple.Batch, len(tables))}
}

func (a *lookahead) first() int64 {
	if len(a.waiting) == 0 {
		return Never
	}
	return a.waiting[0].number
}

func (s *stage) stepWithHindsight(ctx context.Context, p *Period) error {
	a := s.lookahead
	a.absorb(p)
	if !a.release(p) && p.Phase == History {
		return nil // it only brought readings of later periods
	}
	if err := s.preview(ctx, p); err != nil {
		return err
	}
	s.current = s.newStep(ctx, p, &s.mint)
	s.current.Edition = a.edition
	return s.runAll(&s.current, p, slices.Clip(a.previews))
}

// absorb takes in a period's incoming readings, which are later than any that wait.
func (a *lookahead) absorb(p *Period) {
	old := len(a.waiting)
	for i, stream := range a.streams {
		a.graph.Clock.eachPeriod(p.Batches[a.graph.InputOf(stream.ID)], func(period int64, part *tuple.Batch) {
			at := old
			for at < len(a.waiting) && a.waiting[at].number < period {
				at++
			}
			if at == len(a.waiting) || a.waiting[at].number > period {
				a.waiting = slices.Insert(a.waiting, at, waitingPeriod{period, make([]*tuple.Batch, len(a.streams))})
			}
			a.waiting[at].readings[i] = part
		})
	}
}

// release gives a period its own readings, and reports whether it has any.
func (a *lookahead) release(p *Period) bool {
	if a.first() != p.Number {
		return false
	}
	a.give(p, a.waiting[0])
	a.waiting[0] = waitingPeriod{}
	a.waiting = a.waiting[1:]
	a.previews = a.previews[min(1, len(a.previews)):]
	return true
}

func (a *lookahead) give(p *Period, waiting waitingPeriod) {
	for i, readings := range waiting.readings {
		if readings != nil {
			p.Batches[a.streams[i].ID] = readings
		}
	}
}

// preview runs the nodes before the clean block, which keep no state, on each
// waiting period that has no preview yet.
func (s *stage) preview(ctx context.Context, now *Period) error {
	a := s.lookahead
	block := slices.IndexFunc(s.operators, func(o started) bool { return o.cleans })
	if block < 0 {
		return nil
	}
	for i, table := range a.tables {
		if a.seen[i] != now.Batches[table.ID] {
			a.seen[i] = now.Batches[table.ID]
			a.previews = nil
			a.edition++
		}
	}
	for _, waiting := range a.waiting[len(a.previews):] {
		p := s.graph.NewPeriod(waiting.number, Running, s.dict)
		a.give(p, waiting)
		for i, table := range a.tables {
			p.Batches[table.ID] = a.seen[i]
		}
		s.fillIn(p)
		s.current = s.newStep(ctx, p, new(probops.Mint))
		for _, operator := range s.operators[:block] {
			if err := operator.run(&s.current, p); err != nil {
				return err
			}
		}
		preview := Preview{Period: p.Number}
		for _, id := range s.operators[block].node.Inputs {
			preview.Batches = append(preview.Batches, p.Batches[id])
		}
		a.previews = append(a.previews, preview)
	}
	return nil
}

// Snapshot writes the readings that wait.
func (a *lookahead) Snapshot(e *snapshot.Encoder) {
	e.Len(len(a.waiting))
	for _, waiting := range a.waiting {
		e.Int(waiting.number)
		for _, readings := range waiting.readings {
			e.Bool(readings != nil)
			if readings != nil {
				e.Batch(readings)
			}
		}
	}
}

// Restore reads what Snapshot wrote.
func (a *lookahead) Restore(d *snapshot.Decoder) {
	for range d.Len() {
		waiting := waitingPeriod{number: d.Int(), readings: make([]*tuple.Batch, len(a.streams))}
		for i, stream := range a.streams {
			if d.Bool() {
				waiting.readings[i] = d.Batch(stream.Schema)
			}
		}
		a.waiting = append(a.waiting, waiting)
	}
}
