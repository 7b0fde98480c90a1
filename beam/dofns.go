package beam

// A message waits in a bag until the watermark has passed its due time. Its timer
// holds the output watermark at that time, so whatever the stage then sends on is
// in time for the next stage's timer. Only bag and value state are used, as the
// kinds that the most runners have.

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/state"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/timers"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/surmise-spe/surmise/beam/internal/stages"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
)

// The stages that keep state.
const (
	coordinatorStage = "Coordinator"
	partitionStage   = "Partition"
	combinerStage    = "Combiner"
)

// onlyKey is the key of the coordinator and of the combiner.
const onlyKey = ""

type (
	emitMessage = func(beam.EventTime, string, stages.Message)
	emitResult  = func(beam.EventTime, Result)
	emitNote    = func(beam.EventTime, Note)
)

func init() {
	beam.RegisterDoFn(&splitFn{})
	beam.RegisterDoFn(&stageFn{})
	register.Emitter3[beam.EventTime, string, stages.Message]()
	register.Emitter2[beam.EventTime, Result]()
	register.Emitter2[beam.EventTime, Note]()
}

// A splitFn sends readings to their partitions, and word of them to the coordinator.
type splitFn struct {
	Config  stages.Config
	program *stages.Program
}

func (f *splitFn) Setup(ctx context.Context) (err error) {
	f.program, err = stages.NewProgram(ctx, f.Config)
	return err
}

func (f *splitFn) ProcessElement(
	ctx context.Context, at beam.EventTime, chunk Chunk, readings, arrivals emitMessage, notes emitNote,
) error {
	if endpoint.Scheme(chunk.Folder) != "" {
		folder, err := os.MkdirTemp("", "surmise-beam-")
		if err != nil {
			return err
		}
		defer func() { _ = os.RemoveAll(folder) }() // only a copy is left behind
		if err := download(ctx, chunk, folder); err != nil {
			return err
		}
		chunk.Folder = folder
	}
	return f.program.Split(ctx, chunk, stages.Outbox{
		Note: func(n Note) { notes(at, n) },
		Send: func(l stages.Message) {
			l.Due = min(max(l.Due, at.Milliseconds()), stages.End) // time may not run backwards
			readings(beam.EventTime(l.Due), l.Partition, l)
			l.Data = nil
			arrivals(beam.EventTime(l.Due), onlyKey, l)
		},
	})
}

// A stageFn runs one of the stages that keep state.
type stageFn struct {
	Name   string
	Config stages.Config

	Waiting state.Bag[stages.Message]
	Saved   state.Value[[]byte]
	Alarm   timers.EventTime

	stage stages.Stage
}

func newStageFn(name string, config stages.Config) *stageFn {
	return &stageFn{
		Name:   name,
		Config: config,
		Waiting: state.MakeBagState[stages.Message](
			"waiting",
		),
		Saved: state.MakeValueState[[]byte]("saved"),
		Alarm: timers.InEventTime("due"),
	}
}

func (f *stageFn) Setup(ctx context.Context) error {
	program, err := stages.NewProgram(ctx, f.Config)
	f.stage = map[string]stages.Stage{coordinatorStage: program.Coordinator, partitionStage: program.Partition, combinerStage: program.Combiner}[f.Name]
	return err
}

func (f *stageFn) ProcessElement(
	sp state.Provider, tp timers.Provider, _ string, message stages.Message, _ emitMessage, _ emitResult, _ emitNote,
) error {
	for _, due := range slices.Compact([]int64{message.Due, stages.End}) {
		f.Alarm.Set(tp, time.UnixMilli(due+1), timers.WithTag(strconv.FormatInt(due, 10)), timers.WithOutputTimestamp(time.UnixMilli(due)))
	}
	return f.Waiting.Add(sp, message)
}

func (f *stageFn) OnTimer(
	ctx context.Context, sp state.Provider, _ timers.Provider, key string, timer timers.Context, messages emitMessage,
	results emitResult, notes emitNote,
) error {
	now, err := strconv.ParseInt(timer.Tag, 10, 64)
	if err != nil {
		return err
	}
	at := beam.EventTime(now)
	visit := &stages.Visit{Key: key, Now: now, Outbox: stages.Outbox{
		Send:   func(l stages.Message) { messages(at, f.addressee(l), l) },
		Result: func(r Result) { results(at, r) },
		Note:   func(n Note) { notes(at, n) },
	}}
	later, err := f.load(sp, visit)
	if err != nil {
		return err
	}
	if err := f.stage(ctx, visit); err != nil {
		return err
	}
	return f.store(sp, visit.State, append(later, visit.Messages...))
}

// addressee returns the key that a message has in the next stage.
func (f *stageFn) addressee(l stages.Message) string {
	if f.Name == coordinatorStage {
		return l.Partition
	}
	return onlyKey
}

// load gives a visit its state and the messages that are due, and returns the others.
func (f *stageFn) load(sp state.Provider, v *stages.Visit) (later []stages.Message, err error) {
	waiting, _, err := f.Waiting.Read(sp)
	if err != nil {
		return nil, err
	}
	for _, message := range waiting {
		if message.Due <= v.Now {
			v.Messages = append(v.Messages, message)
		} else {
			later = append(later, message)
		}
	}
	slices.SortFunc(v.Messages, func(a, b stages.Message) int {
		return cmp.Or(cmp.Compare(a.Period, b.Period), cmp.Compare(a.Partition, b.Partition))
	})
	v.State, _, err = f.Saved.Read(sp)
	return later, err
}

func (f *stageFn) store(sp state.Provider, saved []byte, waiting []stages.Message) error {
	if err := f.Waiting.Clear(sp); err != nil {
		return err
	}
	for _, message := range waiting {
		if err := f.Waiting.Add(sp, message); err != nil {
			return err
		}
	}
	return f.Saved.Write(sp, saved)
}
