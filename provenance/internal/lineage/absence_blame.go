package lineage

import (
	"slices"
	"strings"

	"github.com/surmise-spe/surmise/provenance/internal/moves"
	"github.com/surmise-spe/surmise/provenance/internal/specs"
	"github.com/surmise-spe/surmise/runtime"
)

// blame says what a node made of the inputs that had the wanted values.
func (q *inquiry) blame(w wish, node *runtime.Node, inputs []*Tuple) error {
	if len(inputs) == 0 {
		q.say(w, NoResult, nil, "%s has %s.", w.relation.Name, w.describe("no tuple"))
		return nil
	}
	made, drops, err := q.effects(w, node, inputs)
	if err != nil {
		return err
	}
	name := w.relation.Name
	switch {
	case w.relation.Kind == runtime.Raw && len(made) > 0:
		q.say(
			w, Merged, slices.Concat(inputs[:1], made),
			"It was read, but merged into one tuple with other readings of its key, whose values won.",
		)
	case w.relation.Kind == runtime.Cleaned && len(drops) > 0:
		q.say(w, Dropped, inputs, "It was read, but cleaning dropped it from %s. %s.", name, strings.Join(drops, ". "))
	case w.relation.Kind == runtime.Cleaned:
		q.say(w, Dropped, slices.Concat(inputs, made), "It was read, but cleaning gave it no probability in %s.", name)
	case len(made) > 0:
		q.say(w, Changed, made, "It went into %s, but came out with other values than those asked for.", call(node))
	default:
		kind, verb := fate(node)
		q.say(w, kind, inputs, "It %s %s.", verb, call(node))
	}
	return nil
}

// elsewhere says where a cleaned stream has a thing that was wanted at another place.
func (q *inquiry) elsewhere(w wish) error {
	for _, axes := range moves.AxesOf(q.archive.At(q.period).Diagram) {
		if axes.Stream.Name != w.relation.Name {
			continue
		}
		anywhere := w
		anywhere.filter = slices.DeleteFunc(
			slices.Clone(w.filter), func(c Condition) bool { return !slices.Contains(axes.Thing, c.Column) },
		)
		if len(anywhere.filter) == 0 || len(anywhere.filter) == len(w.filter) {
			return nil
		}
		found, err := q.find(anywhere)
		if len(found) > 0 {
			q.say(w, Elsewhere, found, "%s has %s, but with other values.", w.relation.Name, anywhere.describe("tuples"))
		}
		return err
	}
	return nil
}

// fate puts into words that a node made nothing of a tuple.
func fate(node *runtime.Node) (ReasonKind, string) {
	switch node.Plan.Spec().Operator {
	case "Filter":
		return Filtered, "failed the condition of"
	case "Join":
		return Unmatched, "found no partner in"
	case "Except":
		return Filtered, "was taken out by"
	}
	return NoResult, "gave no result in"
}

// call shows a node much as the diagram has it, without its inputs.
func call(node *runtime.Node) string {
	spec := node.Plan.Spec()
	var arguments []string
	for _, p := range spec.Parameters {
		argument := strings.Join(strings.Fields(p.Value), " ")
		if p.Name != "" && p.Name != "condition" {
			argument = p.Name + ": " + argument
		}
		arguments = append(arguments, argument)
	}
	return node.Name + " = " + spec.Operator + "(" + strings.Join(arguments, ", ") + ")"
}

// effects returns the tuples that a node made from some inputs, in its first firing that
// could see the latest of them, and the reasons that it gave for dropping any.
func (q *inquiry) effects(w wish, node *runtime.Node, inputs []*Tuple) (made []*Tuple, drops []string, _ error) {
	period := w.first
	isInput := map[runtime.Ref]bool{}
	for _, t := range inputs {
		isInput[q.timeless(t.Ref)] = true
		period = max(period, t.Period)
	}
	if trigger := node.Plan.Spec().Trigger; trigger.Unit == runtime.Periods {
		period = runtime.NextTrigger(period, trigger.Size)
	}
	if period > w.last || q.lastStored(period) != period {
		return nil, nil, nil
	}
	r, err := q.archive.trace(q.ctx, period, max(period-specs.Window(*node)+1, q.status.First))
	if err != nil {
		return nil, nil, err
	}
	var rows []int32
	for _, link := range r.Trace.Links {
		isMadeFrom := link.Role == runtime.Input || link.Role == runtime.Lookup
		if !isMadeFrom || !slices.ContainsFunc(link.Inputs, func(ref runtime.Ref) bool { return isInput[q.timeless(ref)] }) {
			continue
		}
		if len(link.Outputs) == 0 && len(drops) < maxShown {
			drops = append(drops, strings.TrimPrefix(link.Rule+": ", ": ")+strings.TrimPrefix(link.Detail, "dropped: "))
		}
		for _, ref := range link.Outputs {
			if ref.Relation == w.relation.ID {
				rows = append(rows, ref.Row)
			}
		}
	}
	slices.Sort(rows)
	rows = slices.Compact(rows)
	outputs := runtime.Slice{Period: period, Batch: r.Batches[w.relation.ID]}
	sortByProbability(outputs.Batch, rows)
	return tuplesAt(w.relation.ID, outputs, rows), slices.Compact(drops), q.archive.checkInto(q.ctx, period, &q.Findings)
}

// timeless gives a table's row one name, in whichever period it was looked up.
func (q *inquiry) timeless(ref runtime.Ref) runtime.Ref {
	if q.graph.Relations[ref.Relation].Kind == runtime.Table {
		ref.Period = 0
	}
	return ref
}
