package operators

import (
	"math"
	"slices"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// A Grouping says which tuples an [Aggregate], [CountDistinct] or [Distinct]
// takes together. Their results begin with the time, then "window_start" and
// "window_end" if there is a time window, then the By columns.
type Grouping struct {
	// By does not include the time, column 0.
	By []int
	// Window is the zero value for one period at a time.
	Window Window

	keying
}

// A Window is a span of time or of rows. Size and Every are at least 1.
//
// A time window closes with each period n for which n+1 is a multiple of Every,
// and its results have that period's start as their time. A row window's
// result has the time of the row that closed it.
type Window struct {
	// Unit is runtime.Periods or runtime.Rows.
	Unit        runtime.Unit
	Size, Every int64
	// With a Calendar, Size and Every count its units in place of periods. Longest is
	// then the most periods that a window can have.
	Calendar Calendar
	Longest  int64
	// With a Gap, the windows of an [Aggregate] are sessions, and have no Size or Every.
	Gap Span
	// SharesRows makes a row window count the whole stream's rows, and close for
	// all groups at once. Otherwise each group counts its own.
	SharesRows bool
}

// forever is more periods than any run has, and far from overflow.
const forever = math.MaxInt64 / 4

func (w Window) isSession() bool { return w.Gap.Length > 0 }

// periods returns the most periods that the window can span.
func (w Window) periods() int64 {
	switch {
	case w.Unit == runtime.Rows || w.isSession():
		return forever
	case w.Calendar != NoCalendar:
		return w.Longest
	}
	return w.Size
}

// lag returns the most periods after its last tuple in which a window can close.
func (w Window) lag() int64 {
	switch {
	case w.isSession():
		return w.Gap.Periods
	case w.Unit == runtime.Periods:
		return w.periods() - 1
	}
	return 0
}

// separable reports whether no two of the window's periods, or rows, can depend on
// the same source event.
func (g Grouping) separable() bool {
	return !g.dependence.periodsShare && (g.Window.Unit != runtime.Rows || !g.dependence.rowsShare)
}

// Partitioning implements [Plan].
func (g Grouping) Partitioning() Partitioning {
	byRows := g.Window.Unit == runtime.Rows
	if len(g.By) == 0 && !byRows {
		return Partitioning{Scope: AllTuples}
	}
	p := byColumns(g.By)
	p.Ordered = byRows
	if g.Window.SharesRows {
		p.Obstacle = "a Distinct counts the rows of the whole stream; give it a window of time"
	}
	return p
}

// windowLinking returns the property of an operator that asks whether a value occurs.
func (g Grouping) windowLinking(with func(*Linkage) Plan) Linking {
	switch {
	case g.Window.Unit == runtime.Rows:
		return Linking{Joint: AcrossPeriods}
	case g.Window.periods() <= 1:
		return Linking{Joint: WithinPeriod}
	}
	linking := g.linking(with)
	linking.AnyKeys = true
	return linking
}

func (g Grouping) worlds() Worlds {
	w := Worlds{Linkage: g.linkage}
	if g.Window.Unit == runtime.Rows {
		w.Given = "counts rows that may not exist"
	} else if g.Window.isSession() {
		w.Given = "ends a session when that is likelier than not"
	}
	return w
}

func (g Grouping) sources() []Source {
	times := []Source{derived(0, 0)}
	if g.Window.Unit == runtime.Periods {
		times = slices.Repeat(times, 3)
	}
	return append(times, copied(0, g.By...)...)
}

func (g Grouping) schema(in tuple.Schema) tuple.Schema {
	schema := tuple.Schema{in[0]}
	if g.Window.Unit == runtime.Periods {
		schema = append(schema, tuple.Column{Name: "window_start", Type: in[0].Type})
		schema = append(schema, tuple.Column{Name: "window_end", Type: in[0].Type})
	}
	return append(schema, pick(in, g.By)...)
}

func (g Grouping) spec(operator string, arguments []runtime.Parameter) runtime.Spec {
	spec := eachPeriod(operator, runtime.ManyToOne, arguments, runtime.OnePeriod())
	w := g.Window
	switch {
	case w.isSession():
		spec.Windows[0] = runtime.Extent{Unit: runtime.Carried}
		spec.Timeout = w.Gap.Periods
	case w.Calendar != NoCalendar:
		spec.Windows[0] = lastPeriods(w.Longest) // it fires in no fixed rhythm of periods
	case w.Unit != "":
		spec.Windows[0] = runtime.Extent{Unit: w.Unit, Size: w.Size}
		spec.Trigger = runtime.Extent{Unit: w.Unit, Size: w.Every}
	}
	if w.Unit == runtime.Rows && len(g.By) > 0 {
		// A group's last rows may lie any distance back in the stream.
		spec.Windows[0] = runtime.Extent{Unit: runtime.Carried}
	}
	return g.linkage.extend(spec)
}
