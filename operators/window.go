package operators

import (
	"slices"

	"github.com/surmise-spe/surmise/internal/core/snapshot"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// Time, or a group's count of rows, is cut into panes: the longest pieces of
// which every window is a whole number (Li and others, "No pane, no gain", 2005).
// Each group keeps a history of its panes.

// A window is what time windows and row windows have in common.
type window[S any] struct {
	reduction[S]
	size, every, paneSize int64
	relation              runtime.ID
	open                  *registry[*windowGroup[S]]
}

// A windowGroup is one group's part of the windows that are still open.
type windowGroup[S any] struct {
	history[S]
	// last is the period or the row of the last tuple. If the group counts its own
	// rows, it is their number.
	last int64
	// refs names the tuples, and panes says where each is.
	refs  []runtime.Ref
	panes []int64
}

func newWindow[S any](base reduction[S], g Grouping, env runtime.Env) window[S] {
	w := window[S]{reduction: base, size: g.Window.Size, every: g.Window.Every, relation: env.Inputs[0].ID}
	w.paneSize = greatestCommonDivisor(w.size, w.every)
	w.open = newRegistry(pick(env.Inputs[0].Schema, g.By), func() *windowGroup[S] {
		if g.Window.separable {
			return &windowGroup[S]{history: base.NewHistory()}
		}
		return &windowGroup[S]{history: &tupleHistory[S]{reducer: base.reducer, tuples: newBuilder(base.none.Schema, env.Dict)}}
	})
	return w
}

func greatestCommonDivisor(a, b int64) int64 {
	if b == 0 {
		return a
	}
	return greatestCommonDivisor(b, a%b)
}

// pane returns the pane that holds a period or a row.
func (w *window[S]) pane(position int64) int64 { return runtime.FloorDiv(position, w.paneSize) }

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

// close adds a group's result for the window that ends just before end.
func (w *window[S]) close(f *firing, times []tuple.Value, group int, end int64) {
	g := w.open.items[group]
	g.forget(w.pane(end - w.size))
	w.emit(f, times, w.open.keys, group, g.Total(f.solver), slices.Clip(g.refs))
	g.forget(w.pane(end - w.size + w.every))
}

// closeAll is close for every group in the window, and reports whether there was any.
func (w *window[S]) closeAll(f *firing, times []tuple.Value, end int64) bool {
	first := end - w.size
	w.open.prune(func(g *windowGroup[S]) bool { return g.last < first })
	hasGroups := len(w.open.items) > 0
	for group := range w.open.items {
		w.close(f, times, group, end)
	}
	w.open.prune(func(g *windowGroup[S]) bool { return g.last < first+w.every })
	return hasGroups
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
	lastRunning int64
}

func (w *timeWindow[S]) work(f *firing) (*tuple.Batch, error) {
	operands, err := w.begin(f)
	if err != nil {
		return nil, err
	}
	if f.Phase == runtime.Running {
		w.lastRunning = f.Period
	}
	for i, number := range w.register() {
		g := w.open.items[number]
		rows := w.groups.Of(int32(i))
		g.Add(f.solver, w.pane(f.Period), operands, rows)
		g.last = f.Period
		if f.Trace != nil {
			g.remember(w.pane(f.Period), f.inputs[0], rows)
		}
	}
	end := f.Period + 1
	if end%w.every == 0 {
		times := []tuple.Value{f.Start, f.env.Clock.Start(end - w.size), f.env.Clock.Start(end)}
		if !w.closeAll(f, times, end) && w.lastRunning >= end-w.size {
			w.emitNothing(f, times)
		}
	}
	return w.out.Batch, nil
}

// Due is the next closing, if that can have a result. While draining, an empty
// window has one only if it began before the input ended.
func (w *timeWindow[S]) Due(from int64, phase runtime.Phase) int64 {
	closing := runtime.NextTrigger(from, w.every)
	covered := phase == runtime.Running || w.lastRunning > closing-w.size
	if len(w.open.items) > 0 || w.answersNothing && covered {
		return closing
	}
	return runtime.Never
}

func (w *timeWindow[S]) Snapshot(e *snapshot.Encoder) {
	w.window.Snapshot(e)
	e.Int(w.lastRunning)
}

func (w *timeWindow[S]) Restore(d *snapshot.Decoder) {
	w.window.Restore(d)
	w.lastRunning = d.Int()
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
			w.closeAll(f, in.Cols[0][row:row+1], w.rows)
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
