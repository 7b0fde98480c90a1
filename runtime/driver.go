package runtime

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// A DriverConfig plugs the parts of a run into its [Driver].
type DriverConfig struct {
	Graph *Graph
	// Whole is set if Graph is only a part of a diagram. It decides which gaps are skipped.
	Whole *Graph
	Sink  Sink
	// Store may be nil.
	Store Store
	// Resume is nil for a new run.
	Resume *Resumption
	// Overlap lets a period be cleaned while the one before is queried and the one
	// before that is written, on other goroutines. Without it, all the work is done
	// within the driver's calls.
	Overlap bool
	// Trace asks the operators for their links.
	Trace bool
}

// A Supply is a stream's readings that can be read again, as a file's can.
type Supply interface {
	// Next returns the earliest period that has readings left.
	Next() (period int64, ok bool)
	// Take removes that period's readings, and appends them to a batch.
	Take(period int64, into *tuple.Batch) error
	// Position describes all that has been taken, for the store.
	Position() []byte
}

// A Driver takes a run from its readings to its results. It sorts the readings
// into periods, decides which periods run, steps the engine, and commits each
// bundle of results to the store before the sink sees it. The command, the Go API,
// the tests and Beam all run on it; what differs is who calls [Driver.Advance].
//
// It serves one goroutine at a time, except where a method says otherwise. After
// an error, only Sync and Close are of use.
type Driver struct {
	graph     *Graph
	store     Store
	trace     bool
	sequencer sequencer
	lanes     *lanes
	strings   dictionaries

	open      openPeriods
	supplies  []supplied
	tables    []table
	arrangers []Arranger // by relation
	positions map[string][]byte

	notesMu sync.Mutex
	notes   []Note
}

type supplied struct {
	Supply
	name    string
	stream  ID
	scratch *tuple.Batch
}

type table struct {
	Relation
	rows *tuple.Batch
}

// NewDriver returns a driver with no input yet.
func NewDriver(config DriverConfig) *Driver {
	g := config.Graph
	resume := config.Resume
	if resume == nil || !resume.Progress.Started {
		resume = &Resumption{Progress: NoProgress()}
	}
	d := &Driver{graph: g, store: config.Store, trace: config.Trace, open: newOpenPeriods(), arrangers: make([]Arranger, len(g.Relations))}
	d.strings.dict = tuple.NewDictionary()
	d.lanes = newLanes(config, resume, &d.strings)
	d.sequencer = newSequencer(cmp.Or(config.Whole, g), resume.Progress, d.lanes)
	for _, r := range g.OfKind(Table) {
		d.tables = append(d.tables, table{Relation: r})
	}
	return d
}

// Continue gives a driver that has run no period an engine, and its place in the run.
func (d *Driver) Continue(engine *Engine, progress Progress) {
	d.lanes.engine = engine
	d.lanes.bundle.Progress = progress
	d.lanes.outlet.written = progress
	d.sequencer.Progress = progress
	d.sequencer.Ended = false
	d.sequencer.woken = true
}

// Engine returns the engine, once it has finished the periods begun so far.
func (d *Driver) Engine() *Engine {
	d.lanes.wait()
	return d.lanes.engine
}

// Graph returns the graph that is being run.
func (d *Driver) Graph() *Graph { return d.graph }

// Store returns the run's store, or nil.
func (d *Driver) Store() Store { return d.store }

// Progress returns where the run stands once the periods begun so far are done.
func (d *Driver) Progress() Progress { return d.sequencer.Progress }

// Dictionary returns the best dictionary for the strings of the next input. Any
// goroutine may call it.
func (d *Driver) Dictionary() *tuple.Dictionary { return d.strings.current() }

// SetTable gives a table's rows for the periods that have not run.
func (d *Driver) SetTable(id ID, rows *tuple.Batch) error {
	rows, err := d.graph.arrangeTable(id, rows.In(d.Dictionary()), &d.arrangers[id])
	if err != nil {
		return err
	}
	t := &d.tables[slices.IndexFunc(d.tables, func(t table) bool { return t.ID == id })]
	// Keeping the old batch keeps the operators' indexes of it.
	if t.rows == nil || !t.rows.In(rows.Dict).SameValues(rows) {
		t.rows = rows
		d.sequencer.woken = true
	}
	return nil
}

// Table returns a table's rows as the next period will see them, or nil.
func (d *Driver) Table(id ID) *tuple.Batch {
	return d.tables[slices.IndexFunc(d.tables, func(t table) bool { return t.ID == id })].rows
}

