package lineage

// Why is a tuple not there? After Chapman and Jagadish's "Why Not?" (2009), the wanted
// values are followed back through each node, by the columns that it copies, until they
// are found in its input. That node is where the trail ends, and its links say what it
// made of them. If they are found nowhere, they were not read.

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/surmise-spe/surmise/operators"
	"github.com/surmise-spe/surmise/provenance/internal/replay"
	"github.com/surmise-spe/surmise/provenance/internal/specs"
	"github.com/surmise-spe/surmise/provenance/internal/store"
	"github.com/surmise-spe/surmise/runtime"
)

// An Absence says why a relation has no tuple with some values.
type Absence struct {
	replay.Findings
	Reasons []Reason
}

// A Reason is one place where the trail of the values ends.
type Reason struct {
	// Period is the one that is being explained.
	Period   int64
	Relation runtime.ID
	Kind     ReasonKind
	// Text is a sentence for a person, and Tuples are those that it speaks of.
	Text   string
	Tuples []*Tuple
}

// A ReasonKind says in a word what became of the values.
type ReasonKind string

// The kinds of reason.
const (
	Present    ReasonKind = "present"
	NotRead    ReasonKind = "not read"
	NotInTable ReasonKind = "not in table"
	Late       ReasonKind = "late"
	Rejected   ReasonKind = "rejected"
	Merged     ReasonKind = "merged"
	Elsewhere  ReasonKind = "elsewhere"
	Dropped    ReasonKind = "dropped"
	Filtered   ReasonKind = "filtered"
	Unmatched  ReasonKind = "unmatched"
	Changed    ReasonKind = "changed"
	NotDue     ReasonKind = "not due"
	NoResult   ReasonKind = "no result"
)

// maxShown is how many tuples a reason lists.
const maxShown = 5

// A wish is for a tuple of a relation that meets a filter, in the periods from first to last.
type wish struct {
	relation    runtime.Relation
	filter      Filter
	first, last int64
}

// An inquiry follows wishes back from one period.
type inquiry struct {
	*Absence
	archive *Archive
	ctx     context.Context
	status  store.Status
	period  int64
	graph   *runtime.Graph
	// followed has the wishes that have been explained, as text.
	followed map[string]bool
	// lastRead is the latest earlier period in which values that were not read now were.
	lastRead *int64
}

// WhyNot explains why a relation has no tuple that a choice allows. With no time it takes
// the last period with readings and, if the values were not read then, the last in which
// they were.
func (a *Archive) WhyNot(ctx context.Context, choice Choice) (*Absence, error) {
	relation, err := a.Relation(choice.Name)
	if err != nil {
		return nil, err
	}
	status, err := a.Status()
	if err != nil {
		return nil, err
	}
	period, err := a.ParsePeriod(choice.At, max(status.First, min(status.Progress.LastTuple, status.Next-1)))
	if err != nil {
		return nil, err
	}
	q := &inquiry{Absence: new(Absence), archive: a, ctx: ctx, status: status}
	err = q.explain(relation.ID, choice.Where, period)
	if err == nil && choice.At == "" && q.lastRead != nil && a.At(*q.lastRead) == a.At(period) {
		err = q.explain(relation.ID, choice.Where, *q.lastRead)
	}
	return q.Absence, err
}

func (q *inquiry) explain(id runtime.ID, conditions []string, period int64) error {
	if _, err := q.archive.Summary(period); err != nil && !errors.Is(err, store.ErrPassedOver) {
		return err
	}
	q.period = period
	q.graph = q.archive.ViewAt(period)
	q.followed = map[string]bool{}
	relation := q.graph.Relations[id]
	if !q.archive.At(period).Has(id) {
		return fmt.Errorf("the diagram had no %s at %s", relation.Name, q.graph.Clock.Text(period))
	}
	filter, err := q.archive.ParseFilter(relation, conditions)
	if err != nil {
		return err
	}
	q.period = q.firing(id, period)
	w := wish{relation, filter, q.period, q.period}
	if q.period != period {
		q.say(w, NotDue, nil, "%s has results only when a window closes, so this is about those at %s.", relation.Name, q.time(q.period))
	}
	present, err := q.find(w)
	if err != nil || len(present) > 0 {
		q.say(w, Present, present, "%s does have %s.", relation.Name, w.describe("a tuple"))
		return err
	}
	return q.follow(w)
}

