package runtime

// A period goes through three lanes: the clean stage, the operators, and the
// outlet. With overlap each has a goroutine, and go-streams carries periods from
// one stage to the next. A small period is not worth handing over, and after an
// idle one the sequencer needs the engine at once, so those run on the driver's
// own goroutine, once the stages have finished all before them.

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/reugn/go-streams/flow"
)

const (
	// worthHandingOver is the fewest tuples for which a period changes goroutine.
	worthHandingOver = 512
	// A bundle holds every relation of its periods until the sink is done with it,
	// so it is cut at about bundleTuples. Small periods share one, to spread the cost
	// of a commit. An empty period counts as periodTuples.
	bundleTuples = 1 << 16
	periodTuples = 16
)

// A task is one trip through the stages.
type task struct {
	ctx context.Context
	// period is nil if the task only ends a bundle, with or without a snapshot.
	period    *Period
	readings  int
	progress  Progress
	positions map[string][]byte
	closed    time.Time
	// counted, if set, is told the size of the result, and gives the progress after it.
	counted func(rows int) Progress
	// state, if set, asks each stage for its snapshot.
	state *State
	err   error
}

type lanes struct {
	graph   *Graph
	engine  *Engine
	strings *dictionaries
	outlet  *outlet
	// pace is nil if there is no store to take snapshots.
	pace   *snapshotPace
	closed time.Time

	// tasks is nil without overlap.
	tasks    chan<- any
	underWay sync.WaitGroup
	stopped  chan struct{}

	// largest is the size of the last period's largest relation.
	largest atomic.Int64
	fault   atomic.Pointer[error]
	// cleanFault and queryFault each belong to the goroutine of their stage.
	cleanFault, queryFault error

	bundle Bundle
	tuples int
}

func newLanes(config DriverConfig, resume *Resumption, strings *dictionaries) *lanes {
	l := &lanes{graph: config.Graph, engine: NewEngine(config.Graph, resume.State), strings: strings}
	l.outlet = newOutlet(config, resume.Progress)
	l.bundle.Progress = resume.Progress
	if config.Store != nil {
		l.pace = new(snapshotPace)
	}
	if !config.Overlap {
		return l
	}
	cleaning := flow.NewMap(l.clean, 1)
	querying := cleaning.Via(flow.NewMap(l.query, 1))
	l.tasks = cleaning.In()
	l.stopped = make(chan struct{})
	go func() {
		defer close(l.stopped)
		for done := range querying.Out() {
			l.gather(done.(*task))
			l.underWay.Done()
		}
	}()
	return l
}

// submit sends a period on its way, and returns any fault so far.
func (l *lanes) submit(t *task) error {
	large := max(t.readings, int(l.largest.Load())) >= worthHandingOver
	if err := l.start(t, large && t.counted == nil); err != nil {
		return err
	}
	if l.pace == nil || !l.pace.dueAfter(t.readings) {
		return nil
	}
	return l.snapshot(t.ctx, t.progress, large)
}

// flush ends the bundle.
func (l *lanes) flush(ctx context.Context, progress Progress) error {
	if err := l.start(&task{ctx: ctx, progress: progress}, true); err != nil {
		return err
	}
	if l.pace == nil || !l.pace.dueAtRest() {
		return nil
	}
	return l.snapshot(ctx, progress, true)
}

// snapshot is a trip of its own, since someone may be waiting for the results before it.
func (l *lanes) snapshot(ctx context.Context, progress Progress, handOver bool) error {
	return l.start(&task{ctx: ctx, progress: progress, state: new(State)}, handOver)
}

// abandon ends the run with a fault, after the periods that were begun.
func (l *lanes) abandon(ctx context.Context, fault error) error {
	return l.start(&task{ctx: ctx, err: fault}, false)
}

func (l *lanes) start(t *task, handOver bool) error {
	t.closed = l.closed
	if handOver && l.tasks != nil {
		l.underWay.Add(1)
		l.tasks <- t
	} else {
		l.wait()
		l.gather(l.query(l.clean(t)))
	}
	return l.failure()
}

// wait returns when the stages are idle.
func (l *lanes) wait() { l.underWay.Wait() }

func (l *lanes) failure() error {
	if fault := l.fault.Load(); fault != nil {
		return *fault
	}
	return l.outlet.failure()
}

func (l *lanes) clean(t *task) *task {
	l.cleanFault = t.through(&l.engine.clean, l.cleanFault)
	if t.err == nil && t.state != nil {
		t.state.Clean = l.engine.clean.snapshot()
	}
	return t
}

func (l *lanes) query(t *task) *task {
	l.queryFault = t.through(&l.engine.query, l.queryFault)
	if t.err == nil && t.state != nil {
		t.state.Query = l.engine.query.snapshot()
	}
	return t
}

// through steps a stage, unless it or the task has failed. It returns the fault.
func (t *task) through(s *stage, earlier error) error {
	if earlier != nil {
		t.err = earlier
	}
	if t.err != nil || t.period == nil {
		return t.err
	}
	if t.ctx.Err() == nil {
		t.err = s.step(t.ctx, t.period)
	}
	if t.ctx.Err() != nil {
		t.err = context.Cause(t.ctx)
	}
	return t.err
}

// gather adds a finished task to the bundle, and hands that on if it is complete.
func (l *lanes) gather(t *task) {
	if t.err != nil {
		if l.fault.Load() == nil {
			l.handOn()
			l.fault.Store(&t.err)
		}
		return
	}
	if len(l.bundle.Periods) == 0 {
		l.bundle.Closed = t.closed
	}
	if p := t.period; p != nil {
		largest := l.graph.largest(p)
		l.largest.Store(int64(largest))
		l.strings.settle(p.Dict)
		if t.counted != nil {
			t.progress = t.counted(largest)
		}
		l.bundle.Periods = append(l.bundle.Periods, p)
		l.bundle.Positions = t.positions
		l.tuples += max(periodTuples, largest)
	}
	l.bundle.Progress = t.progress
	l.bundle.State = t.state
	if t.state != nil {
		l.pace.measured(len(t.state.Clean) + len(t.state.Query))
	}
	if t.period == nil || l.tuples >= bundleTuples {
		l.handOn()
	}
}

func (l *lanes) handOn() {
	bundle := l.bundle
	l.bundle = Bundle{Progress: bundle.Progress}
	l.tuples = 0
	l.outlet.send(&bundle)
}

// largest returns the size of a period's largest stream.
func (g *Graph) largest(p *Period) (rows int) {
	for id, batch := range p.Batches {
		if g.Relations[id].Kind != Table {
			rows = max(rows, batch.Len)
		}
	}
	return rows
}

func (l *lanes) due(from int64, phase Phase) int64 {
	l.wait()
	if l.failure() != nil {
		return from // so that the fault is met at once
	}
	return l.engine.due(from, phase, l.strings.current())
}

func (l *lanes) held() int64 {
	if l.graph.Hindsight == 0 {
		return Never
	}
	l.wait()
	return l.engine.held(l.strings.current())
}

func (l *lanes) sync() error {
	l.wait()
	l.handOn()
	return l.outlet.sync()
}

func (l *lanes) close() {
	if l.tasks != nil {
		close(l.tasks)
		<-l.stopped
		l.tasks = nil
	}
	l.outlet.close()
}
