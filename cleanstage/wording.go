package cleanstage

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/surmise-spe/surmise/cleanstage/internal/solver"
	"github.com/surmise-spe/surmise/internal/tuple"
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
		tuples[i] = r.views[alias].tupleText(r.bindings.rows[alias][binding])
	}
	return strings.Join(tuples, " with ")
}

// tupleText names a tuple by its key, or else by the columns that are at hand.
func (v *view) tupleText(row int32) string {
	var parts []string
	for c, column := range v.Schema {
		isShown := v.stream == nil && len(v.Key) == 0 || c > 0 && isSubset([]int{c}, v.stored) || isSubset([]int{c}, v.Key)
		if !isShown {
			continue
		}
		text := "null"
		if value := v.batch.Cols[c][row]; value != tuple.Null {
			text = v.batch.Text(int(row), c, v.scope.clock.Zone)
		}
		parts = append(parts, column.Name+"="+text)
	}
	text := v.Name + "(" + strings.Join(parts, ", ") + ")"
	if row < v.past {
		text += " at " + v.scope.clock.Text(v.period(row))
	}
	return text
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
