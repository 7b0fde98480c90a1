package mqtt

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/eclipse/paho.golang/packets"

	"github.com/surmise-spe/surmise/connectors/internal/live"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
)

const (
	// inFlight is the most messages that the broker may leave unacknowledged. Those
	// count against no queue of its own.
	inFlight = 1 << 15
	// manyMarks is how long the ledger grows before we ping in order to shorten it.
	manyMarks = 256
	// The broker keeps the messages of a run that is away for this many seconds.
	storedExpiry   = 7 * 24 * 3600
	unstoredExpiry = 3600
	// slowAnswer is how long a ping may take before the broker counts as down.
	slowAnswer = time.Second
	// reconnectPause keeps two clients with one name from a tight loop.
	reconnectPause = 200 * time.Millisecond
)

type source struct {
	*broker
	receiver     endpoint.Receiver
	link         *live.Link
	rows         *live.Gatherer
	subscription subscription
	clientID     string
	// disposable means that nobody will come back for the session.
	disposable bool
	// saved is the position as of the last delivery.
	saved position
	// known means that the broker should have our session, met that this run has been
	// connected, and inherited that the session is older than this run.
	known, met, inherited bool
	// takesRetained is true for the first subscription of a stream that asks for them.
	takesRetained bool
	told          map[string]bool
}

// Listener returns the function that reads each of a run's MQTT streams.
func Listener(streams []*endpoint.Address) live.Listen {
	return func(ctx context.Context, address *endpoint.Address, declared endpoint.Source, receiver endpoint.Receiver) error {
		s, err := newSource(address, declared, receiver)
		if err != nil {
			return err
		}
		// A broker gives a name to one connection at a time.
		for _, earlier := range streams {
			if earlier.Name == address.Name {
				break
			}
			if endpoint.ShareClientID(earlier, address) {
				s.clientID += "-" + address.Name
				receiver.Warn(fmt.Sprintf("%s has the same client_id, so this stream adds -%s to it", earlier.Name, address.Name))
				break
			}
		}
		return s.listen(ctx)
	}
}

func newSource(address *endpoint.Address, declared endpoint.Source, receiver endpoint.Receiver) (*source, error) {
	b, err := newBroker(address)
	if err != nil {
		return nil, err
	}
	givenID := address.Setting("client_id")
	madeUpID := "surmise-" + cmp.Or(receiver.Session, rand.Text()[:12]) + "-" + declared.Name
	s := &source{
		broker: b, receiver: receiver, link: live.SourceLink(address, receiver),
		subscription: newSubscription(address.Path), clientID: cmp.Or(givenID, madeUpID),
		disposable: receiver.Session == "" && givenID == "",
		saved:      readPosition(receiver.Position), known: receiver.Position != nil, told: map[string]bool{},
	}
	s.rows, err = live.NewGatherer(declared, receiver)
	return s, err
}

// listen delivers messages until ctx ends, over one connection after another.
func (s *source) listen(ctx context.Context) error {
	for {
		var c *connection
		err := s.link.Try(ctx, func() (err error) {
			c, err = s.connect(ctx, s.hello())
			return err
		})
		if err != nil {
			return err
		}
		lost, err := s.consume(ctx, c)
		if err != nil || ctx.Err() != nil {
			s.leave(c)
			return cmp.Or(ctx.Err(), err)
		}
		c.close(new(packets.Disconnect))
		if s.Setting("client_id") != "" && errors.Is(lost, errHungUp) {
			lost = fmt.Errorf("%w (as it also does if another client has the same client_id)", lost)
		}
		s.link.Fail(lost)
		if err := live.Sleep(ctx, reconnectPause); err != nil {
			return err
		}
	}
}

func (s *source) hello() packets.Connect {
	expiry := uint32(unstoredExpiry)
	if s.receiver.Session != "" {
		expiry = storedExpiry
	}
	properties := &packets.Properties{SessionExpiryInterval: &expiry, ReceiveMaximum: new(uint16(inFlight))}
	return packets.Connect{ClientID: s.clientID, Properties: properties}
}

// leave disconnects for good, and ends the session if it is disposable.
func (s *source) leave(c *connection) {
	goodbye := new(packets.Disconnect)
	if s.disposable {
		goodbye.Properties = &packets.Properties{SessionExpiryInterval: new(uint32(0))}
	}
	c.close(goodbye)
	if !s.disposable || !c.version3 {
		return
	}
	// In 3.1.1 a session never expires. It ends only when a clean one takes its name.
	ctx, cancel := context.WithTimeout(context.Background(), goodbyeTimeout)
	defer cancel()
	if clean, err := s.handshake(ctx, packets.Connect{ClientID: s.clientID, CleanStart: true}, true); err == nil {
		clean.close(goodbye)
	}
}

// A reading is the state of one connection's messages.
type reading struct {
	*connection
	ledger     ledger
	sequence   sequence
	subscribed bool
	// heard is when the last message came, and probed when the last ping went into a silence.
	heard, probed time.Time
	answering     bool
	// replies are sent once the messages that they answer are safe.
	replies []packets.Packet
}

