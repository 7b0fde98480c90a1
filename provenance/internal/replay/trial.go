package replay

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/surmise-spe/surmise/diagrams"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/provenance/internal/store"
	"github.com/surmise-spe/surmise/runtime"
)

// A Trial runs another diagram over the stored readings of the periods in [From,
// To), as if it had taken over at From, and compares the outputs. It writes nothing.
type Trial struct {
	Diagram  *diagrams.Diagram
	From, To int64
	// Table, if set, gives the rows of a table that the store lacks.
	Table func(diagrams.Input) (*tuple.Batch, error)
	// Changed takes each tuple that only one of the two has.
	Changed func(Change)
	*Findings
}

// A Change is a tuple of an output that a trial adds, or else takes away.
type Change struct {
	Output string
	Added  bool
	Tuple  string
}

// An Outcome counts the tuples of one output of either diagram.
type Outcome struct {
	Output               string
	Same, Added, Removed int
}

type trial struct {
	Trial
	outcomes []Outcome
	// stored has the replayed periods that the follower has not reached yet.
	stored []storedPeriod
}

type storedPeriod struct {
	graph *runtime.Graph
	*runtime.Period
}

// Try runs a trial.
func (a *Archive) Try(ctx context.Context, config Trial) ([]Outcome, error) {
	if err := sameTimeline(a.Diagram, config.Diagram); err != nil {
		return nil, a.Store.Explain(err)
	}
	t := &trial{Trial: config}
	for _, d := range []*diagrams.Diagram{config.Diagram, a.Diagram} {
		for _, output := range d.Outputs {
			t.addOutput(d.Graph.Relations[output.Relation])
		}
	}
	for _, input := range config.Diagram.Inputs {
		r := config.Diagram.Graph.Relations[input.Relation]
		if stored, found := a.Graph.Find(r.Name); !input.Source.Table && (!found || !covers(stored.Schema, r.Schema)) {
			t.Warn(input.Name + ": the store lacks this stream or some of its columns, so they were taken as empty")
		}
	}
	err := t.run(ctx, a)
	return t.outcomes, err
}

func (t *trial) addOutput(r runtime.Relation) {
	if r.Kind != runtime.Table && !slices.ContainsFunc(t.outcomes, func(o Outcome) bool { return strings.EqualFold(o.Output, r.Name) }) {
		t.outcomes = append(t.outcomes, Outcome{Output: r.Name})
	}
}

func (t *trial) run(ctx context.Context, a *Archive) error {
	status, err := a.Status()
	if err != nil {
		return err
	}
	f := newFollower(t.Diagram.Graph, false)
	f.observe = t.observe
	f.missingTable = func(r runtime.Relation) (*tuple.Batch, error) {
		if t.Table == nil {
			return nil, errors.New("the store does not have it")
		}
		return t.Table(t.Diagram.Inputs[slices.IndexFunc(t.Diagram.Inputs, func(in diagrams.Input) bool { return in.Relation == r.ID })])
	}
	stored := a.NewCursor(t.Report)
	if err := t.branch(ctx, a, status, stored, f); err != nil {
		return err
	}
	end := min(t.To, status.Next) + t.Diagram.Graph.Hindsight
	for p, err := range stored.stepsBefore(ctx, end, false) {
		if err == nil {
			t.stored = append(t.stored, storedPeriod{stored.epoch.Graph, p})
			err = f.follow(ctx, stored.epoch.Graph, p)
		}
		if err != nil {
			return err
		}
		t.compareBefore(f.driver.Progress().Next)
	}
	if err := t.finish(ctx, status, stored, f); err != nil {
		return err
	}
	t.compareBefore(runtime.Never)
	return stored.Finish(ctx)
}

// branch starts the follower early enough to be warm at From.
func (t *trial) branch(ctx context.Context, a *Archive, status store.Status, stored *Cursor, f *follower) error {
	start := max(t.From, status.First)
	if e := a.At(start); e.Fault == nil {
		start = max(start-newEdit(e.Diagram, t.Diagram).reach, status.First)
	}
	if err := stored.Seek(ctx, start); err != nil || start == status.First && !status.Expired {
		return err
	}
	return f.branch(stored, start, status.Progress.Begin)
}

func (t *trial) finish(ctx context.Context, status store.Status, stored *Cursor, f *follower) error {
	progress := status.Progress
	if t.To < status.Next {
		progress.Next = t.To
	}
	if err := f.finish(ctx, stored, progress); err != nil || t.To < status.Next || !progress.Ended {
		return err
	}
	t.To = runtime.Never // its windows may close later than the stored run's
	return f.driver.End(ctx)
}

func (t *trial) observe(p *runtime.Period) error {
	t.compareBefore(p.Number)
	var before storedPeriod
	if len(t.stored) > 0 && t.stored[0].Number == p.Number {
		before = t.stored[0]
		t.stored = t.stored[1:]
	}
	t.compare(p.Number, before, storedPeriod{t.Diagram.Graph, p})
	return nil
}

// compareBefore takes the stored periods that the follower has passed over.
func (t *trial) compareBefore(limit int64) {
	for len(t.stored) > 0 && t.stored[0].Number < limit {
		t.compare(t.stored[0].Number, t.stored[0], storedPeriod{})
		t.stored[0] = storedPeriod{}
		t.stored = t.stored[1:]
	}
}

func (t *trial) compare(period int64, before, after storedPeriod) {
	if period < t.From || period >= t.To {
		return
	}
	for i := range t.outcomes {
		outcome := &t.outcomes[i]
		was := before.tuples(outcome.Output)
		left := map[string]int{}
		for _, text := range was {
			left[text]++
		}
		var added []string
		for _, text := range after.tuples(outcome.Output) {
			if left[text] == 0 {
				added = append(added, text)
				continue
			}
			left[text]--
			outcome.Same++
		}
		for _, text := range was {
			if left[text] > 0 {
				left[text]--
				outcome.Removed++
				t.Changed(Change{Output: outcome.Output, Tuple: text})
			}
		}
		for _, text := range added {
			outcome.Added++
			t.Changed(Change{Output: outcome.Output, Added: true, Tuple: text})
		}
	}
}

// tuples returns those of a relation as text, with figures to seven digits.
func (p storedPeriod) tuples(name string) []string {
	if p.Period == nil || p.Phase == runtime.History {
		return nil
	}
	r, found := p.graph.Find(name)
	if !found {
		return nil
	}
	b := p.Batches[r.ID]
	texts := make([]string, b.Len)
	for row := range texts {
		var text strings.Builder
		for c, column := range b.Schema {
			value := b.Text(row, c, p.graph.Clock.Zone)
			if column.Type == tuple.Float && value != "" {
				value = strconv.FormatFloat(b.Cols[c][row].Float(), 'g', 7, 64)
			} else if strings.ContainsAny(value, ` "=`) {
				value = strconv.Quote(value)
			}
			fmt.Fprintf(&text, "%s=%s ", column.Name, value)
		}
		fmt.Fprintf(&text, "p=%.7g", b.Events.P(row))
		texts[row] = text.String()
	}
	return texts
}
