package cleanstage

import (
	"fmt"
	"math"
	"slices"

	"github.com/surmise-spe/surmise/cleanstage/internal/solver"
	"github.com/surmise-spe/surmise/runtime"
)

// An explainer adds one period's links to the trace.
type explainer struct {
	*stage
	// blame holds, by variable, the equation that lowered it most, and by what factor.
	blame map[int32]blame
}

type blame struct {
	origin
	name, detail string
	factor       float64
}

// unmoved is how near to 1 a scale is if its equation changed nothing worth telling.
const unmoved = 1e-7

func (st *stage) explain(solution solver.Solution) {
	e := explainer{st, make(map[int32]blame)}
	for _, s := range st.streams {
		e.explainSources(s)
	}
	explained := make(map[origin]bool)
	for i, scale := range solution.Scales {
		if o := st.equations.origins[i]; math.Abs(scale-1) > unmoved {
			e.explainEquation(o, st.equations.Variables(i), scale)
			explained[origin{rule: o.rule, binding: o.binding}] = true
		}
	}
	for _, r := range st.inclusions {
		for binding := range int32(r.bindings.n) {
			if !explained[origin{rule: r, binding: binding}] {
				e.explainSupport(r, binding)
			}
		}
	}
	for _, s := range st.streams {
		e.explainDropped(s)
	}
}

// explainSources links each tuple to its reading, or to the premise that called for it.
func (e explainer) explainSources(s *stream) {
	for row := range s.readings {
		if variable := []int32{s.base + row}; s.model == nil && s.outRow(row) >= 0 {
			e.step.Trace.Add(runtime.Link{Outputs: e.outputs(variable), Inputs: e.inputs(variable), Role: runtime.Input})
		}
	}
	for first, end := 0, 0; first < len(s.fixUps); first = end {
		f := s.fixUps[first]
		var variables []int32
		for ; end < len(s.fixUps) && s.fixUps[end] == f; end++ {
			variables = append(variables, s.base+s.readings+int32(end))
		}
		how := "added with prior " + number(f.prior)
		if f.candidates > 1 {
			how += fmt.Sprintf(", as one of %d candidates", f.candidates)
		}
		detail := fmt.Sprintf("never read: %s but had %s, so this was %s", f.rule.demand(f.binding), f.rule.finding(f.binding, e.equations.Priors, false), how)
		e.link(runtime.Link{Outputs: e.outputs(variables), Inputs: e.premise(f.rule, f.binding), Role: runtime.Premise, Rule: f.rule.Name, Detail: detail})
	}
}

// explainEquation tells how an equation moved its variables.
func (e explainer) explainEquation(o origin, variables []int32, scale float64) {
	r := o.rule
	if o.form == exclusivity {
		name := "exclusive"
		if s, _ := e.locate(variables[0]); s.model != nil {
			name = "track"
		}
		detail := "these are alternatives, which share a probability of 1, so " + effect("each", scale)
		e.lower(variables, blame{o, name, detail, scale})
		e.link(runtime.Link{Outputs: e.outputs(variables), Inputs: e.inputs(variables), Role: runtime.Rival, Rule: name, Detail: detail})
		return
	}
	situation := r.demand(o.binding) + " and had " + r.finding(o.binding, e.equations.Priors, true) + ", so "
	switch o.form {
	case upperBound:
		e.lower(variables, blame{o, r.Name, situation + effect("each", scale), scale})
		e.linkBinding(r, o.binding, variables, variables, runtime.Rival, situation+effect("each", scale))
	case premiseCap:
		e.lower(variables, blame{o, r.Name, situation + effect("it", scale), scale})
		e.linkBinding(r, o.binding, variables, nil, runtime.Rival, situation+effect("it", scale))
	case lowerBound:
		e.linkBinding(r, o.binding, variables, variables, runtime.Support, situation+effect("each", scale))
	case givingWay:
		k, _ := r.limit(r.class[o.binding])
		factor, yielding := math.Pow(scale, -k*r.weight(o.binding)), r.premiseVariables(nil, o.binding)
		supports := slices.DeleteFunc(slices.Clone(variables), func(v int32) bool { return slices.Contains(yielding, v) })
		e.lower(yielding, blame{o, r.Name, situation + effect("it", factor), factor})
		e.linkBinding(r, o.binding, yielding, supports, runtime.Support, situation+effect("it", factor))
		e.linkBinding(r, o.binding, supports, supports, runtime.Support, situation+effect("each of those", scale))
	}
}

// explainSupport tells what let a premise of this period stand.
func (e explainer) explainSupport(r *rule, binding int32) {
	class, premise := r.class[binding], r.premiseVariables(nil, binding)
	if _, ok := r.limit(class); len(premise) > 0 && ok {
		detail := r.demand(binding) + " and had " + r.finding(binding, e.equations.Priors, true)
		e.linkBinding(r, binding, premise, e.equations.variablesOf(r.counted, r.supports(class)), runtime.Support, detail)
	}
}

