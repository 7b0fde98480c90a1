package operators

import (
	"github.com/surmise-spe/surmise/internal/tuple"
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
}

// A Window is a span of periods or of rows. Size and Every are at least 1.
//
// A time window closes with each period n for which n+1 is a multiple of Every,
// and its results have that period's start as their time. A row window counts
// each group's rows apart, and a result has the time of the row that closed it.
type Window struct {
	// Unit is runtime.Periods or runtime.Rows.
	Unit        runtime.Unit
	Size, Every int64

	// separable is set by [Analyse] if no two of the window's periods, or rows,
	// can depend on the same source event.
	separable bool
}

func (g Grouping) schema(in tuple.Schema) tuple.Schema {
	schema := tuple.Schema{in[0]}
	if g.Window.Unit == runtime.Periods {
		schema = append(schema, tuple.Column{Name: "window_start", Type: in[0].Type}, tuple.Column{Name: "window_end", Type: in[0].Type})
	}
	return append(schema, pick(in, g.By)...)
}

func (g Grouping) spec(operator string, arguments []runtime.Parameter) runtime.Spec {
	spec := eachPeriod(operator, runtime.ManyToOne, arguments, runtime.OnePeriod())
	if w := g.Window; w.Unit != "" {
		spec.Windows[0] = runtime.Extent{Unit: w.Unit, Size: w.Size}
		spec.Trigger = runtime.Extent{Unit: w.Unit, Size: w.Every}
	}
	if g.Window.Unit == runtime.Rows && len(g.By) > 0 {
		// A group's last rows may lie any distance back in the stream.
		spec.Windows[0] = runtime.Extent{Unit: runtime.Carried}
	}
	return spec
}
