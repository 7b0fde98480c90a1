package mqtt

import (
	"context"
	"crypto/rand"
	"fmt"

	"github.com/eclipse/paho.golang/paho"

	"github.com/surmise-spe/surmise/connectors/internal/live"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
)

type sink struct {
	*broker
	ctx    context.Context
	client *paho.Client
}

// Dial connects to the broker of a sink.
func Dial(ctx context.Context, address *endpoint.Address) (live.Broker, error) {
	b, err := newBroker(address)
	if err != nil {
		return nil, err
	}
	s := &sink{broker: b, ctx: ctx}
	return s, live.Retry(ctx, live.FirstContact, s.redial)
}

func (s *sink) redial() (err error) {
	s.client, _, err = s.connect(s.ctx, paho.ClientConfig{}, paho.Connect{ClientID: "surmise-" + rand.Text()[:12], CleanStart: true})
	if err != nil {
		s.client = nil
	}
	return err
}

// Send starts over if the connection is lost, so a message may arrive twice.
func (s *sink) Send(messages []live.Message) error {
	return live.Retry(s.ctx, live.Outage, func() error {
		if s.client == nil {
			if err := s.redial(); err != nil {
				return err
			}
		}
		err := s.publish(messages)
		if err != nil {
			_ = s.Close() // err says what went wrong
		}
		return err
	})
}

// publish waits only for the last acknowledgement, since they come in order.
func (s *sink) publish(messages []live.Message) error {
	for i, m := range messages {
		method := paho.PublishMethod_AsyncSend
		if i == len(messages)-1 {
			method = paho.PublishMethod_Blocking
		}
		answer, err := s.client.PublishWithOptions(s.ctx, &paho.Publish{Topic: s.Path, QoS: atLeastOnce, Payload: m.Payload}, paho.PublishOptions{Method: method})
		const firstFailureCode = 0x80
		if err != nil && answer != nil && answer.ReasonCode >= firstFailureCode {
			return live.Refuse(fmt.Errorf("the broker refused a message: %w", err))
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (s *sink) Close() error {
	if s.client != nil {
		_ = s.client.Disconnect(new(paho.Disconnect)) // all that was sent has been acknowledged
		s.client = nil
	}
	return nil
}