// linkBinding links some variables to the others of their equation, to the
// history that it counted, and to its premise.
func (e explainer) linkBinding(r *rule, binding int32, variables, others []int32, role runtime.Role, detail string) {
	outputs := e.outputs(variables)
	if len(outputs) == 0 {
		return
	}
	e.link(runtime.Link{Outputs: outputs, Inputs: e.inputs(others), Role: role, Rule: r.Name, Detail: detail})
	e.link(runtime.Link{Outputs: outputs, Inputs: r.historyRefs(binding), Role: runtime.Earlier, Rule: r.Name})
	own := e.inputs(variables)
	premise := slices.DeleteFunc(e.premise(r, binding), func(ref runtime.Ref) bool { return slices.Contains(own, ref) })
	unlinked := slices.DeleteFunc(slices.Clone(variables), func(v int32) bool {
		s, row := e.locate(v) // a fix-up has a link to its own premise already
		return row >= s.readings && s.fixUps[row-s.readings].rule == r && s.fixUps[row-s.readings].binding == binding
	})
	e.link(runtime.Link{Outputs: e.outputs(unlinked), Inputs: premise, Role: runtime.Premise, Rule: r.Name})
}

// link adds a link, unless it is about nothing or says nothing.
func (e explainer) link(link runtime.Link) {
	if len(link.Outputs) > 0 && (len(link.Inputs) > 0 || link.Detail != "") {
		e.step.Trace.Add(link)
	}
}

func (e explainer) lower(variables []int32, b blame) {
	for _, v := range variables {
		if worst, ok := e.blame[v]; !ok || b.factor < worst.factor {
			e.blame[v] = b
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
		b, ok := e.blame[s.base+row]
		if !ok {
			b.detail = "its prior was below " + number(negligible)
		}
		raw := e.inputs([]int32{s.base + row})
		e.step.Trace.Add(runtime.Link{Inputs: raw, Role: runtime.Input, Rule: b.name, Detail: "dropped: " + b.detail})
		if b.rule == nil {
			continue
		}
		causes := slices.Concat(e.premise(b.rule, b.binding), b.rule.historyRefs(b.binding))
		if causes = slices.DeleteFunc(causes, func(ref runtime.Ref) bool { return ref == raw[0] }); len(causes) > 0 {
			detail := "dropped " + tupleText(s.batch, s.Name, row, s.identities.columns, e.clock.Zone) + ": " + b.detail
			e.step.Trace.Add(runtime.Link{Inputs: causes, Role: runtime.Premise, Rule: b.name, Detail: detail})
		}
	}
}

// locate returns the stream and the row of a variable.
func (st *stage) locate(variable int32) (*stream, int32) {
	s := st.streams[slices.IndexFunc(st.streams, func(s *stream) bool { return variable < s.base+int32(s.n) })]
	return s, variable - s.base
}

// outputs names the cleaned tuples of those variables that have one.
func (e explainer) outputs(variables []int32) []runtime.Ref {
	var refs []runtime.Ref
	for _, v := range variables {
		if s, row := e.locate(v); s.outRow(row) >= 0 {
			refs = append(refs, s.lastingRef(row))
		}
	}
	return refs
}

// inputs names some variables as they were read, or else as they were added.
func (e explainer) inputs(variables []int32) []runtime.Ref {
	var refs []runtime.Ref
	for _, v := range variables {
		if s, row := e.locate(v); s.rawRow(row) >= 0 {
			refs = append(refs, runtime.Ref{Relation: s.Raw.ID, Period: e.step.Period, Row: s.rawRow(row)})
		} else if s.outRow(row) >= 0 {
			refs = append(refs, s.lastingRef(row))
		}
	}
	return refs
}

// premiseRef names a binding's tuple from a table or from history.
func (r *rule) premiseRef(binding int32, alias int) runtime.Ref {
	return r.views[alias].fixedRef(r.bindings.rows[alias][binding])
}

// historyRefs names the history that a binding's SELECT matches.
func (r *rule) historyRefs(binding int32) []runtime.Ref {
	if r.matchedHistory(r.class[binding]) == 0 {
		return nil
	}
	var one frame
	one.gather(&r.bindings, []int32{binding})
	whole, v := *r.count, r.counted
	whole.skipsHistory = false
	var rows []int32
	whole.run(&one, func(f *frame) { rows = append(rows, f.rows[v.source]...) })
	slices.Sort(rows)
	rows = slices.DeleteFunc(slices.Compact(rows), func(row int32) bool { return row >= v.past || v.refs[row].Row < 0 })
	return gather(nil, v.refs, rows)
}
