package cleanstage

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/surmise-spe/surmise/cleanstage/internal/solver"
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
			if note.Count == 0 {
				when := st.env.Clock.Text(st.env.Step.Period)
				by := shortfall.By * r.unit(r.matcher.Class(o.binding))
				note.Detail = fmt.Sprintf("at %s, %s, and falls short by %s", when, r.demand(o.binding), number(by))
			}
			note.Count++
		}
		st.env.Step.Note(note)
	}
}

// demand says what a binding asks for, as in "books(bid=b34) needs at least 1".
func (r *rule) demand(binding int32) string {
	k, _ := r.limit(r.matcher.Class(binding))
	verb := "needs at least"
	if r.sense == solver.AtMost {
		verb = "allows at most"
	}
	quantity := number(k)
	if r.isSum() {
		quantity += " of " + r.Amount.String()
	}
	text := fmt.Sprintf("%s %s %s in %s", r.bindingText(binding), verb, quantity, r.matcher.Counted().Name)
	confidence := r.Confidence * r.matcher.Weight(binding)
	if confidence < 1-slack {
		text += " with confidence " + number(confidence)
	}
	return text
}

func (r *rule) bindingText(binding int32) string {
	var tuples []string
	for _, t := range r.matcher.Premise(binding) {
		tuples = append(tuples, t.String())
	}
	if len(tuples) == 0 {
		return "the period"
	}
	return strings.Join(tuples, " with ")
}

// finding says what a binding's SELECT matched, as in "20 readings and 1 fix-up,
// weighing 20.33 in all". Priors has one for each variable.
func (r *rule) finding(binding int32, priors []float64, withFixUps bool) string {
	if r.matcher.Counted().IsRaw() {
		return r.findingInRaw(binding)
	}
	s := r.counted
	class := r.matcher.Class(binding)
	terms := r.matcher.Terms(class)
	if r.sense == solver.AtLeast {
		terms = r.supports(class)
	}
	var readings, modelled, fixUps int
	var sum float64
	for i, row := range terms.Rows {
		switch {
		case s.rawRow(row) >= 0:
			readings++
		case row < s.readings:
			modelled++
		case withFixUps:
			fixUps++
		default:
			continue
		}
		sum += terms.Amount(i) * priors[s.Base+row]
	}
	parts := []string{plural(readings, "reading")}
	if modelled > 0 {
		parts = append(parts, plural(modelled, s.modelKeyword()+"ed tuple"))
	}
	if fixUps > 0 {
		parts = append(parts, plural(fixUps, "fix-up"))
	}
	text := strings.Join(parts, " and ") + r.weighing(sum, readings+modelled+fixUps)
	if r.matcher.CountsHistory() {
		text += " now, and " + number(r.matcher.Fixed(class)) + " earlier"
	}
	return text
}

// findingInRaw is finding for a stream as read, as in "3 readings (1 earlier, 2 later)".
func (r *rule) findingInRaw(binding int32) string {
	terms := r.matcher.FixedTerms(binding)
	var earlier, later int
	for _, term := range terms {
		switch period := term.Ref().Period; {
		case period < r.env.Step.Period:
			earlier++
		case period > r.env.Step.Period:
			later++
		}
	}
	text := plural(len(terms), "reading")
	if earlier+later > 0 {
		text += fmt.Sprintf(" (%d earlier, %d later)", earlier, later)
	}
	return text + r.weighing(r.matcher.Fixed(r.matcher.Class(binding)), len(terms))
}

// weighing tells what some tuples add up to, unless that is just their number.
func (r *rule) weighing(sum float64, tuples int) string {
	switch {
	case r.isSum() && tuples > 0:
		return ", adding up to " + number(sum)
	case math.Abs(sum-float64(tuples)) > slack:
		return ", weighing " + number(sum) + " in all"
	}
	return ""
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

// effectOnTerms is effect for the tuples that a rule counts. A SUM scales each to the
// power of its amount.
func (r *rule) effectOnTerms(tuples string, scale float64) string {
	if r.isSum() && scale > 0 && !math.IsInf(scale, 1) {
		return effect("the largest", scale) + ", and each smaller one less"
	}
	return effect(tuples, scale)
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
