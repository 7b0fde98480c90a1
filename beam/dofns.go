package beam

// A letter waits in a bag until the watermark has passed its due time. Its timer
// holds the output watermark at that time, so whatever the stage then sends on is
// in time for the next stage's timer. Only bag and value state are used, as the
// kinds that the most runners have.

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"strconv"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/state"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/timers"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/surmise-spe/surmise/beam/internal/stages"
)

// The stages that keep state.
const (
	calendarStage  = "Calendar"
	partitionStage = "Partition"
	combinerStage  = "Combiner"
)

// onlyKey is the key of the calendar and of the combiner.
const onlyKey = ""

type (
	emitLetter = func(beam.EventTime, string, stages.Letter)
	emitResult = func(beam.EventTime, Result)
	emitNote   = func(beam.EventTime, Note)
)

func init() {
	beam.RegisterDoFn(&splitFn{})
	beam.RegisterDoFn(&stageFn{})
	beam.RegisterType(reflect.TypeFor[stages.Letter]())
	register.Emitter3[beam.EventTime, string, stages.Letter]()
	register.Emitter2[beam.EventTime, Result]()
	register.Emitter2[beam.EventTime, Note]()
}

// A splitFn sends readings to their partitions, and word of them to the calendar.
type splitFn struct {
	Config  stages.Config
	program *stages.Program
}

func (f *splitFn) Setup(ctx context.Context) (err error) {
	f.program, err = stages.NewProgram(ctx, f.Config)
	return err
}

func (f *splitFn) ProcessElement(ctx context.Context, at beam.EventTime, chunk Chunk, readings, arrivals emitLetter, notes emitNote) error {
	return f.program.Split(ctx, chunk, stages.Outbox{
		Note: func(n Note) { notes(at, n) },
		Letter: func(l stages.Letter) {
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

	Waiting state.Bag[stages.Letter]
	Saved   state.Value[[]byte]
	Alarm   timers.EventTime

	stage stages.Stage
}

func newStageFn(name string, config stages.Config) *stageFn {
	return &stageFn{
		Name: name, Config: config,
		Waiting: state.MakeBagState[stages.Letter]("waiting"), Saved: state.MakeValueState[[]byte]("saved"), Alarm: timers.InEventTime("due"),
	}
}

func (f *stageFn) Setup(ctx context.Context) error {
	program, err := stages.NewProgram(ctx, f.Config)
	f.stage = map[string]stages.Stage{calendarStage: program.Calendar, partitionStage: program.Partition, combinerStage: program.Combiner}[f.Name]
	return err
}

func (f *stageFn) ProcessElement(sp state.Provider, tp timers.Provider, _ string, letter stages.Letter, _ emitLetter, _ emitResult, _ emitNote) error {
	for _, due := range slices.Compact([]int64{letter.Due, stages.End}) {
		f.Alarm.Set(tp, time.UnixMilli(due+1), timers.WithTag(strconv.FormatInt(due, 10)), timers.WithOutputTimestamp(time.UnixMilli(due)))
	}
	return f.Waiting.Add(sp, letter)
}

func (f *stageFn) OnTimer(ctx context.Context, sp state.Provider, _ timers.Provider, key string, timer timers.Context, letters emitLetter, results emitResult, notes emitNote) error {
	now, err := strconv.ParseInt(timer.Tag, 10, 64)
	if err != nil {
		return err
	}
	at := beam.EventTime(now)
	visit := &stages.Visit{Key: key, Now: now, Outbox: stages.Outbox{
		Letter: func(l stages.Letter) { letters(at, f.addressee(l), l) },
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
	return f.store(sp, visit.State, append(later, visit.Letters...))
}

// addressee returns the key that a letter has in the next stage.
func (f *stageFn) addressee(l stages.Letter) string {
	if f.Name == calendarStage {
		return l.Partition
	}
	return onlyKey
}

// load gives a visit its state and the letters that are due, and returns the others.
func (f *stageFn) load(sp state.Provider, v *stages.Visit) (later []stages.Letter, err error) {
	waiting, _, err := f.Waiting.Read(sp)
	if err != nil {
		return nil, err
	}
	for _, letter := range waiting {
		if letter.Due <= v.Now {
			v.Letters = append(v.Letters, letter)
		} else {
			later = append(later, letter)
		}
	}
	slices.SortFunc(v.Letters, func(a, b stages.Letter) int {
		return cmp.Or(cmp.Compare(a.Period, b.Period), cmp.Compare(a.Partition, b.Partition))
	})
	v.State, _, err = f.Saved.Read(sp)
	return later, err
}

func (f *stageFn) store(sp state.Provider, saved []byte, waiting []stages.Letter) error {
	if err := f.Waiting.Clear(sp); err != nil {
		return err
	}
	for _, letter := range waiting {
		if err := f.Waiting.Add(sp, letter); err != nil {
			return err
		}
	}
	return f.Saved.Write(sp, saved)
}
