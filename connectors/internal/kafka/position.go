package kafka

import "encoding/json"

// A position is how far a stored run has read. Its JSON is part of the store's
// format. The first release stored Offsets alone.
type position struct {
	Topic string `json:"topic"`
	// TopicID tells the topic from a later one of its name. It is empty if the
	// cluster gives none, as before Kafka 2.8.
	TopicID string `json:"topic_id"`
	// Offsets holds the next record of each partition.
	Offsets map[int32]int64 `json:"offsets"`
}

// readPosition returns a position with no offsets if there is none of this topic.
func readPosition(stored []byte, topic string) position {
	var p position
	if json.Unmarshal(stored, &p) == nil && p.Topic == topic {
		return p
	}
	p = position{Topic: topic}
	if json.Unmarshal(stored, &p.Offsets) != nil {
		p.Offsets = nil
	}
	return p
}
