package mqtt

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"time"

	"github.com/eclipse/paho.golang/packets"

	"github.com/surmise-spe/surmise/connectors/internal/live"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

const (
	// window is the most messages that we leave unacknowledged, if the broker allows it.
	window = 100
	// answerTimeout is how long the broker may take over the next acknowledgement.
	answerTimeout = 30 * time.Second
	// mostHangUps is how many connections in a row one message may end. Hanging up is
	// the only way that a broker of 3.1.1 has to refuse one.
	mostHangUps = 5
)

type sink struct {
	*broker
	json       *live.JSONEncoder
	topic      endpoint.Topic
	zone       *time.Location
	retain     bool
	connection *connection
	// hangUps counts the connections that have ended with the first message unsettled.
	hangUps int
}

// Dial returns the target of an output.
func Dial(address *endpoint.Address, relation runtime.Relation, zone *time.Location) (live.Target, error) {
	b, err := newBroker(address)
	if err != nil {
		return nil, err
	}
	s := &sink{
		broker: b, topic: endpoint.ParseTopic(address.Path, relation.Schema), zone: zone,
		retain: address.Options.Bool("retain", false),
	}
	s.json, err = live.NewJSONEncoder(relation, zone)
	return s, err
}

func (s *sink) Encode(batch *tuple.Batch, idPrefix string) ([]live.Message, error) {
	messages, err := s.json.Encode(batch, idPrefix)
	for row := range messages {
		messages[row].Topic = s.topic.Fill(func(column int) string { return batch.Text(row, column, s.zone) })
	}
	return messages, err
}

func (s *sink) Connect(ctx context.Context) error {
	if s.connection != nil && !s.connection.isLost() {
		return nil
	}
	s.Close()
	c, err := s.connect(ctx, packets.Connect{ClientID: "surmise-" + rand.Text()[:12], CleanStart: true})
	if err != nil {
		return err
	}
	s.connection = c
	offers := c.welcome.Properties
	switch {
	case !isOffered(offers.MaximumQOS):
		return live.Refuse(errors.New("the broker takes only QoS 0, so it cannot say that it has a result"))
	case s.retain && !isOffered(offers.RetainAvailable):
		return live.Refuse(errors.New("the broker does not retain messages"))
	}
	return nil
}

func (s *sink) Send(ctx context.Context, messages []live.Message) ([]error, error) {
	if s.hangUps > 0 {
		messages = messages[:1] // to find out whether that is the cause
	}
	for i, m := range messages {
		unfit := s.check(m)
		if unfit != nil && i == 0 {
			return []error{unfit}, nil
		}
		if unfit != nil {
			messages = messages[:i]
			break
		}
	}
	verdicts, err := s.publish(ctx, messages)
	switch {
	case len(verdicts) > 0:
		s.hangUps = 0
	case s.connection.isLost() && !errors.Is(err, os.ErrDeadlineExceeded) && ctx.Err() == nil:
		s.hangUps++
	}
	if s.hangUps < mostHangUps {
		return verdicts, err
	}
	s.hangUps = 0
	refusal := fmt.Errorf("the broker hangs up on it, perhaps for its %d bytes or its topic", len(messages[0].Payload))
	return []error{refusal}, err
}

// check returns why a message would make the broker hang up, if that is known.
func (s *sink) check(m live.Message) error {
	if m.Topic == "" || len(m.Topic) > math.MaxUint16 {
		return fmt.Errorf("its topic would have %d bytes", len(m.Topic))
	}
	limit := s.connection.welcome.Properties.MaximumPacketSize
	if limit == nil {
		return nil
	}
	size, err := s.packet(m, 1).WriteTo(io.Discard)
	if err == nil && size > int64(*limit) {
		err = fmt.Errorf("it takes %d bytes, and the broker's limit is %d", size, *limit)
	}
	return err
}

func (s *sink) packet(m live.Message, number int) *packets.Publish {
	return &packets.Publish{PacketID: uint16(number), QoS: atLeastOnce, Retain: s.retain, Topic: m.Topic, Payload: m.Payload}
}

// publish sends messages through a sliding window, numbered from 1, and checks the
// acknowledgement of each.
func (s *sink) publish(ctx context.Context, messages []live.Message) (verdicts []error, _ error) {
	room := window
	if most := s.connection.welcome.Properties.ReceiveMaximum; most != nil {
		room = min(room, int(*most))
	}
	answers := map[int]*packets.Puback{}
	sent := 0
	for len(verdicts) < len(messages) {
		var next []packets.Packet
		for ; sent < min(len(messages), len(verdicts)+room); sent++ {
			next = append(next, s.packet(messages[sent], sent+1))
		}
		if err := s.exchange(ctx, next, answers); err != nil {
			return verdicts, err
		}
		for answers[len(verdicts)+1] != nil {
			answer := answers[len(verdicts)+1]
			var verdict error
			if answer.ReasonCode >= firstFailure {
				verdict = errors.New(reason(answer.ReasonCode, answer.Properties))
			}
			if answer.ReasonCode == packets.PubackQuotaExceeded {
				return verdicts, verdict // that passes
			}
			verdicts = append(verdicts, verdict)
		}
	}
	return verdicts, nil
}

// exchange sends packets, and waits for at least one answer.
func (s *sink) exchange(ctx context.Context, next []packets.Packet, answers map[int]*packets.Puback) error {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	_ = s.connection.send(ctx, next...) // receive reports a failure, after any answers that came before it
	batch, err := s.connection.receive(ctx)
	if ctx.Err() != nil && err != nil {
		return fmt.Errorf("%w: %w", errNoAnswer, os.ErrDeadlineExceeded)
	}
	for _, next := range batch {
		if answer, ok := next.packet.(*packets.Puback); ok {
			answers[int(answer.PacketID)] = answer
		}
	}
	return err
}

func (s *sink) Close() {
	if s.connection != nil {
		s.connection.close(new(packets.Disconnect))
		s.connection = nil
	}
}
