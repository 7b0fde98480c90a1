package operators

import (
	"slices"

	"github.com/surmise-spe/surmise/internal/core/snapshot"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// A window is what time windows and row windows have in common. Each group keeps a
// history of its panes.
type window[S any] struct {
	reduction[S]
	slicing
	relation runtime.ID
	open     *registry[*windowGroup[S]]
}

// A windowGroup is one group's part of the windows that are still open.
type windowGroup[S any] struct {
	history[S]
	// last is the unit of time or the row of the last tuple. If the group counts its own
	// rows, it is their number.
	last int64
	// refs names the tuples, and panes says where each is.
	refs  []runtime.Ref
	panes []int64
}

func newWindow[S any](base reduction[S], g Grouping, env runtime.Env) window[S] {
	w := window[S]{reduction: base, slicing: newSlicing(g.Window), relation: env.Inputs[0].ID}
	w.open = newRegistry(pick(env.Inputs[0].Schema, g.By), func() *windowGroup[S] {
		return &windowGroup[S]{history: base.NewHistory(g, env.Dict)}
	})
	return w
}

// register returns the place among the open groups of each of this period's.
func (w *window[S]) register() []int32 {
	return w.open.register(w.groups.keys.Columns(), w.groups.Len())
}

func (g *windowGroup[S]) remember(pane int64, in input, rows []int32) {
	for _, row := range rows {
		g.refs = append(g.refs, in.ref(row))
		g.panes = append(g.panes, pane)
	}
}

// forget drops everything before a pane.
func (g *windowGroup[S]) forget(before int64) {
	g.Expire(before)
	n, _ := slices.BinarySearch(g.panes, before)
	g.refs = g.refs[n:]
	g.panes = g.panes[n:]
}

// take returns a group's contents in the window that ends just before end.
func (w *window[S]) take(f *firing, g *windowGroup[S], end int64) (S, []runtime.Ref) {
	g.forget(w.pane(end - w.size))
	return g.Total(f.solver), slices.Clip(g.refs)
}

// close adds a group's result for that window.
func (w *window[S]) close(f *firing, times []tuple.Value, group int, end int64) {
	g := w.open.items[group]
	summary, refs := w.take(f, g, end)
	w.emit(f, times, w.open.keys.Columns(), group, summary, refs)
	g.forget(w.pane(end - w.size + w.every))
}

// closeAll is close for every group. If there is none, evenEmpty says whether the
// window may still have a result.
func (w *window[S]) closeAll(f *firing, times []tuple.Value, end int64, evenEmpty bool) {
	first := end - w.size
	w.open.prune(func(g *windowGroup[S]) bool { return g.last < first })
	if len(w.open.items) == 0 && !evenEmpty {
		return
	}
	w.emitAll(f, times, w.open.keys, len(w.open.items), func(group int) (S, []runtime.Ref) {
		return w.take(f, w.open.items[group], end)
	})
	w.open.prune(func(g *windowGroup[S]) bool { return g.last < first+w.every })
	for _, g := range w.open.items {
		g.forget(w.pane(first + w.every))
	}
}

func (w *window[S]) Snapshot(e *snapshot.Encoder) {
	w.open.snapshot(e, func(g *windowGroup[S]) {
		g.Snapshot(e)
		e.Int(g.last)
		e.Len(len(g.refs))
		for i, ref := range g.refs {
			encodeRef(e, ref)
			e.Int(g.panes[i])
		}
	})
}

func (w *window[S]) Restore(d *snapshot.Decoder) {
	w.open.restore(d, func(g *windowGroup[S]) {
		g.Restore(d)
		g.last = d.Int()
		for range d.Len() {
			g.refs = append(g.refs, decodeRef(d, w.relation))
			g.panes = append(g.panes, d.Int())
		}
	})
}

// A timeWindow may span any number of tuples, so it names them only while it is
// traced. A replay must begin no later than the window does.
type timeWindow[S any] struct {
	window[S]
	schedule schedule
}

func (w *timeWindow[S]) work(f *firing) (*tuple.Batch, error) {
	operands, err := w.begin(f)
	if err != nil {
		return nil, err
	}
	unit, next := w.schedule.enter(f)
	for i, number := range w.register() {
		g := w.open.items[number]
		rows := w.groups.Of(int32(i))
		g.Add(f.solver, w.pane(unit), operands, rows)
		g.last = unit
		if f.Trace != nil {
			g.remember(w.pane(unit), f.inputs[0], rows)
		}
	}
	if next.period == f.Period {
		w.closeAll(f, w.schedule.times(next), next.end, w.schedule.covers(next))
	}
	return w.out.Batch, nil
}

// Due is the next closing, if that can have a result.
func (w *timeWindow[S]) Due(from int64, phase runtime.Phase) int64 {
	return w.schedule.due(from, phase, len(w.open.items) > 0, w.answersNothing)
}

func (w *timeWindow[S]) Snapshot(e *snapshot.Encoder) {
	w.window.Snapshot(e)
	e.Int(w.schedule.lastRunning)
}

func (w *timeWindow[S]) Restore(d *snapshot.Decoder) {
	w.window.Restore(d)
	w.schedule.lastRunning = d.Int()
}

// A rowWindow counts every tuple that may exist as a row, however unlikely.
type rowWindow[S any] struct {
	runtime.Reactive
	window[S]
}

func (w *rowWindow[S]) work(f *firing) (*tuple.Batch, error) {
	operands, err := w.begin(f)
	if err != nil {
		return nil, err
	}
	in := f.inputs[0]
	numbers := w.register()
	taken := make([]int, len(numbers)) // how many of each group's rows have been added
	seen := make([]int, len(numbers))
	// Going through the rows in order puts the results in order of time.
	for row := range in.Len {
		i := w.groups.groupOf(row)
		g := w.open.items[numbers[i]]
		rows := w.groups.Of(i)
		pane := w.pane(g.last)
		g.last++
		seen[i]++
		if g.last%w.paneSize != 0 && seen[i] < len(rows) {
			continue
		}
		g.Add(f.solver, pane, operands, rows[taken[i]:seen[i]])
		g.remember(pane, in, rows[taken[i]:seen[i]])
		taken[i] = seen[i]
		if g.last%w.every == 0 {
			w.close(f, in.Cols[0][row:row+1], int(numbers[i]), g.last)
		}
	}
	return w.out.Batch, nil
}

// A sharedRowWindow is a rowWindow that counts the rows of all groups together.
type sharedRowWindow[S any] struct {
	runtime.Reactive
	window[S]
	rows int64
}

func (w *sharedRowWindow[S]) work(f *firing) (*tuple.Batch, error) {
	operands, err := w.begin(f)
	if err != nil {
		return nil, err
	}
	in := f.inputs[0]
	key := make([][]tuple.Value, len(w.groups.by))
	one := make([]int32, 1)
	for row := range in.Len {
		// Each closing renumbers the groups, so a row's is looked up only now.
		for i, col := range w.groups.by {
			key[i] = in.Cols[col][row : row+1]
		}
		number := w.open.register(key, 1)[0]
		g := w.open.items[number]
		one[0] = int32(row)
		g.last = w.rows
		g.Add(f.solver, w.pane(w.rows), operands, one)
		g.remember(w.pane(w.rows), in, one)
		w.rows++
		if w.rows%w.every == 0 {
			w.closeAll(f, in.Cols[0][row:row+1], w.rows, false)
		}
	}
	return w.out.Batch, nil
}

func (w *sharedRowWindow[S]) Snapshot(e *snapshot.Encoder) {
	w.window.Snapshot(e)
	e.Int(w.rows)
}

func (w *sharedRowWindow[S]) Restore(d *snapshot.Decoder) {
	w.window.Restore(d)
	w.rows = d.Int()
}
