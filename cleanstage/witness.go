package cleanstage

import (
	"slices"

	"github.com/surmise-spe/surmise/internal/core/scalar"
	"github.com/surmise-spe/surmise/runtime"
)

// A witness is a tuple that an EXISTS found.
type witness struct {
	view *view
	row  int32
}

// findWitnesses records, for lineage, the first result of each EXISTS for each
// binding. It must run before the solver does, since EXISTS judges by priors.
func (r *rule) findWitnesses() {
	r.witnesses = make(map[int32][]witness)
	r.addWitnesses(r.ForAll.Where, &r.bindings, r.counting(r.bindings.n))
}

// addWitnesses takes a frame, and the binding that each of its positions extends.
func (r *rule) addWitnesses(where *scalar.Expr, in *frame, bindings []int32) {
	for source, query := range r.subselects(where) {
		last := int32(-1)
		r.subqueries[source].run(in, func(f *frame) {
			var firsts []int32
			for i, position := range f.origin {
				if position != last {
					firsts, last = append(firsts, int32(i)), position
				}
			}
			var found frame
			found.gather(f, firsts)
			owners := gather(nil, bindings, found.origin)
			for i, binding := range owners {
				for _, alias := range query.From {
					r.witnesses[binding] = append(r.witnesses[binding], witness{r.views[alias], found.rows[alias][i]})
				}
			}
			r.addWitnesses(query.Where, &found, owners)
		})
	}
}

// premise names the tuples of a binding, and then its witnesses.
func (e explainer) premise(r *rule, binding int32) []runtime.Ref {
	refs := e.inputs(r.premiseVariables(nil, binding))
	add := func(v *view, row int32) {
		for _, ref := range e.name(v, row) {
			if ref.Row >= 0 && !slices.Contains(refs, ref) {
				refs = append(refs, ref)
			}
		}
	}
	for _, alias := range r.ForAll.From {
		add(r.views[alias], r.bindings.rows[alias][binding])
	}
	for _, w := range r.witnesses[binding] {
		add(w.view, w.row)
	}
	return refs
}

// name names a view's tuple, unless it is a fix-up that was dropped.
func (e explainer) name(v *view, row int32) []runtime.Ref {
	if v.isVariable(row) {
		return e.inputs([]int32{v.variable(row)})
	}
	return []runtime.Ref{v.fixedRef(row)}
}

// fixedRef names a tuple from a table or from history.
func (v *view) fixedRef(row int32) runtime.Ref {
	if v.stream == nil {
		return runtime.Ref{Relation: v.ID, Period: v.scope.step.Period, Row: row}
	}
	return v.refs[row]
}
