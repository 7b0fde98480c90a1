package replay

import (
	"context"
	"errors"
	"fmt"
	"iter"

	"github.com/surmise-spe/surmise/diagrams"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/provenance/internal/moves"
	"github.com/surmise-spe/surmise/provenance/internal/store"
	"github.com/surmise-spe/surmise/runtime"
)

// Options say how to record a run.
type Options struct {
	// Extensions are those that the store's earlier diagrams may use.
	Extensions diagrams.Extensions
	// Retain is how long to keep periods, such as "30d". Empty means for ever.
	Retain string
	// Migrate lets the diagram take over from one that differs in more than
	// locations, source options and outputs.
	Migrate bool
}

// A Recorder is a store that a diagram is about to be run into, or is being.
type Recorder struct {
	*store.Writer
	// Resumed is where the run stands, in the diagram's own numbers. It has no State.
	Resumed *runtime.Resumption
	// Archive reads the store. Until Begin, that is as the last run left it.
	Archive *Archive

	diagram   *diagrams.Diagram
	compiler  compiler
	retention store.Retention
	indexer   *moves.Indexer
	// edit is nil if the diagram carries on the last epoch.
	edit *edit
}

var errNoRows = errors.New("it has not been given its rows")

// Record opens the store in dir for a run, and makes it if need be. It changes
// nothing in one that exists. It fails with [ErrEdited] if that needs a migration.
func Record(dir string, diagram *diagrams.Diagram, options Options) (*Recorder, error) {
	r := &Recorder{diagram: diagram, compiler: newCompiler(options.Extensions), indexer: moves.NewIndexer(diagram)}
	var err error
	r.retention, err = store.NewRetention(options.Retain, diagram.Graph)
	if err != nil {
		return nil, err
	}
	first := &store.Epoch{Filename: diagram.Filename, Text: diagram.Text, Arithmetic: diagram.Graph.Arithmetic, Graph: diagram.Graph}
	r.compiler.compiled[first] = diagram
	r.Writer, err = store.Create(dir, first, r.compiler.compile)
	if err != nil {
		return nil, err
	}
	r.Archive = newArchive(r.Reader, r.compiler)
	if err := r.plan(options.Migrate); err != nil {
		return nil, errors.Join(r.Explain(err), r.Close())
	}
	return r, nil
}

func (r *Recorder) plan(migrate bool) error {
	status, err := r.Status()
	if err != nil {
		return err
	}
	pending, err := r.Pending(tuple.NewDictionary())
	if err != nil {
		return err
	}
	r.Resumed = &runtime.Resumption{
		Progress: status.Progress, Pending: pending, Positions: status.Positions, Received: status.Received, Checkpoint: status.Checkpoint,
		Expired: status.Expired,
	}
	last := r.Latest()
	if last.Format == store.Version && last.Arithmetic == r.diagram.Graph.Arithmetic && diagrams.SameText(last.Text, r.diagram.Text) {
		return nil
	}
	r.edit = new(newEdit(r.Archive.Diagram, r.diagram))
	if status.Progress.Started || len(pending) > 0 {
		if err := sameTimeline(r.Archive.Diagram, r.diagram); err != nil {
			return err
		}
		if r.edit.matters() && !migrate {
			return fmt.Errorf("%w. This is what a migration would do with each part:%s", ErrEdited, r.edit)
		}
	}
	r.Resumed.Pending = r.renumber(pending)
	for _, input := range r.diagram.Inputs {
		if !unchanged(last.Graph, r.diagram.Graph.Relations[input.Relation]) {
			delete(r.Resumed.Positions, input.Name) // a digest of other columns
		}
	}
	r.Resumed.Received = map[runtime.ID][]byte{}
	for id, position := range status.Received {
		if own, found := r.diagram.Graph.Find(last.Graph.Relations[id].Name); found {
			r.Resumed.Received[own.ID] = position
		}
	}
	return nil
}

// renumber returns the last epoch's arrivals as the diagram's.
func (r *Recorder) renumber(arrivals []runtime.Arrival) (own []runtime.Arrival) {
	g := r.diagram.Graph
	for _, arrival := range arrivals {
		if stream, found := g.Find(r.Latest().Graph.Relations[arrival.Stream].Name); found {
			own = append(
				own,
				runtime.Arrival{Stream: stream.ID, Readings: Conform(arrival.Readings, stream.Schema, g.Clock), Last: arrival.Last},
			)
		}
	}
	return own
}

// Commit implements [runtime.Store].
func (r *Recorder) Commit(b *runtime.Bundle, checkpoint runtime.Checkpoint) error {
	return r.CommitWith(b, checkpoint, r.indexer.Index(b.Periods))
}

// Resumption returns Resumed.
func (r *Recorder) Resumption() *runtime.Resumption { return r.Resumed }

// Results gives what the store has of a relation, from a period on, or else from the
// first that it has.
func (r *Recorder) Results(
	ctx context.Context, relation runtime.Relation, from *int64, warn func(string),
) iter.Seq2[runtime.Slice, error] {
	status, err := r.Status()
	if err != nil {
		return func(yield func(runtime.Slice, error) bool) { yield(runtime.Slice{}, err) }
	}
	first := status.First
	if from != nil {
		first = max(first, *from)
	} else if status.Expired {
		warn("the store no longer has the results before " + r.diagram.Graph.Clock.Text(first))
	}
	return r.Archive.Slices(ctx, relation, first, status.Next, func(d Difference) {
		warn("the replay does not reproduce the store, so earlier results may be wrong: " + d.Detail)
	})
}

