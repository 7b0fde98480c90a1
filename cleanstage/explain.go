package cleanstage

import (
	"fmt"
	"math"
	"slices"

	"github.com/surmise-spe/surmise/cleanstage/internal/match"
	"github.com/surmise-spe/surmise/cleanstage/internal/solver"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// An explainer adds one period's links to the trace.
type explainer struct {
	*stage
	trace *runtime.Trace
	// causes holds, by variable, the equation that lowered it most.
	causes map[int32]cause
}

// A cause is an equation that lowered a variable by some factor.
type cause struct {
	origin
	name, detail string
	factor       float64
}

// unmoved is how near to 1 a scale is if its equation changed nothing worth telling.
const unmoved = 1e-7

func (st *stage) explain(solution solver.Solution) {
	e := explainer{stage: st, trace: st.env.Step.Trace, causes: make(map[int32]cause)}
	for _, s := range st.streams {
		e.explainReadings(s)
		e.explainFixUps(s)
	}
	explained := make(map[origin]bool)
	for i, scale := range solution.Scales {
		if math.Abs(scale-1) > unmoved {
			o := st.equations.origins[i]
			e.explainEquation(o, st.equations.Variables(i), scale)
			explained[origin{rule: o.rule, binding: o.binding}] = true
		}
	}
	for _, r := range st.inclusions {
		for binding := range r.matcher.Bindings() {
			if !explained[origin{rule: r, binding: binding}] {
				e.explainSupport(r, binding)
			}
		}
	}
	for _, s := range st.streams {
		e.explainHandOver(s)
		e.explainDropped(s)
	}
}

// explainReadings links each tuple to its reading. A model does that itself.
func (e explainer) explainReadings(s *stream) {
	for row := range s.readings {
		if s.model == nil && s.outRow(row) >= 0 {
			variable := []int32{s.Base + row}
			e.trace.Add(runtime.Link{Outputs: e.outputs(variable), Inputs: e.inputs(variable), Role: runtime.Input})
		}
	}
}

// explainFixUps links each run of fix-ups to the premise that called for it.
func (e explainer) explainFixUps(s *stream) {
	for next := 0; next < len(s.fixUps); {
		f := s.fixUps[next]
		var variables []int32
		for ; next < len(s.fixUps) && s.fixUps[next] == f; next++ {
			variables = append(variables, s.Base+s.readings+int32(next))
		}
		how := "added with prior " + number(f.prior)
		if f.candidates > 1 {
			how += fmt.Sprintf(", as one of %d candidates", f.candidates)
		}
		r := f.rule
		finding := r.finding(f.binding, e.equations.Priors, false)
		e.link(runtime.Link{
			Outputs: e.outputs(variables),
			Inputs:  e.premise(r, f.binding),
			Role:    runtime.Premise,
			Rule:    r.Name,
			Detail:  fmt.Sprintf("never read: %s but had %s, so this was %s", r.demand(f.binding), finding, how),
		})
	}
}

// explainEquation tells how an equation moved its variables.
func (e explainer) explainEquation(o origin, variables []int32, scale float64) {
	if o.form == exclusivity {
		e.explainExclusivity(o, variables, scale)
		return
	}
	r := o.rule
	situation := e.situation(r, o.binding) + ", so "
	switch o.form {
	case upperBound:
		detail := situation + r.effectOnTerms("each", scale)
		e.lower(variables, cause{o, r.Name, detail, scale})
		e.linkBinding(o, variables, variables, detail)
	case premiseCap:
		detail := situation + effect("it", scale)
		e.lower(variables, cause{o, r.Name, detail, scale})
		e.linkBinding(o, variables, nil, detail)
	case sharedDoubt:
		detail := e.text(variables[0]) + " and " + e.text(variables[1]) +
			" rule each other out and share the doubt, so " + effect("each", scale)
		e.lower(variables, cause{o, r.Name, detail, scale})
		e.linkBinding(o, variables, variables, detail)
	case lowerBound:
		e.linkBinding(o, variables, variables, situation+r.effectOnTerms("each", scale))
	case givingWay:
		class := r.matcher.Class(o.binding)
		k, _ := r.limit(class)
		factor := math.Pow(scale, -k*r.matcher.Weight(o.binding)/r.unit(class))
		yielding := r.matcher.PremiseVariables(nil, o.binding)
		supports := slices.DeleteFunc(slices.Clone(variables), func(v int32) bool { return slices.Contains(yielding, v) })
		detail := situation + effect("it", factor)
		e.lower(yielding, cause{o, r.Name, detail, factor})
		e.linkBinding(o, yielding, supports, detail)
		e.linkBinding(o, supports, supports, situation+r.effectOnTerms("each of those", scale))
	}
}

func (e explainer) explainExclusivity(o origin, variables []int32, scale float64) {
	name := "exclusive"
	s, _ := e.locate(variables[0])
	if s.model != nil {
		name = s.modelKeyword()
	}
	detail := "these are alternatives, which share a probability of 1, so " + effect("each", scale)
	e.lower(variables, cause{o, name, detail, scale})
	e.link(runtime.Link{
		Outputs: e.outputs(variables), Inputs: e.inputs(variables), Role: runtime.Rival, Rule: name, Detail: detail,
	})
}

// situation says what a binding asked for, and what it found.
func (e explainer) situation(r *rule, binding int32) string {
	return r.demand(binding) + " and had " + r.finding(binding, e.equations.Priors, true)
}

// explainSupport tells what let a premise of this period stand.
func (e explainer) explainSupport(r *rule, binding int32) {
	class := r.matcher.Class(binding)
	premise := r.matcher.PremiseVariables(nil, binding)
	_, hasLimit := r.limit(class)
	if len(premise) > 0 && hasLimit {
		supports := e.equations.variablesOf(r.counted, r.supports(class).Rows)
		e.linkBinding(origin{r, binding, givingWay}, premise, supports, e.situation(r, binding))
	}
}

// linkBinding links some variables to the others of their equation, to the fixed
// tuples that it counted, and to its premise.
func (e explainer) linkBinding(o origin, variables, others []int32, detail string) {
	outputs := e.outputs(variables)
	if len(outputs) == 0 {
		return
	}
	r := o.rule
	role := runtime.Rival
	if r.sense == solver.AtLeast {
		role = runtime.Support
	}
	counted := runtime.Link{Outputs: outputs, Inputs: e.inputs(others), Role: role, Rule: r.Name, Detail: detail}
	if r.matcher.Counted().IsRaw() {
		counted.Inputs = r.fixedRefs(o.binding)
		e.link(counted)
	} else {
		e.link(counted)
		e.link(runtime.Link{Outputs: outputs, Inputs: r.fixedRefs(o.binding), Role: runtime.Earlier, Rule: r.Name})
	}

	own := e.inputs(variables)
	premise := slices.DeleteFunc(e.premise(r, o.binding), func(ref runtime.Ref) bool { return slices.Contains(own, ref) })
	unlinked := slices.DeleteFunc(slices.Clone(variables), func(v int32) bool { return e.wasCalledFor(v, o) })
	e.link(runtime.Link{Outputs: e.outputs(unlinked), Inputs: premise, Role: runtime.Premise, Rule: r.Name})
}

// wasCalledFor reports whether a variable is a binding's own fix-up, which has a link
// to that premise already.
func (e explainer) wasCalledFor(variable int32, o origin) bool {
	s, row := e.locate(variable)
	if row < s.readings {
		return false
	}
	f := s.fixUps[row-s.readings]
	return f.rule == o.rule && f.binding == o.binding
}

// link adds a link, unless it is about nothing or says nothing.
func (e explainer) link(link runtime.Link) {
	if len(link.Outputs) > 0 && (len(link.Inputs) > 0 || link.Detail != "") {
		e.trace.Add(link)
	}
}

func (e explainer) lower(variables []int32, c cause) {
	for _, v := range variables {
		if worst, ok := e.causes[v]; !ok || c.factor < worst.factor {
			e.causes[v] = c
		}
	}
}

// explainDropped gives each reading that has no cleaned tuple a link with no
// outputs, and another to whatever made a constraint drop it.
func (e explainer) explainDropped(s *stream) {
	for row := range s.readings {
		if s.outRow(row) >= 0 || s.rawRow(row) < 0 {
			continue
		}
		c, hasCause := e.causes[s.Base+row]
		if !hasCause {
			c.detail = "its prior was below " + number(match.Negligible)
		}
		raw := e.inputs([]int32{s.Base + row})
		e.trace.Add(runtime.Link{Inputs: raw, Role: runtime.Input, Rule: c.name, Detail: "dropped: " + c.detail})
		if c.rule == nil {
			continue
		}
		reasons := slices.Concat(e.premise(c.rule, c.binding), c.rule.fixedRefs(c.binding))
		reasons = slices.DeleteFunc(reasons, func(ref runtime.Ref) bool { return ref == raw[0] })
		if len(reasons) > 0 {
			detail := "dropped " + e.text(s.Base+row) + ": " + c.detail
			e.trace.Add(runtime.Link{Inputs: reasons, Role: runtime.Premise, Rule: c.name, Detail: detail})
		}
	}
}

// text names a variable's tuple, as in "seen(sid=S2, bid=b4)".
func (st *stage) text(variable int32) string {
	s, row := st.locate(variable)
	tuples := &tuple.Batch{Schema: s.Schema, Dict: st.env.Dict, Len: s.Len, Cols: s.Cols}
	return match.Text(tuples, s.Name, row, s.identities.columns, st.env.Clock.Zone)
}

// outputs names the cleaned tuples of those variables that have one.
func (e explainer) outputs(variables []int32) []runtime.Ref {
	var refs []runtime.Ref
	for _, v := range variables {
		s, row := e.locate(v)
		if s.outRow(row) >= 0 {
			refs = append(refs, s.lastingRef(row))
		}
	}
	return refs
}

// inputs names some variables as they were read, or else as they were added. A
// fix-up that was dropped has no name.
func (e explainer) inputs(variables []int32) []runtime.Ref {
	var refs []runtime.Ref
	for _, v := range variables {
		s, row := e.locate(v)
		if s.rawRow(row) >= 0 {
			refs = append(refs, runtime.Ref{Relation: s.Raw.ID, Period: e.env.Step.Period, Row: s.rawRow(row)})
		} else if s.outRow(row) >= 0 {
			refs = append(refs, s.lastingRef(row))
		}
	}
	return refs
}

// premise names the tuples of a binding, and then its witnesses.
func (e explainer) premise(r *rule, binding int32) []runtime.Ref {
	refs := e.inputs(r.matcher.PremiseVariables(nil, binding))
	for _, t := range slices.Concat(r.matcher.Premise(binding), r.matcher.Witnesses(binding)) {
		for _, ref := range e.name(t) {
			if ref.Row >= 0 && !slices.Contains(refs, ref) {
				refs = append(refs, ref)
			}
		}
	}
	return refs
}

func (e explainer) name(t match.Tuple) []runtime.Ref {
	if t.IsVariable() {
		return e.inputs([]int32{t.Variable()})
	}
	return []runtime.Ref{t.Ref()}
}

// fixedRefs names the fixed tuples that a binding's SELECT matches.
func (r *rule) fixedRefs(binding int32) []runtime.Ref {
	var refs []runtime.Ref
	for _, term := range r.matcher.FixedTerms(binding) {
		if term.Ref().Row >= 0 {
			refs = append(refs, term.Ref())
		}
	}
	return refs
}