// firing returns the period in which the windows that lead to a relation close on a given
// one, or else the last before it in which they have closed.
func (q *inquiry) firing(id runtime.ID, period int64) int64 {
	reaches := specs.Compose(q.graph, id)
	every := int64(1)
	for _, node := range q.graph.Query {
		reach, leadsThere := reaches[node.Outputs[0]]
		if trigger := node.Plan.Spec().Trigger; leadsThere && reach.Periods == 0 && trigger.Unit == runtime.Periods {
			every = max(every, trigger.Size)
		}
	}
	next := runtime.NextTrigger(period, every)
	for _, firing := range []int64{next, next - every} {
		isStored := firing >= q.status.First && firing < max(q.status.Next, q.status.Progress.Next)
		if isStored && q.archive.At(firing) == q.archive.At(period) {
			return firing
		}
	}
	return period
}

// find returns the tuples that grant a wish, in the last period that has any.
func (q *inquiry) find(w wish) (found []*Tuple, _ error) {
	first := max(w.first, q.status.First)
	if w.relation.Kind == runtime.Table {
		first = q.lastStored(w.last)
	} else if w.first == q.period && w.last == q.period && q.isStored(q.period) {
		return q.findNow(w)
	}
	for from, to := range backwards(first, min(w.last+1, q.status.Next)) {
		q.Undigested = q.Undigested || q.archive.IsUndigested(w.relation.ID, from, to)
		for slice, err := range q.archive.Slices(q.ctx, w.relation, from, to, q.Report) {
			if err != nil {
				return nil, err
			}
			if granting := w.grantedIn(slice); granting != nil {
				found = granting
			}
		}
		if found != nil {
			break
		}
	}
	return found, nil
}

func (q *inquiry) isStored(period int64) bool {
	_, err := q.archive.Summary(period)
	return err == nil
}

// findNow is find for the period in hand alone, of which one replay serves every relation.
func (q *inquiry) findNow(w wish) ([]*Tuple, error) {
	b, err := q.archive.CheckedBatch(q.ctx, w.relation.ID, q.period, &q.Findings)
	if err != nil {
		return nil, err
	}
	return w.grantedIn(runtime.Slice{Period: q.period, Batch: b}), nil
}

// grantedIn returns the tuples of one period that grant a wish, the likeliest first.
func (w wish) grantedIn(slice runtime.Slice) []*Tuple {
	rows := w.filter.Rows(slice.Batch)
	sortByProbability(slice.Batch, rows)
	return tuplesAt(w.relation.ID, slice, rows)
}

func tuplesAt(id runtime.ID, slice runtime.Slice, rows []int32) (tuples []*Tuple) {
	for _, ref := range runtime.Refs(id, slice.Period, rows...) {
		tuples = append(tuples, &Tuple{Ref: ref, Batch: slice.Batch})
	}
	return tuples
}

// lastStored returns the last period, up to the given one, that was not passed over.
func (q *inquiry) lastStored(upTo int64) int64 {
	for from, to := range backwards(q.status.First, upTo+1) {
		last := runtime.Never
		for summary := range q.archive.Summaries(from, to) {
			last = summary.Number
		}
		if last != runtime.Never {
			return last
		}
	}
	return upTo
}

// follow explains a wish that nothing grants.
func (q *inquiry) follow(w wish) error {
	key := fmt.Sprint(w.relation.ID, w.describe(""), w.first, w.last)
	if q.followed[key] {
		return nil
	}
	q.followed[key] = true
	node := q.archive.At(q.period).Maker(w.relation.ID)
	switch {
	case w.relation.Kind == runtime.Table:
		q.say(w, NotInTable, nil, "The table %s has %s.", w.relation.Name, w.describe("no row"))
		return nil
	case node == nil || w.relation.Kind == runtime.Readings:
		return q.unread(w)
	case !q.fires(w, node):
		return nil
	}
	if err := q.elsewhere(w); err != nil {
		return err
	}
	var lacking []wish
	var tuples, rows []*Tuple
	streamLacks := false
	// Both sides of a join may be one relation.
	named := map[runtime.Ref]bool{}
	isNamed := func(t *Tuple) bool { return named[t.Ref] }
	for _, before := range q.wishesBefore(w, node) {
		found, err := q.find(before)
		isTable := before.relation.Kind == runtime.Table
		switch {
		case err != nil:
			return err
		case len(found) == 0:
			lacking = append(lacking, before)
			streamLacks = streamLacks || !isTable
		case isTable:
			rows = append(rows, found...)
		default:
			tuples = append(tuples, slices.DeleteFunc(found, isNamed)...)
		}
		for _, t := range tuples {
			named[t.Ref] = true
		}
	}
	// A table's row is of interest only if no stream has anything to say.
	if len(tuples) == 0 && !streamLacks {
		tuples = rows
	}
	if len(tuples) > 0 || len(lacking) == 0 {
		if err := q.blame(w, node, tuples); err != nil {
			return err
		}
	}
	for _, before := range lacking {
		if err := q.follow(before); err != nil {
			return err
		}
	}
	return nil
}

