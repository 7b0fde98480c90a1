package cleanstage

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/surmise-spe/surmise/cleanstage/internal/solver"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// noteConflicts reports, for each inclusion, the bindings that could not be met.
func (st *stage) noteConflicts(solution solver.Solution) {
	for _, r := range st.inclusions {
		note := runtime.Note{Kind: runtime.Conflicts, Subject: r.Name}
		for _, shortfall := range solution.Shortfalls {
			o := st.equations.origins[shortfall.Equation]
			if o.rule != r || shortfall.By <= slack {
				continue
			}
			if note.Count++; note.Count == 1 {
				note.Detail = fmt.Sprintf("at %s, %s, and falls short by %s", st.clock.Text(st.step.Period), r.demand(o.binding), number(shortfall.By))
			}
		}
		st.step.Note(note)
	}
}

// demand says what a binding asks for, as in "books(bid=b34) needs at least 1".
func (r *rule) demand(binding int32) string {
	k, _ := r.limit(r.class[binding])
	verb := "needs at least"
	if r.sense == solver.AtMost {
		verb = "allows at most"
	}
	text := fmt.Sprintf("%s %s %s in %s", r.bindingText(binding), verb, number(k), r.counted.Name)
	if confidence := r.Confidence * r.weight(binding); confidence < 1-slack {
		text += " with confidence " + number(confidence)
	}
	return text
}

func (r *rule) bindingText(binding int32) string {
	if len(r.ForAll.From) == 0 {
		return "the period"
	}
	tuples := make([]string, len(r.ForAll.From))
	for i, alias := range r.ForAll.From {
		tuples[i] = r.views[alias].text(r.bindings.rows[alias][binding])
	}
	return strings.Join(tuples, " with ")
}

// text names a tuple by its key, and by the other columns that the constraint reads.
func (v *view) text(row int32) string {
	columns := v.Key
	if v.stream != nil {
		columns = v.stored[1:]
	} else if len(columns) == 0 {
		columns = allColumns(v.Schema)
	}
	text := tupleText(&v.batch, v.Name, row, columns, v.scope.clock.Zone)
	if row < v.past {
		text += " at " + v.scope.clock.Text(v.period(row))
	}
	return text
}

func tupleText(batch *tuple.Batch, name string, row int32, columns []int, zone *time.Location) string {
	cells := make([]string, len(columns))
	for i, c := range columns {
		if cells[i] = batch.Schema[c].Name + "=null"; batch.Cols[c][row] != tuple.Null {
			cells[i] = batch.Schema[c].Name + "=" + batch.Text(int(row), c, zone)
		}
	}
	return name + "(" + strings.Join(cells, ", ") + ")"
}

// finding says what a binding's SELECT matched, as in "20 readings and 1 fix-up,
// which weigh 20.33".
func (r *rule) finding(binding int32, priors []float64, withFixUps bool) string {
	class, v := r.class[binding], r.counted
	rows := r.matched(class)
	if r.sense == solver.AtLeast {
		rows = r.supports(class)
	}
	var readings, tracked, fixUps int
	var sum float64
	for _, row := range rows {
		switch {
		case v.stream.rawRow(row-v.past) >= 0:
			readings++
		case v.wasRead(row):
			tracked++
		case withFixUps:
			fixUps++
		default:
			continue
		}
		sum += priors[v.variable(row)]
	}
	parts := []string{plural(readings, "reading")}
	if tracked > 0 {
		parts = append(parts, plural(tracked, "tracked tuple"))
	}
	if fixUps > 0 {
		parts = append(parts, plural(fixUps, "fix-up"))
	}
	text := strings.Join(parts, " and ")
	if math.Abs(sum-float64(readings+tracked+fixUps)) > slack {
		text += ", weighing " + number(sum) + " in all"
	}
	if v.reach > 0 {
		text += " now, and " + number(r.matchedHistory(class)) + " earlier"
	}
	return text
}

// effect says what an equation's scale did to some tuples.
func effect(tuples string, scale float64) string {
	switch {
	case scale == 0:
		return tuples + " fell to 0"
	case math.IsInf(scale, 1):
		return tuples + " rose as far as possible"
	}
	return tuples + " was scaled by " + number(scale)
}

func plural(n int, noun string) string {
	switch n {
	case 0:
		return "no " + noun
	case 1:
		return "1 " + noun
	}
	return strconv.Itoa(n) + " " + noun + "s"
}

// number writes a figure to four significant digits, or whole if it is large.
func number(x float64) string {
	if math.Abs(x) >= 1000 {
		return strconv.FormatFloat(x, 'f', 0, 64)
	}
	return strconv.FormatFloat(x, 'g', 4, 64)
}