// SetPosition records something about an input, to be stored with the next period.
func (d *Driver) SetPosition(input string, position []byte) {
	// Periods that are on their way share the old map.
	positions := map[string][]byte{}
	maps.Copy(positions, d.positions)
	positions[input] = position
	d.positions = positions
}

// Plug makes a supply the source of a stream. It must have no readings of closed periods.
func (d *Driver) Plug(name string, stream ID, supply Supply) {
	scratch := tuple.NewBatch(d.graph.Relations[stream].Schema, d.Dictionary())
	d.supplies = append(d.supplies, supplied{Supply: supply, name: name, stream: stream, scratch: scratch})
	d.SetPosition(name, supply.Position())
}

// Closed reports whether it is too late for readings of a period.
func (d *Driver) Closed(period int64) bool { return period < d.sequencer.Closed }

// Add copies a stream's readings, in any order, of periods that are not closed.
func (d *Driver) Add(stream ID, readings *tuple.Batch) {
	d.graph.Clock.eachPeriod(readings.In(d.Dictionary()), func(period int64, part *tuple.Batch) {
		d.open.add(period, stream, part)
	})
}

// Reopen adds those of a stored arrival's readings that the engine has not had, and returns them.
func (d *Driver) Reopen(stream ID, readings *tuple.Batch) *tuple.Batch {
	open := d.graph.Clock.ReadingsIn(readings, d.sequencer.LastTuple+1, Never)
	d.Add(stream, open)
	return open
}

// Touch makes a period count as one with readings, for a run that sees only a
// part of the input.
func (d *Driver) Touch(period int64) { d.open.open(period) }

// Held returns the number of readings that a stream has been added and that still wait.
func (d *Driver) Held(stream ID) int { return d.open.rows[stream] }

// LastHeld returns the last period, up to the given one, in which added readings wait.
func (d *Driver) LastHeld(upTo int64) (last int64, found bool) {
	for _, period := range d.open.numbers {
		if period <= upTo && (!found || period > last) {
			last = period
			found = true
		}
	}
	return last, found
}

// Withdraw takes back the readings that wait in the chosen periods.
func (d *Driver) Withdraw(stream ID, chosen func(period int64) bool) []*tuple.Batch {
	return d.open.withdraw(stream, chosen)
}

// NextReadings returns the earliest period whose readings wait, or [Never].
func (d *Driver) NextReadings() int64 {
	next := d.open.first()
	for _, s := range d.supplies {
		if period, ok := s.Next(); ok {
			next = min(next, period)
		}
	}
	return next
}

// Note counts something about the input, among the next period's notes. Any
// goroutine may call it.
func (d *Driver) Note(note Note) {
	d.notesMu.Lock()
	defer d.notesMu.Unlock()
	i := slices.IndexFunc(d.notes, func(n Note) bool { return n.Kind == note.Kind && n.Subject == note.Subject })
	if i >= 0 {
		d.notes[i].Count += note.Count
		return
	}
	d.notes = append(d.notes, note)
}

func (d *Driver) takeNotes() []Note {
	d.notesMu.Lock()
	defer d.notesMu.Unlock()
	notes := d.notes
	d.notes = nil
	return notes
}

// Advance closes every period before limit, and runs all that it then can.
func (d *Driver) Advance(ctx context.Context, limit int64) error {
	s := &d.sequencer
	if limit <= s.Closed {
		return d.lanes.failure()
	}
	if err := d.runBefore(ctx, limit-d.graph.Hindsight, Never); err != nil {
		return err
	}
	// Just after an edit has lengthened the hindsight, the engine may not have had them all.
	s.Closed = max(s.Closed, min(limit, d.NextReadings()))
	return d.lanes.flush(ctx, s.Progress)
}

// Follow runs the periods before limit as an earlier run did: in the given phase,
// and knowing the readings up to a horizon, which may be nearer than the hindsight.
func (d *Driver) Follow(ctx context.Context, limit int64, phase Phase, horizon int64) error {
	s := &d.sequencer
	if phase == Draining {
		if s.PassedOver {
			last, _ := s.end()
			if err := d.run(ctx, last, horizon); err != nil {
				return err
			}
		}
		s.SkipTo = limit
	}
	if err := d.runBefore(ctx, limit, horizon); err != nil {
		return err
	}
	return d.lanes.flush(ctx, s.Progress)
}

func (d *Driver) runBefore(ctx context.Context, limit, last int64) error {
	d.lanes.closed = time.Now()
	for {
		next, found := d.sequencer.next(d.NextReadings(), limit)
		if !found {
			return nil
		}
		if err := d.run(ctx, next, last); err != nil {
			return err
		}
	}
}

