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

// Start implements [runtime.Plan].
func (l Likeliest) Start(env runtime.Env) runtime.Operator {
	return start(env, &chooser{groups: newGrouper(l.By)})
}

type chooser struct {
	runtime.Stateless
	runtime.Reactive
	groups *grouper
}

func (c *chooser) work(t *turn) (*tuple.Batch, error) {
	in := t.inputs[0]
	c.groups.group(in.Batch)
	best := make([]int32, c.groups.Len())
	for group := range best {
		best[group] = slices.MaxFunc(c.groups.Of(int32(group)), func(a, b int32) int {
			return cmp.Compare(in.Events.P(int(a)), in.Events.P(int(b)))
		})
	}
	chosen := slices.Clone(best)
	slices.Sort(chosen) // back into order of time
	if t.Trace != nil {
		for group, winner := range best {
			row, _ := slices.BinarySearch(chosen, winner)
			t.link(runtime.Rival, in.refs(without(c.groups.Of(int32(group)), winner)...), int32(row))
		}
	}
	return t.gather(in, chosen), nil
}
