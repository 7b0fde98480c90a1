package operators

import (
	"cmp"
	"math"
	"slices"

	"github.com/surmise-spe/surmise/internal/core/snapshot"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/probops"
	"github.com/surmise-spe/surmise/runtime"
)

// A keyed operator keeps a state S for each group, with a timer. A period costs in
// proportion to the groups that have tuples, whose timers fire, or whose thing is
// being tracked. The others are not looked at.
type keyed[S any] struct {
	machine machine[S]
	keying
	timeline
	chain *chain // nil unless periods are linked

	groups    *registry[*group[S]]
	timers    timers[*group[S]]
	following []*group[S]
	serials   int64
	period    int64 // the last that was stepped
	// sweepAt is the number of groups at which those that have lapsed are dropped.
	sweepAt int

	// These are for the period in hand.
	out      *builder
	ranks    []int64 // the serial of each result's group
	visits   []*group[S]
	arrived  arrivals
	visitors []int32 // for each of those, its group's place in visits
	byVisit  tuple.Groups
	scratch  arrivals
	// checksum keeps the reads of prefetch from being optimised away.
	checksum int64
}

// keying says how a keyed operator groups its inputs, and when its timers fire.
type keying struct {
	// keys lists the columns of each input.
	keys    [][]int
	linkage *Linkage
	// dependence is that of the inputs together.
	dependence Dependence
	// drains means that timers fire after the input has ended. Otherwise they wait
	// for it to go on.
	drains bool
	// ordersVisits means that the order of visits shows in the results.
	ordersVisits bool
}

// linking returns the property of an operator that spans periods, and has a plan
// that uses their links.
func (k keying) linking(with func(*Linkage) Plan) Linking {
	if k.linkage != nil {
		return Linking{Joint: NoJoint}
	}
	return Linking{Joint: AcrossPeriods, With: with}
}

// openMemory is the memory of events of an operator whose span has no limit.
func (k keying) openMemory() int64 {
	if k.linkage != nil || !k.dependence.uncertain {
		return 0
	}
	return forever
}

// periodCluster returns the cluster of a moment that is a whole period.
func (k keying) periodCluster() int64 {
	if k.dependence.periodsShare {
		return oneCluster
	}
	return noCluster
}

// A machine is what is particular to a keyed operator.
type machine[S any] interface {
	// Visit is called for each group that has tuples, or whose timer has fired.
	Visit(f *firing, g *group[S], tuples arrivals) error
	// Follow is called before that, when the hypotheses of a group's thing change.
	Follow(f *firing, g *group[S], k kernel)
	Encode(*snapshot.Encoder, *S)
	Decode(*snapshot.Decoder, *S)
}

// A group is kept small, so that planning a period's visits stays within the processor's cache.
type group[S any] struct {
	// until is the last period in which the state matters. After it the group has
	// lapsed, and is as good as new. It is at least the period of its last visit.
	until int64
	// wake is when its timer fires, or [runtime.Never].
	wake int64
	// thing is its number in the chain, or noThing.
	thing int32
	// visit is its place in this period's visits, plus 1.
	visit int32
	*groupContents[S]
}

type groupContents[S any] struct {
	// serial orders the groups by when they began.
	serial int64
	state  S
	key    []tuple.Value
}

const minSweep = 64

func newKeyed[S any](m machine[S], how keying, env runtime.Env) *keyed[S] {
	k := &keyed[S]{machine: m, keying: how, timeline: timeline{env.Clock}, period: math.MinInt64, sweepAt: minSweep}
	k.groups = newRegistry(pick(env.Inputs[0].Schema, how.keys[0]), func() *group[S] {
		return &group[S]{until: math.MinInt64, groupContents: new(groupContents[S])}
	})
	if how.linkage != nil {
		k.chain = newChain(how.linkage, env)
	}
	return k
}

func (k *keyed[S]) work(f *firing) (*tuple.Batch, error) {
	if err := k.step(f); err != nil {
		return nil, err
	}
	return k.result(f), nil
}

// step makes the period's visits.
func (k *keyed[S]) step(f *firing) error {
	k.out = f.newResult()
	k.ranks = k.ranks[:0]
	if len(k.groups.items) >= k.sweepAt {
		k.sweep()
	}
	k.period = f.Period
	if k.chain != nil {
		k.advance(f)
	}
	k.gather(f)
	if k.drains || f.Phase == runtime.Running {
		k.fireTimers(f)
	}
	k.byVisit.Fill(k.visitors, len(k.visits))
	for i, g := range k.visits {
		if i%prefetched == 0 {
			k.prefetch(k.visits[i:min(i+prefetched, len(k.visits))])
		}
		g.visit = 0
		if err := k.machine.Visit(f, g, k.arrivalsOf(int32(i))); err != nil {
			return err
		}
	}
	return nil
}

// prefetched is how many groups are fetched into the cache at once.
const prefetched = 64