// fires reports whether a node can have results in the periods of a wish, and says so if not.
func (q *inquiry) fires(w wish, node *runtime.Node) bool {
	trigger := node.Plan.Spec().Trigger
	switch {
	case w.last < q.graph.Start && w.relation.Kind != runtime.Raw:
		q.say(w, NotDue, nil, "%s has no results before the diagram's start, which is %s.", w.relation.Name, q.time(q.graph.Start))
	case trigger.Unit == runtime.Periods && runtime.NextTrigger(w.first, trigger.Size) > w.last:
		next := runtime.NextTrigger(w.first, trigger.Size)
		q.say(w, NotDue, nil, "%s has results only when a window closes, and the next closes at %s.", w.relation.Name, q.time(next))
	default:
		return true
	}
	return false
}

// wishesBefore returns what a node's inputs must have had for it to grant a wish. If the
// wish says nothing of any of them, that is any tuple of its streams.
func (q *inquiry) wishesBefore(w wish, node *runtime.Node) []wish {
	spec := node.Plan.Spec()
	inputs := node.Inputs
	if w.relation.Kind == runtime.Derived {
		inputs, _ = operators.SplitInputs(q.graph, *node)
	}
	var telling, silent []wish
	for i, id := range inputs {
		input := q.graph.Relations[id]
		if q.graph.Cleans(*node) && !isRawOf(input, w.relation) {
			continue
		}
		before := wish{relation: input, filter: q.copiedFrom(w, node, i), first: w.first, last: w.last}
		switch window := spec.Windows[i]; {
		case w.relation.Kind == runtime.Cleaned:
		case window.Unit == runtime.Periods:
			before.first -= window.Size - 1
		case window.Unit == runtime.Carried:
			before.first -= spec.Timeout
		}
		if len(before.filter) > 0 {
			telling = append(telling, before)
		} else if input.Kind != runtime.Table {
			silent = append(silent, before)
		}
	}
	if len(telling) > 0 {
		return telling
	}
	return silent
}

func isRawOf(raw, cleaned runtime.Relation) bool { return raw.Name == "Raw("+cleaned.Name+")" }

// copiedFrom returns the conditions of a wish whose values a node copies from one of its inputs.
func (q *inquiry) copiedFrom(w wish, node *runtime.Node, input int) (filter Filter) {
	// Times are left out, since the wish's periods say as much.
	conditions := slices.DeleteFunc(slices.Clone(w.filter), func(c Condition) bool { return c.Column == 0 })
	if w.relation.Kind != runtime.Derived {
		return conditions // merging and cleaning keep the columns
	}
	isTable := q.graph.Relations[node.Inputs[input]].Kind == runtime.Table
	sources := operators.Sources(q.graph, *node)
	mayChoose := choosesNearby(node.Plan.Spec(), input)
	for _, condition := range conditions {
		source := sources[condition.Column]
		isChosen := source.Kind == operators.Chosen && condition.Value != "" && (isTable || mayChoose)
		for _, from := range source.From {
			if from.Input == input && (source.Kind == operators.Copied || isChosen) {
				condition.Column = from.Col
				filter = append(filter, condition)
				// Two chosen values may come from different tuples, unless those are a table's row.
				mayChoose = mayChoose && !isChosen
			}
		}
	}
	return filter
}

// choosesNearby reports whether the values that a node chooses from an input lie in the
// periods that wishesBefore asks about. A session or a window of rows may reach further.
func choosesNearby(spec runtime.Spec, input int) bool {
	return spec.Windows[input].Unit == runtime.Periods || spec.Operator == "Changes"
}

func (q *inquiry) say(w wish, kind ReasonKind, tuples []*Tuple, format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	if len(tuples) > maxShown {
		text += fmt.Sprintf(" These are %d of %d.", maxShown, len(tuples))
	}
	q.Reasons = append(q.Reasons, Reason{q.period, w.relation.ID, kind, text, tuples[:min(len(tuples), maxShown)]})
}

func (q *inquiry) time(period int64) string { return q.graph.Clock.Text(period) }

// describe adds the wish's conditions to a noun: "no row with bid=b4".
func (w wish) describe(noun string) string {
	for i, condition := range w.filter {
		if i == 0 {
			noun += " with"
		}
		noun += " " + w.relation.Schema[condition.Column].Name + "=" + condition.Value
	}
	return noun
}
