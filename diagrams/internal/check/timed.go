package check

import (
	"fmt"
	"slices"

	"github.com/surmise-spe/surmise/diagrams/internal/source"
	"github.com/surmise-spe/surmise/diagrams/internal/syntax"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/operators"
)

// This file builds the operators that follow groups through time.

// spanOption returns the length of time that an option gives, or none if it is absent.
func (k *call) spanOption(name string) operators.Span {
	if !k.has(name) {
		return operators.Span{}
	}
	periods, excess := k.span(k.options[name].Value, name)
	return operators.Span{Periods: periods, Length: periods*k.graph.Clock.Length - excess}
}

// watch returns the options of Changes and Visits.
func (k *call) watch() (w operators.Watch, ok bool) {
	if k.has("threshold") {
		w.Threshold = k.probability(k.options["threshold"].Value, "threshold")
	}
	if k.has("absence") {
		w.Absence = k.periodsCovering(k.options["absence"].Value, "absence")
	}
	if k.has("shortest") {
		w.Shortest = k.periodsCovering(k.options["shortest"].Value, "shortest")
	}
	w.By, ok = k.by()
	if !k.has("of") {
		return w, ok
	}
	in := k.inputs[0]
	of := k.options["of"].Value
	cols, found := k.groupColumns(in, []*syntax.Expr{of}, "of")
	if !ok || !found {
		return w, false
	}
	w.Of = cols[0]
	if slices.Contains(w.By, w.Of) {
		k.Errorf(of.Span, "%s is among the by columns, so it cannot change", in.Schema[w.Of].Name)
		return w, false
	}
	return w, true
}

// perGroup returns a result that keeps some columns, and has its period's start as its time.
func (k *call) perGroup(plan operators.Plan, schema tuple.Schema, kept ...int) *result {
	kept = slices.DeleteFunc(slices.Clone(kept), func(col int) bool { return col == 0 })
	return &result{plan: plan, schema: schema, origins: inherit(schema, k.inputs[0], kept), aligned: true}
}

func (k *call) changes() *result {
	w, ok := k.watch()
	if !ok {
		return nil
	}
	plan := operators.Changes{Watch: w, First: k.isFirstArithmetic(), Arguments: k.parameters}
	return k.perGroup(plan, plan.Schema(k.inputs[0].Schema), append(w.By, w.Of)...)
}

func (k *call) visits() *result {
	w, ok := k.watch()
	if !ok {
		return nil
	}
	plan := operators.Visits{Watch: w, Arguments: k.parameters}
	return k.perGroup(plan, plan.Schema(k.inputs[0].Schema), append(w.By, w.Of)...)
}

func (k *call) sustained() *result {
	by, ok := k.by()
	if k.required("for") == nil || !ok {
		return nil
	}
	plan := operators.Sustained{By: by, For: k.spanOption("for").Periods, Arguments: k.parameters}
	made := k.perGroup(plan, plan.Schema(k.inputs[0].Schema), by...)
	made.single = len(by) == 0
	return made
}

func (k *call) hold() *result {
	by, _ := k.by()
	k.required("for")
	made := like(k.inputs[0], operators.Hold{By: by, For: k.spanOption("for").Periods, Arguments: k.parameters})
	made.single = false
	made.window = windowSize{}
	return made
}

func (k *call) exceptInSpan(by [2][]int) *result {
	first := k.inputs[0]
	if first.isTable() || k.inputs[1].isTable() {
		k.Errorf(k.at, "before and after compare the times of two streams, and a table has none")
		return nil
	}
	plan := operators.ExceptInSpan{By: by, Arguments: k.parameters}
	plan.Before = k.spanOption("before")
	plan.After = k.spanOption("after")
	if !k.has("after") {
		return like(first, plan)
	}
	if plan.After.Length == 0 {
		return nil
	}
	origins := append(slices.Clip(first.origins), origin{bare: "since"})
	return &result{plan: plan, schema: plan.Schema(first.Schema), origins: origins}
}

// maxSteps bounds a Sequence, whose cost grows with the cube of its steps.
const maxSteps = 16

func (k *call) sequence() *result {
	steps := len(k.inputs)
	if steps < 2 || steps > maxSteps {
		k.Errorf(k.at, "Sequence takes from 2 to %d steps; write %s", maxSteps, k.op.usage)
		return nil
	}
	k.required("within")
	plan := operators.Sequence{Steps: steps, Within: k.spanOption("within"), Arguments: k.parameters}
	if k.has("where") {
		plan.Where = k.condition(k.steps(), k.options["where"].Value)
	}
	if k.has("unless") && !k.addUnless() {
		return nil
	}
	plan.By = k.sequenceKeys()
	return like(k.inputs[steps-1], plan)
}

// steps returns the scope of a where. Each step goes by its input's name or, if those do
// not tell all of them apart, by step1, step2 and so on.
func (k *call) steps() *scope {
	names := once{}
	for _, in := range k.inputs {
		names[source.Fold(in.qualifier)] = true
	}
	s := new(scope)
	for i, in := range k.inputs {
		alias := in.qualifier
		if len(names) < len(k.inputs) || names[""] {
			alias = fmt.Sprintf("step%d", i+1)
		}
		s.bindings = append(s.bindings, binding{in, alias, i})
	}
	return s
}

func (k *call) addUnless() bool {
	e := k.options["unless"].Value
	unless := k.operand(e)
	if unless == nil {
		return false
	}
	if unless.isTable() {
		k.Errorf(e.Span, "%s is a table, but unless needs a stream", unless.Name)
		return false
	}
	k.inputs = append(k.inputs, unless)
	return true
}

// sequenceKeys returns the by columns of each input, which all must have.
func (k *call) sequenceKeys() [][]int {
	keys := make([][]int, len(k.inputs))
	if k.required("by") == nil {
		return keys
	}
	names := items(k.options["by"].Value)
	for input, in := range k.inputs {
		cols, ok := k.groupColumns(in, names, "by")
		if !ok {
			break
		}
		keys[input] = cols
		for i, col := range cols {
			k.sameTypes(k.inputs[0], keys[0][i], in, col, names[i])
		}
	}
	return keys
}
