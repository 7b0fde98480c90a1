package operators

import (
	"cmp"
	"slices"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// Likeliest keeps the most probable tuple of each group in each period, with all
// its columns and its own event. Of equals, it keeps the first.
type Likeliest struct {
	By        []int
	Arguments []runtime.Parameter
}

// Spec implements [runtime.Plan].
func (l Likeliest) Spec() runtime.Spec {
	return eachPeriod("Likeliest", runtime.ManyToOne, l.Arguments, runtime.OnePeriod())
}

// Sources implements [Plan].
func (Likeliest) Sources(inputs []runtime.Relation) []Source { return copiedWhole(inputs, 0) }

// Partitioning implements [Plan].
func (l Likeliest) Partitioning() Partitioning {
	p := byColumns(l.By)
	p.Ordered = true
	return p
}

// Analyse implements [Plan].
func (l Likeliest) Analyse(inputs []Dependence) (Plan, Dependence) { return l, inputs[0] }

// Linking implements [Plan].
func (Likeliest) Linking() Linking { return Linking{Joint: NoJoint} }

// EventMemory implements [Plan].
func (Likeliest) EventMemory() int64 { return 0 }

// ReadsP implements [Plan].
func (Likeliest) ReadsP() bool { return true }

// Worlds implements [Plan].
func (Likeliest) Worlds() Worlds { return Worlds{} }

// Start implements [runtime.Plan].
func (l Likeliest) Start(env runtime.Env) runtime.Operator {
	return start(env, &chooser{groups: newGrouper(l.By)})
}

type chooser struct {
	runtime.Stateless
	runtime.Reactive
	groups *grouper
}

func (c *chooser) work(f *firing) (*tuple.Batch, error) {
	in := f.inputs[0]
	c.groups.group(in.Batch)
	best := make([]int32, c.groups.Len())
	for group := range best {
		best[group] = slices.MaxFunc(c.groups.Of(int32(group)), func(a, b int32) int {
			return cmp.Compare(in.Events.P(int(a)), in.Events.P(int(b)))
		})
	}
	chosen := slices.Clone(best)
	slices.Sort(chosen) // back into order of time
	if f.Trace != nil {
		for group, winner := range best {
			row, _ := slices.BinarySearch(chosen, winner)
			f.link(runtime.Rival, in.refs(without(c.groups.Of(int32(group)), winner)...), int32(row))
		}
	}
	return f.gather(in, chosen), nil
}
