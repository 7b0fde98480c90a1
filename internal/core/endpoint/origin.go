package endpoint

import "time"

// An Origin is what is known of a file or a message apart from its content. Each
// of its rows can take columns from it. A connector sets the parts that it has;
// the others are null.
type Origin struct {
	// File is a path with forward slashes, from the diagram's folder if it is inside that.
	File string
	// Topic is that of an MQTT message or a Kafka record.
	Topic string
	// Key is that of a Kafka record.
	Key []byte
	// Path is that of an HTTP request, with its escapes undone.
	Path string
	// Arrival is when the message was received. The zero time means now.
	Arrival time.Time
}

// A Part is one part of an [Origin], named as a diagram writes it after `as`.
type Part string

// The parts of an origin.
const (
	FromFile    Part = "@file"
	FromTopic   Part = "@topic"
	FromKey     Part = "@key"
	FromPath    Part = "@path"
	FromArrival Part = "@arrival"
)

// Parts returns every part of an origin.
func Parts() []Part { return []Part{FromFile, FromTopic, FromKey, FromPath, FromArrival} }

// Uses reports whether any of the source's columns comes from a part of the origin.
func (s Source) Uses(part Part) bool {
	for _, field := range s.Fields {
		for _, selector := range field.From {
			if selector.Part == part {
				return true
			}
		}
	}
	return false
}
