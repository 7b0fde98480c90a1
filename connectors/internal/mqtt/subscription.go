package mqtt

import (
	"bytes"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/eclipse/paho.golang/packets"
)

// A subscription tells a stream's own messages from others. A session outlives a
// run, and with it any subscriptions of an earlier diagram, which MQTT cannot list.
type subscription struct {
	filter string
	// identifier comes back on each message, from a broker that supports that.
	identifier int

	// last is the latest message, and lastBy the subscriptions that it has come by.
	last   *packets.Publish
	lastBy []int
}

func newSubscription(filter string) subscription {
	const largestIdentifier = 1<<28 - 1
	return subscription{filter: filter, identifier: 1 + int(crc32.ChecksumIEEE([]byte(filter))%largestIdentifier)}
}

func (s *subscription) request(welcome *packets.Connack) *packets.Subscribe {
	const retainedIfNew = 1
	request := &packets.Subscribe{
		PacketID:      1,
		Subscriptions: []packets.SubOptions{{Topic: s.filter, QoS: atLeastOnce, RetainHandling: retainedIfNew}},
		Properties:    new(packets.Properties),
	}
	if isOffered(welcome.Properties.SubIDAvailable) {
		request.Properties.SubscriptionIdentifier = &s.identifier
	}
	return request
}

// isOffered reads one of the properties by which a broker withdraws a feature.
func isOffered(property *byte) bool { return property == nil || *property != 0 }

func identifierOf(m *packets.Publish) int {
	if m.Properties.SubscriptionIdentifier == nil {
		return 0
	}
	return *m.Properties.SubscriptionIdentifier
}

func (s *subscription) wants(m *packets.Publish) bool {
	return identifierOf(m) == s.identifier || matches(s.filter, m.Topic)
}

// isCopy reports whether a message is the last one again, by another subscription
// that overlaps ours.
func (s *subscription) isCopy(m *packets.Publish) bool {
	by := identifierOf(m)
	isCopy := s.last != nil && !slices.Contains(s.lastBy, by) &&
		m.Topic == s.last.Topic && bytes.Equal(m.Payload, s.last.Payload)
	if !isCopy {
		s.lastBy = s.lastBy[:0]
	}
	s.last = m
	s.lastBy = append(s.lastBy, by)
	return isCopy
}

// matches reports whether a filter covers a topic, by section 4.7 of the standard.
func matches(filter, topic string) bool {
	if shared, ok := strings.CutPrefix(filter, "$share/"); ok {
		_, filter, _ = strings.Cut(shared, "/")
	}
	filter = strings.TrimPrefix(filter, "$queue/") // some brokers' word for the same
	if strings.HasPrefix(topic, "$") && !strings.HasPrefix(filter, "$") {
		return false
	}
	topicGoesOn := true
	for wanted := range strings.SplitSeq(filter, "/") {
		if wanted == "#" {
			return true
		}
		if !topicGoesOn {
			return false
		}
		var level string
		level, topic, topicGoesOn = strings.Cut(topic, "/")
		if wanted != "+" && wanted != level {
			return false
		}
	}
	return !topicGoesOn
}
