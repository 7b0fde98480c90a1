package mqtt

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/eclipse/paho.golang/paho"

	"github.com/surmise-spe/surmise/connectors/internal/live"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
)

const (
	// inFlight is the most messages that the broker may leave unacknowledged.
	inFlight    = 1024
	ackInterval = 5 * time.Millisecond
	// The broker keeps the messages of a run that is away for this many seconds.
	storedExpiry   = 7 * 24 * 3600
	unstoredExpiry = 3600
)

type source struct {
	*broker
	receiver endpoint.Receiver
	rows     *live.Gatherer
	clientID string
	recent   recent
	// known means that the broker should have our session.
	known bool
}

// Listen delivers a topic's messages until ctx ends. It reconnects by itself.
func Listen(ctx context.Context, address *endpoint.Address, declared endpoint.Source, receiver endpoint.Receiver) error {
	b, err := newBroker(address)
	if err != nil {
		return err
	}
	s := &source{broker: b, receiver: receiver, recent: recent(receiver.Position), known: receiver.Position != nil}
	s.clientID = cmp.Or(b.Setting("client_id"), "surmise-"+cmp.Or(receiver.Session, rand.Text()[:12])+"-"+declared.Name)
	if s.rows, err = live.NewGatherer(declared, receiver); err != nil {
		return err
	}
	for {
		patience := live.FirstContact
		if s.known {
			patience = live.Forever
		}
		var c *connection
		if err := live.Retry(ctx, patience, func() (err error) { c, err = s.subscribe(ctx); return err }); err != nil {
			return cmp.Or(ctx.Err(), err)
		}
		receiver.Connected(true)
		err := s.consume(ctx, c)
		receiver.Connected(false)
		if err != nil {
			s.hangUp(c)
			return err
		}
		receiver.Warn("the connection to " + s.Shown() + " was lost; reconnecting")
		if err := live.Sleep(ctx, 10*ackInterval); err != nil {
			return err
		}
	}
}

type connection struct {
	client   *paho.Client
	messages chan *paho.Publish
	// abandoned frees the client's goroutine when nobody reads messages any more.
	abandoned chan struct{}
	// repeating is true while the broker is sending again what it sent before.
	repeating bool
}

func (s *source) subscribe(ctx context.Context) (*connection, error) {
	c := &connection{messages: make(chan *paho.Publish, 2*inFlight), abandoned: make(chan struct{})}
	config := paho.ClientConfig{EnableManualAcknowledgment: true, SendAcksInterval: ackInterval}
	config.OnPublishReceived = append(config.OnPublishReceived, func(received paho.PublishReceived) (bool, error) {
		select {
		case c.messages <- received.Packet:
		case <-c.abandoned:
		}
		return true, nil
	})
	expiry := uint32(unstoredExpiry)
	if s.receiver.Session != "" {
		expiry = storedExpiry
	}
	properties := &paho.ConnectProperties{SessionExpiryInterval: &expiry, ReceiveMaximum: new(uint16(inFlight)), RequestProblemInfo: true}
	client, answer, err := s.connect(ctx, config, paho.Connect{ClientID: s.clientID, Properties: properties})
	if err != nil {
		if s.known && ctx.Err() == nil {
			s.receiver.Warn(fmt.Sprintf("cannot reach %s; still trying", s.Shown()))
		}
		return nil, err
	}
	c.client, c.repeating = client, answer.SessionPresent
	if s.known && !answer.SessionPresent {
		s.receiver.Warn("the broker has forgotten this run's session, so any messages sent in the meantime are lost; turn on its persistence")
	}
	const retainedIfNew = 1
	granted, err := client.Subscribe(ctx, &paho.Subscribe{Subscriptions: []paho.SubscribeOptions{{Topic: s.Path, QoS: atLeastOnce, RetainHandling: retainedIfNew}}})
	if err != nil {
		s.hangUp(c)
		if granted != nil {
			err = live.Refuse(fmt.Errorf("the broker refused the subscription: %w", err))
		}
		return nil, err
	}
	s.known = true
	return c, nil
}

// consume returns nil when the connection is lost.
func (s *source) consume(ctx context.Context, c *connection) error {
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case first := <-c.messages:
			if err := s.deliver(c, first); err != nil {
				return err
			}
		case <-c.client.Done():
			if len(c.messages) == 0 {
				return nil
			}
		}
	}
}

// deliver hands over a message and those behind it, and then acknowledges them.
func (s *source) deliver(c *connection, first *paho.Publish) error {
	messages := []*paho.Publish{first}
	for range len(c.messages) {
		messages = append(messages, <-c.messages)
	}
	for _, m := range messages {
		if m.QoS >= atLeastOnce {
			if c.repeating = c.repeating && s.recent.has(m); c.repeating {
				continue
			}
			s.recent.add(m)
		}
		s.rows.Add(m.Payload)
	}
	if err := s.receiver.Deliver(s.rows.Take(s.recent.position())); err != nil {
		return err
	}
	for _, m := range messages {
		// After a lost connection the broker repeats it, and it is recognised.
		if err := c.client.Ack(m); err != nil && !errors.Is(err, paho.ErrPacketNotFound) {
			return err
		}
	}
	return nil
}

func (s *source) hangUp(c *connection) {
	close(c.abandoned)
	time.Sleep(2 * ackInterval) // the last acknowledgements go out on a timer
	goodbye := new(paho.Disconnect)
	if s.receiver.Session == "" && s.Setting("client_id") == "" && s.known {
		// Nobody will come back for this session.
		goodbye.Properties = &paho.DisconnectProperties{SessionExpiryInterval: new(uint32(0))}
	}
	_ = c.client.Disconnect(goodbye) // the connection may be gone already
}
