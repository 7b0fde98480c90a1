package stages

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/surmise-spe/surmise/internal/core/partition"
	"github.com/surmise-spe/surmise/internal/core/snapshot"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/probops"
	"github.com/surmise-spe/surmise/runtime"
)

// Combiner is the stage, on one key, that runs the operators which need every
// partition. It runs a round once all of them have reported on it.
func (p *Program) Combiner(ctx context.Context, v *Visit) error {
	placed := p.Diagram.Placement
	source := &shipments{blocks: newRegister(), memory: eventMemory(placed.Apart)}
	g := p.combined
	if len(placed.Shipped) > 0 {
		g.Query = slices.Insert(slices.Clone(g.Query), 0, runtime.Node{Name: "the partitions", Plan: source, Outputs: placed.Shipped})
	}
	r, d := p.restore(v, &g, p.outputs.combined)
	if len(v.State) > 0 {
		source.blocks.restore(d)
	}
	if d.Err() != nil {
		return d.Err()
	}
	for len(v.Messages) > 0 {
		round := v.Messages[0]
		if round.Round != r.round+1 || int64(v.count()) < round.Partitions {
			break
		}
		if err := source.receive(v.take()); err != nil {
			return err
		}
		if err := r.run(ctx, round); err != nil {
			return err
		}
	}
	if v.Now == End && len(v.Messages) > 0 {
		return fmt.Errorf("not every partition reported on round %d", r.round+1)
	}
	e, err := r.snapshot()
	source.blocks.snapshot(e)
	v.State = e.Data()
	return err
}

// shipments is the operator through which the partitions' tuples enter the
// combiner's graph. It is due whenever one of them has any.
type shipments struct {
	runtime.Stateless
	env    runtime.Env
	blocks *register
	memory int64
	// queue is in order of period, and then of partition.
	queue []shipment
}

// A shipment is one partition's tuples of one period.
type shipment struct {
	partition string
	period    int64
	tuples    []byte
}

func (s *shipments) receive(reports []Message) error {
	for _, report := range reports {
		d := snapshot.NewDecoder(report.Data, nil)
		for d.More() {
			s.queue = append(s.queue, shipment{partition: report.Partition, period: d.Int(), tuples: d.Bytes()})
		}
		if d.Err() != nil {
			return d.Err()
		}
	}
	slices.SortStableFunc(s.queue, func(a, b shipment) int { return cmp.Compare(a.period, b.period) })
	return nil
}

func (*shipments) Spec() runtime.Spec {
	return runtime.Spec{Operator: "Shipments", Trigger: runtime.OnePeriod(), Ratio: runtime.ManyToMany}
}

func (s *shipments) Start(env runtime.Env) runtime.Operator {
	s.env = env
	return s
}

func (s *shipments) Due(int64, runtime.Phase) int64 {
	if len(s.queue) == 0 {
		return runtime.Never
	}
	return s.queue[0].period
}

func (s *shipments) Step(step *runtime.Step, _ []*tuple.Batch) ([]*tuple.Batch, error) {
	parts := make([][]*tuple.Batch, len(s.env.Outputs))
	events := make([]probops.Builder, len(s.env.Outputs))
	for i, relation := range s.env.Outputs {
		parts[i] = append(parts[i], tuple.NewBatch(relation.Schema, s.env.Dict))
	}
	for ; len(s.queue) > 0 && s.queue[0].period <= step.Period; s.queue = s.queue[1:] {
		d := snapshot.NewDecoder(s.queue[0].tuples, s.env.Dict)
		d.RenameEvents(s.blocks.renamer(s.queue[0].partition, step.Period, s.memory))
		for i, relation := range s.env.Outputs {
			part := d.Batch(relation.Schema)
			for row := range part.Len {
				events[i].Append(part.Events.At(row))
			}
			parts[i] = append(parts[i], part)
		}
		if d.Err() != nil {
			return nil, d.Err()
		}
	}
	out := make([]*tuple.Batch, len(parts))
	for i := range out {
		out[i] = partition.Concat(parts[i])
		out[i].Events = events[i].Events()
	}
	return out, nil
}
