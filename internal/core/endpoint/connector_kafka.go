package endpoint

import (
	"fmt"
	"regexp"
	"slices"
)

// Kafka is a topic of a Kafka cluster.
var Kafka = declare(Connector{
	Name:    "Kafka",
	Roles:   AsStream | AsOutput,
	Reads:   []Format{JSON, CSV},
	Writes:  []Format{JSON},
	schemes: []scheme{{"kafka", "9092", false}, {"kafkas", "9092", true}},
	options: slices.Concat(accountOptions(AsStream|AsOutput), certificateOptions(AsStream|AsOutput), []option{
		{"client_id", AsStream | AsOutput, Text, nil},
		{"sasl", AsStream | AsOutput, Text, oneOf("plain", "scram-sha-256", "scram-sha-512")},
		{"offset", AsStream, Text, oneOf("earliest", "latest")},
	}),
	origin: []Part{FromTopic, FromKey, FromArrival},
	check:  checkKafka,
	doubt:  doubtKafka,
})

func checkKafka(a *Address) error {
	if a.Path == "" {
		return fmt.Errorf("write it as %s://HOST:PORT/TOPIC", a.Scheme)
	}
	return nil
}

// kafkaTopic is Apache Kafka's rule. Other servers of its protocol allow more.
var kafkaTopic = regexp.MustCompile(`^[A-Za-z0-9._-]{1,249}$`)

func doubtKafka(a *Address) error {
	if !kafkaTopic.MatchString(a.Path) {
		return fmt.Errorf("the name of a Kafka topic has only letters, digits and %q", "._-")
	}
	return nil
}