// BeginsEpoch reports whether the diagram or its arithmetic is new to the store.
func (r *Recorder) BeginsEpoch() bool { return r.edit != nil }

// Begin brings a driver, which has its tables, to where the run stands. If the
// diagram or its arithmetic is new to the store, it begins an epoch. It tells say
// what has been done, and warn what may be wrong.
func (r *Recorder) Begin(ctx context.Context, driver *runtime.Driver, say, warn func(string)) error {
	warned := false
	report := func(d Difference) {
		if !warned {
			warn("the replay does not reproduce the store, so the state from which the run resumes may be wrong: " + d.Detail)
		}
		warned = true
	}
	var err error
	if r.edit == nil {
		err = r.resume(ctx, driver, report)
	} else {
		err = r.succeed(ctx, driver, say, report)
	}
	if err != nil {
		return r.Explain(err)
	}
	var outputs []runtime.ID
	for _, output := range r.diagram.Outputs {
		outputs = append(outputs, output.Relation)
	}
	r.Keep(outputs, r.retention)
	return nil
}

func (r *Recorder) resume(ctx context.Context, driver *runtime.Driver, report func(Difference)) error {
	status, err := r.Status()
	if err != nil || status.First == status.Next {
		return err
	}
	cursor := r.Archive.NewCursor(report)
	if err := cursor.Seek(ctx, status.Next); err != nil {
		return err
	}
	driver.Continue(runtime.NewEngine(r.diagram.Graph, cursor.engine.Snapshot()), status.Progress)
	return nil
}

func (r *Recorder) succeed(ctx context.Context, driver *runtime.Driver, say func(string), report func(Difference)) error {
	g := r.diagram.Graph
	epoch := r.NextEpoch(r.diagram.Filename, r.diagram.Text, g)
	succession := store.Succession{Epoch: epoch, Progress: r.Resumed.Progress, Received: r.Resumed.Received}
	if epoch.First != store.Dawn {
		warmUp, err := r.Archive.warmUpFor(*r.edit)
		if err != nil {
			return err
		}
		epoch.WarmUp = warmUp
		h := handover{archive: r.Archive, epoch: epoch, report: report}
		h.tables = func(table runtime.Relation) *tuple.Batch { return driver.Table(table.ID) }
		if err := h.run(ctx); err != nil {
			return err
		}
		succession.State = h.engine.Snapshot()
		succession.Progress = r.reopen(h.waiting, h.progress)
		driver.Continue(h.engine, succession.Progress)
		defer r.announce(say, r.Latest(), epoch)
	}
	succession.Pending = r.Resumed.Pending
	if err := r.Writer.Begin(succession); err != nil {
		return err
	}
	r.compiler.compiled[epoch] = r.diagram
	r.Archive = newArchive(r.Reader, r.compiler)
	return nil
}

// reopen makes the readings that waited in the old engine pending again, for the new one.
func (r *Recorder) reopen(waiting []runtime.Arrival, progress runtime.Progress) runtime.Progress {
	for i := range waiting {
		waiting[i].Last = progress.Closed // so that the store keeps them until time moves on
	}
	if len(waiting) > 0 {
		// Arrivals that straddled the horizon would give some of those readings twice.
		for i, arrival := range r.Resumed.Pending {
			r.Resumed.Pending[i].Readings = r.diagram.Graph.Clock.ReadingsIn(arrival.Readings, progress.LastTuple+1, runtime.Never)
		}
		progress.LastTuple = progress.Next - 1
	}
	r.Resumed.Pending = append(r.renumber(waiting), r.Resumed.Pending...)
	return progress
}

// warmUpFor decides how far back an edit is warmed up from.
func (a *Archive) warmUpFor(e edit) (store.WarmUp, error) {
	status, err := a.Status()
	warmUp := store.WarmUp{From: status.Progress.Next - e.reach, Progress: status.Progress}
	switch {
	case e.reach == 0 || warmUp.From > status.First:
	case status.Expired:
		warmUp.From = status.First
	default:
		warmUp.From = store.Dawn
	}
	return warmUp, err
}

func (r *Recorder) announce(say func(string), before, after *store.Epoch) {
	if r.Latest() != after {
		return // it could not be begun
	}
	at := after.Graph.Clock.Text(after.WarmUp.Progress.Next)
	if before.Format != after.Format || before.Arithmetic != after.Arithmetic {
		say("The store has been upgraded. Its periods before " + at + " keep the answers of the version that ran them.")
	}
	if !r.edit.matters() {
		return
	}
	message := fmt.Sprintf("The edited diagram takes over at %s. This is what has become of each part:%s", at, r.edit)
	if after.WarmUp.From != store.Dawn && after.WarmUp.Progress.Next-after.WarmUp.From < r.edit.reach {
		message += "\nRetention has removed the readings before " + after.Graph.Clock.Text(
			after.WarmUp.From,
		) + ", so the warm-up was cut short."
	}
	say(message)
}

// Rewind removes the periods of the store in dir from the one that holds a time on.
func Rewind(
	dir string, extensions diagrams.Extensions, time func(runtime.Clock) (tuple.Value, error),
) (done store.Rewound, clock runtime.Clock, err error) {
	w, err := store.Create(dir, nil, newCompiler(extensions).compile)
	if err != nil {
		return done, clock, err
	}
	clock = w.Latest().Graph.Clock
	t, err := time(clock)
	if err == nil {
		done, err = w.Rewind(clock.Period(t))
	}
	return done, clock, errors.Join(err, w.Close())
}