// End runs every period that is left, and then closes every window.
func (d *Driver) End(ctx context.Context) error {
	s := &d.sequencer
	d.lanes.closed = time.Now()
	for {
		readings := d.NextReadings()
		limit := Never
		if readings == Never {
			limit = s.Closed
		}
		next, found := s.next(readings, limit)
		if !found {
			next, found = s.end()
		}
		if !found {
			return d.lanes.flush(ctx, s.Progress)
		}
		if err := d.run(ctx, next, s.Closed-1); err != nil {
			return err
		}
	}
}

// run starts one period. If there are no more readings, the input ends with the
// later of period last and the last that had any.
func (d *Driver) run(ctx context.Context, next slot, last int64) error {
	s := &d.sequencer
	p := d.graph.NewPeriod(next.number, next.phase, d.strings.trimmed())
	p.Notes = slices.Concat(next.notes, d.takeNotes())
	if d.trace {
		p.Trace = new(Trace)
	}
	readings, err := d.fill(p)
	if err != nil {
		return d.lanes.abandon(ctx, err)
	}
	if p.Phase != Draining {
		p.Horizon = p.Number + d.graph.Hindsight
	}
	if d.NextReadings() == Never {
		p.Horizon = max(p.Number, min(p.Horizon, max(last, s.LastTuple)))
	}
	s.Closed = max(s.Closed, p.Horizon+1)
	t := &task{ctx: ctx, period: p, readings: readings, progress: s.Progress, positions: d.positions}
	if next.idle {
		t.counted = func(rows int) Progress {
			s.made(p.Number, rows)
			return s.Progress
		}
	}
	return d.lanes.submit(t)
}

// fill gives a period its tables, and the readings that have come within its
// sight. It returns the number of those.
func (d *Driver) fill(p *Period) (readings int, err error) {
	for i := range d.tables {
		t := &d.tables[i]
		if t.rows == nil {
			return 0, fmt.Errorf("table %s has not been given its rows", t.Name)
		}
		t.rows = t.rows.In(p.Dict)
		p.Batches[t.ID] = t.rows
	}
	for p.Phase != Draining && d.NextReadings() <= p.Number+d.graph.Hindsight {
		period := d.NextReadings()
		streams, err := d.take(period, p.Dict)
		if err != nil {
			return 0, err
		}
		d.sequencer.heard(period)
		for stream, batch := range streams {
			d.give(p, stream, batch)
			readings += batch.Len
		}
	}
	return readings, nil
}

// take removes the earliest period's readings from wherever they wait.
func (d *Driver) take(period int64, dict *tuple.Dictionary) (map[ID]*tuple.Batch, error) {
	streams := map[ID]*tuple.Batch{}
	if d.open.first() == period {
		streams = d.open.takeFirst()
	}
	for _, s := range d.supplies {
		if next, ok := s.Next(); !ok || next != period {
			continue
		}
		s.scratch.Reset(dict)
		if err := s.Take(period, s.scratch); err != nil {
			return nil, err
		}
		if added := streams[s.stream]; added != nil {
			s.scratch.Append(added.In(dict))
		}
		streams[s.stream] = s.scratch
		if d.store != nil {
			d.SetPosition(s.name, s.Position())
		}
	}
	return streams, nil
}

// give adds one period of a stream's readings to the input of a step.
func (d *Driver) give(p *Period, stream ID, readings *tuple.Batch) {
	arranger := &d.arrangers[stream]
	for _, t := range d.tables { // whose strings are mostly the readings' too
		arranger.ranks.takeOver(&d.arrangers[t.ID].ranks, readings)
	}
	arranged := arranger.Arrange(readings.In(p.Dict), d.graph.Relations[stream].Key)
	input := d.graph.InputOf(stream)
	if p.Batches[input] == nil {
		p.Batches[input] = arranged
	} else {
		p.Batches[input].Append(arranged)
	}
}

// Sync waits until the sink has every period that has run without fault, and has
// the store record that.
func (d *Driver) Sync() error { return d.lanes.sync() }

// Snapshot returns what another driver needs to carry on. No readings may be waiting.
func (d *Driver) Snapshot() *Resumption {
	return &Resumption{Progress: d.sequencer.Progress, State: d.Engine().Snapshot()}
}

// Close stops the goroutines of a driver that overlaps its work.
func (d *Driver) Close() { d.lanes.close() }