// prefetch reads some groups in a tight loop, in which the waits for memory overlap. Among many
// groups in no order, those would otherwise be most of the cost of a visit.
func (k *keyed[S]) prefetch(groups []*group[S]) {
	for _, g := range groups {
		k.checksum += g.serial
	}
}

// advance takes each group that follows a thing into the period in hand.
func (k *keyed[S]) advance(f *firing) {
	running := f.Phase == runtime.Running
	if running {
		k.chain.advance(f)
	}
	k.following = slices.DeleteFunc(k.following, func(g *group[S]) bool {
		if g.until < f.Period {
			g.thing = noThing
		} else if running {
			k.machine.Follow(f, g, k.chain.kernel(g.thing))
			g.thing = k.chain.successors[g.thing]
		}
		if int(g.thing) >= k.chain.now.listed {
			g.thing = noThing
		}
		return g.thing == noThing
	})
}

// gather finds the group of each tuple.
func (k *keyed[S]) gather(f *firing) {
	k.visits = k.visits[:0]
	k.visitors = k.visitors[:0]
	k.arrived = k.arrived[:0]
	for input, cols := range k.keys {
		in := f.inputs[input]
		keys := in.Select(cols)
		k.arrived = slices.Grow(k.arrived, in.Len)
		k.visitors = slices.Grow(k.visitors, in.Len)
		var things []int32
		if k.chain != nil {
			things = k.chain.find(input, in.Batch)
		}
		for row, number := range k.groups.register(keys, in.Len) {
			g := k.groups.items[number]
			if g.until < f.Period {
				k.renew(g, appendKey(g.key[:0], keys, row))
			}
			a := arrival{input: int32(input), row: int32(row), position: k.position(f, in.Cols[0][row]), event: in.Events.At(row)}
			if things != nil && things[row] != noThing {
				k.startFollowing(f, g, things[row])
				a.hypothesis = k.chain.hypothesis(g.thing, a.event)
			}
			k.arrived = append(k.arrived, a)
			k.visitors = append(k.visitors, k.plan(g))
		}
	}
}

func (k *keyed[S]) renew(g *group[S], key []tuple.Value) {
	k.serials++
	*g.groupContents = groupContents[S]{key: key, serial: k.serials}
	*g = group[S]{until: k.period, wake: runtime.Never, thing: noThing, groupContents: g.groupContents}
}

// startFollowing ties a group to its thing. While a group has no tuples and its state
// is the same under every hypothesis, the thing's links can tell it nothing.
func (k *keyed[S]) startFollowing(f *firing, g *group[S], thing int32) {
	if g.thing == noThing {
		g.thing = thing
		k.following = append(k.following, g)
		k.machine.Follow(f, g, k.chain.opening(thing))
	}
}

// plan adds a group to the period's visits, and returns its place.
func (k *keyed[S]) plan(g *group[S]) int32 {
	if g.visit == 0 {
		k.visits = append(k.visits, g)
		g.visit = int32(len(k.visits))
	}
	return g.visit - 1
}

func (k *keyed[S]) fireTimers(f *firing) {
	var woken []*group[S]
	for k.timers.next() <= f.Period {
		period := k.timers.next()
		for _, g := range k.timers.pop() {
			if g.wake != period {
				continue // it was set earlier since
			}
			g.wake = runtime.Never
			if g.visit == 0 && g.until >= f.Period {
				woken = append(woken, g)
			}
		}
	}
	// A restart changes the order of the timers, which must not decide what the solver's
	// budget is spent on.
	if k.ordersVisits || k.dependence.uncertain && k.chain == nil {
		slices.SortFunc(woken, bySerial)
	}
	for _, g := range woken {
		k.plan(g)
	}
}

func bySerial[S any](a, b *group[S]) int { return cmp.Compare(a.serial, b.serial) }

func (k *keyed[S]) arrivalsOf(visit int32) arrivals {
	places := k.byVisit.Of(visit)
	if len(places) == 1 {
		return k.arrived[places[0]:][:1]
	}
	k.scratch = k.scratch[:0]
	inOrder := true
	for i, at := range places {
		k.scratch = append(k.scratch, k.arrived[at])
		inOrder = inOrder && (i == 0 || k.scratch[i-1].position <= k.scratch[i].position)
	}
	if !inOrder {
		slices.SortStableFunc(k.scratch, func(a, b arrival) int { return cmp.Compare(a.position, b.position) })
	}
	return k.scratch
}

// wakeBy has a group visited in a period, if not before. Each visit that is too
// early must ask again.
func (k *keyed[S]) wakeBy(g *group[S], period int64) {
	if period < g.wake {
		g.wake = period
		k.timers.add(period, g)
	}
}