// consume subscribes, and delivers messages until the connection is lost or
// something worse happens.
func (s *source) consume(ctx context.Context, c *connection) (lost, err error) {
	r := &reading{connection: c}
	if c.welcome.SessionPresent {
		r.ledger = newLedger(s.saved.Marks)
	} else if s.known {
		s.receiver.Warn("the broker has forgotten this run's session, so any messages sent in the meantime are lost; " +
			"turn on its persistence")
	}
	s.inherited = c.welcome.SessionPresent && (s.inherited || !s.met)
	s.met = true
	s.takesRetained = s.Options.Bool("retained", false) && !s.known

	requests := []packets.Packet{s.subscription.request(c.welcome)}
	if old := s.saved.Filter; old != "" && old != s.Path {
		requests = append(requests, &packets.Unsubscribe{PacketID: 2, Topics: []string{old}})
	} else {
		s.saved.Filter = s.Path
	}
	lost = c.send(ctx, requests...)
	connected := false
	s.receiver.Answered(time.Now())
	for lost == nil && ctx.Err() == nil {
		var batch []received
		batch, lost = r.await(ctx)
		if err := s.deliver(r, batch); err != nil {
			return nil, err
		}
		r.reply(ctx)
		if slices.ContainsFunc(batch, isPong) {
			s.receiver.Answered(r.probed)
		}
		if connected != (r.subscribed && r.answering) {
			connected = !connected
			s.receiver.Connected(connected)
		}
	}
	return lost, nil
}

func isPong(r received) bool {
	_, is := r.packet.(*packets.Pingresp)
	return is
}

// await returns the next packets, or none after a silence, in which it pings.
func (r *reading) await(ctx context.Context) ([]received, error) {
	limited, cancel := context.WithTimeout(ctx, live.ProbeInterval(r.heard))
	defer cancel()
	batch, err := r.receive(limited)
	if err == nil || r.isLost() || ctx.Err() != nil {
		r.answering = true
		return batch, err
	}
	if r.pongs.Load() < r.probe.Load() {
		r.answering = time.Since(r.probed) < slowAnswer
		return nil, nil
	}
	r.probed = time.Now()
	r.probe.Store(r.pings.Load() + 1)
	return nil, r.send(ctx, new(packets.Pingreq))
}

func (s *source) deliver(r *reading, batch []received) error {
	if len(batch) == 0 || len(batch) == 1 && isPong(batch[0]) {
		return nil
	}
	for _, next := range batch {
		switch packet := next.packet.(type) {
		case *packets.Publish:
			r.heard = next.at
			if s.admit(r, packet) {
				s.rows.Add(endpoint.Origin{Topic: packet.Topic, Arrival: next.at}, packet.Payload)
			}
		case *packets.Pubrel:
			r.replies = append(r.replies, &packets.Pubcomp{PacketID: packet.PacketID})
		case *packets.Unsuback:
			s.saved.Filter = s.Path
		case *packets.Suback:
			if len(packet.Reasons) > 0 && packet.Reasons[0] >= firstFailure {
				return fmt.Errorf("the broker refused the subscription: %s", reason(packet.Reasons[0], packet.Properties))
			}
			r.subscribed = true
			s.known = true
		}
	}
	r.ledger.confirm(r.pongs.Load())
	s.saved.Marks = r.ledger.marks()
	saved, err := json.Marshal(s.saved)
	if err != nil {
		return err
	}
	return s.receiver.Deliver(s.rows.Take(saved))
}

// admit prepares a message's acknowledgement, and reports whether it holds new readings.
func (s *source) admit(r *reading, m *packets.Publish) bool {
	repeated := false
	if m.QoS >= atLeastOnce {
		r.replies = append(r.replies, acknowledgement(m))
		repeated = r.ledger.add(m)
		if dropped := r.sequence.dropped(m.PacketID); dropped > 0 {
			s.receiver.Warn(fmt.Sprintf("the broker seems to have dropped %d messages, or more, because its queue "+
				"for this run was full; in Mosquitto, raise max_queued_messages", dropped))
		}
	}
	switch {
	case s.subscription.isCopy(m) || repeated:
		return false
	case s.inherited && !s.subscription.wants(m):
		s.once(s.receiver.Warn, "the session at the broker also brings topics that an earlier run asked for; they are passed over")
		return false
	case m.Retain && !s.takesRetained:
		if !s.Options.Bool("retained", false) {
			s.once(s.receiver.Say, "passing over retained messages, which are from before this run; with (retained: true) reads them")
		}
		return false
	case m.QoS < atLeastOnce && !m.Retain:
		s.once(s.receiver.Warn, "messages come at QoS 0, so the broker drops them while this run is away or far behind; "+
			"publish at QoS 1 if you can")
	}
	return true
}

// acknowledgement answers a message. Only another client's subscription, in a
// session that we have taken over, can bring one at QoS 2.
func acknowledgement(m *packets.Publish) packets.Packet {
	if m.QoS > atLeastOnce {
		return &packets.Pubrec{PacketID: m.PacketID}
	}
	return &packets.Puback{PacketID: m.PacketID}
}

// reply sends the acknowledgements, even if the run has just been asked to stop.
func (r *reading) reply(ctx context.Context) {
	if len(r.replies) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*goodbyeTimeout)
	defer cancel()
	err := r.send(ctx, r.replies...)
	r.replies = nil
	if err != nil {
		return // receive reports it, after any messages that came before
	}
	r.ledger.acknowledged(r.pings.Load() + 1)
	if len(r.ledger.unconfirmed) > manyMarks && r.pings.Load() == r.pongs.Load() {
		_ = r.send(ctx, new(packets.Pingreq)) // as above
	}
}

func (s *source) once(tell func(string), message string) {
	if !s.told[message] {
		s.told[message] = true
		tell(message)
	}
}
