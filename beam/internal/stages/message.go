package stages

import (
	"context"
	"math"
	"time"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// End is the event time of the input's end. It is a few days short of the
// greatest that Beam allows, so that timers can still follow it.
const End = math.MaxInt64/1000 - int64(7*24*time.Hour/time.Millisecond)

// endOfInput is the Period of the last round.
const endOfInput = math.MaxInt64

// A Message tells a stage about one period of one partition.
type Message struct {
	// Due is the event time, in milliseconds, after which the message is opened.
	Due       int64
	Partition string
	Period    int64
	// Round counts the periods that have had readings, from 1. It is 0 in a message
	// of readings, which the coordinator has not yet ruled on.
	Round int64
	// First marks a partition's first round.
	First bool
	// Partitions is how many exist in the period.
	Partitions int64
	// Data holds readings, or tuples for the combiner.
	Data []byte
}

// A Result is some rows of an output, from one period.
type Result struct {
	Output string
	// Partition is as in site="north", or is empty for combined rows.
	Partition string
	Period    int64
	// Rows is lines of CSV with no header, or of JSON.
	Rows []byte
}

// A Note is a count or a warning of the kind that a local run's summary holds.
type Note struct {
	Partition string `json:"partition,omitempty"`
	Period    int64  `json:"period"`
	Kind      string `json:"kind"`
	Subject   string `json:"subject"`
	Count     int64  `json:"count"`
	Detail    string `json:"detail,omitempty"`
}

// An Outbox takes what a stage gives out.
type Outbox struct {
	Send   func(Message)
	Result func(Result)
	Note   func(Note)
}

func (o Outbox) notes(partition string, period int64, notes ...runtime.Note) {
	for _, n := range notes {
		o.Note(Note{partition, period, string(n.Kind), n.Subject, int64(n.Count), n.Detail})
	}
}

// A Visit is one key's share of a stage at one moment.
type Visit struct {
	Key string
	// Now is the event time. At [End], no more messages will come.
	Now int64
	// Messages are those that are due, in order of period and then of partition.
	// The stage leaves there any that it cannot use yet.
	Messages []Message
	// State is empty at first. The stage replaces it.
	State []byte
	Outbox
}

// A Stage opens the messages of a visit.
type Stage func(context.Context, *Visit) error

// count returns the number of the visit's first messages, which are all that it has of one period.
func (v *Visit) count() int {
	n := 1
	for n < len(v.Messages) && v.Messages[n].Period == v.Messages[0].Period {
		n++
	}
	return n
}

// take removes the messages of the first period.
func (v *Visit) take() []Message {
	messages := v.Messages[:v.count()]
	v.Messages = v.Messages[len(messages):]
	return messages
}

// due returns the last millisecond of the stride that holds a period. Where
// times are plain numbers, one unit counts as a second.
func (p *Program) due(period int64) int64 {
	clock := p.Diagram.Graph.Clock
	stride := p.config.Stride
	if stride >= math.MaxInt64/4/clock.Length {
		return End
	}
	perMillisecond := int64(time.Millisecond)
	if clock.Type == tuple.Tick {
		perMillisecond = tuple.TicksPerUnit / 1000
	}
	end := clock.Start((runtime.FloorDiv(period, stride) + 1) * stride)
	if end <= clock.Start(period) { // it has overflowed
		return End
	}
	return runtime.FloorDiv(int64(end)-1, perMillisecond)
}