// Due is the first timer, or the next period while a thing is tracked.
func (k *keyed[S]) Due(from int64, phase runtime.Phase) int64 {
	switch {
	case phase == runtime.Running && k.chain != nil && k.chain.now.listed > 0:
		return from
	case phase == runtime.Running || k.drains:
		return max(from, k.timers.next())
	}
	return runtime.Never
}

// hypotheses returns how many a group has.
func (k *keyed[S]) hypotheses(g *group[S]) int {
	if g.thing == noThing {
		return 1
	}
	return len(k.chain.now.rows.Of(g.thing)) + 1
}

// chance returns the probability of what has the given weight under each hypothesis.
func (k *keyed[S]) chance(g *group[S], weights []weight) float64 {
	if len(weights) == 1 {
		return min(1, weights[0].p)
	}
	return k.chain.weigh(g.thing, weights)
}

// event is chance for an event.
func (k *keyed[S]) event(f *firing, g *group[S], weights []weight) probops.Event {
	switch {
	case k.chain == nil:
		return weights[0].asEvent(f.Mint)
	case len(weights) == 1 || f.Phase != runtime.Running: // it has no tuples in this period to rest on
		return weight{p: k.chance(g, weights)}.asEvent(f.Mint)
	}
	return k.chain.event(f, g.thing, weights)
}

// emit adds a result for a group, unless it is impossible, and returns its row.
func (k *keyed[S]) emit(g *group[S], values []tuple.Value, e probops.Event, margin float64) (row int32, ok bool) {
	if !e.Possible() {
		return 0, false
	}
	k.out.add(values, e, margin)
	k.ranks = append(k.ranks, g.serial)
	return int32(k.out.Len - 1), true
}

// linkThing records, if tracing, that a result rests on where its thing is now
// believed to be.
func (k *keyed[S]) linkThing(f *firing, g *group[S], row int32) {
	if f.Trace == nil || g.thing == noThing || f.Phase != runtime.Running {
		return
	}
	f.Trace.Add(runtime.Link{
		Outputs: f.results(row), Inputs: k.chain.now.refs(k.chain.now.rows.Of(g.thing)...), Role: runtime.Rival,
		Detail: "where it is now bears on where it was",
	})
}

// result returns the period's results, in order of time and then of group. Neither they
// nor their links show the order of the visits.
func (k *keyed[S]) result(f *firing) *tuple.Batch {
	times := k.out.Cols[0]
	out := f.sorted(k.out.Batch, func(a, b int32) int {
		return cmp.Or(cmp.Compare(times[a], times[b]), cmp.Compare(k.ranks[a], k.ranks[b]))
	})
	if f.Trace != nil {
		byResult := func(a, b runtime.Link) int { return cmp.Compare(a.Outputs[0].Row, b.Outputs[0].Row) }
		slices.SortStableFunc(f.Trace.Links[f.firstLink:], byResult)
	}
	return out
}

// sweep drops the groups that have lapsed.
func (k *keyed[S]) sweep() {
	k.groups.prune(func(g *group[S]) bool { return g.until <= k.period })
	k.sweepAt = max(minSweep, 2*len(k.groups.items))
}

// lasting returns the groups that matter after the period in hand, in order.
func (k *keyed[S]) lasting() []*group[S] {
	lasting := slices.DeleteFunc(slices.Clone(k.groups.items), func(g *group[S]) bool { return g.until <= k.period })
	slices.SortFunc(lasting, bySerial)
	return lasting
}

func (k *keyed[S]) Snapshot(e *snapshot.Encoder) {
	k.encodeGroups(e, func(g *group[S]) {
		e.Int(g.until - runtime.Never) // so that the usual one is short
		e.Int(g.wake - runtime.Never)
		e.Int(int64(g.thing))
		k.machine.Encode(e, &g.state)
	})
	if k.chain != nil {
		k.chain.snapshot(e)
	}
}

func (k *keyed[S]) Restore(d *snapshot.Decoder) {
	k.decodeGroups(d, func(g *group[S]) {
		g.until = d.Int() + runtime.Never
		k.wakeBy(g, d.Int()+runtime.Never)
		g.thing = int32(d.Int())
		k.machine.Decode(d, &g.state)
		if g.thing != noThing {
			k.following = append(k.following, g)
		}
	})
	if k.chain != nil {
		k.chain.restore(d)
	}
}

func (k *keyed[S]) encodeGroups(e *snapshot.Encoder, encode func(*group[S])) {
	lasting := k.lasting()
	keys := tuple.NewBatch(k.groups.schema, nil)
	for _, g := range lasting {
		keys.AppendRow(g.key...)
	}
	e.Batch(keys)
	for _, g := range lasting {
		encode(g)
	}
}

func (k *keyed[S]) decodeGroups(d *snapshot.Decoder, decode func(*group[S])) {
	k.groups.restore(d, func(g *group[S]) {
		k.renew(g, appendKey(nil, k.groups.keys.Columns(), int(k.serials)))
		decode(g)
	})
}
