package endpoint

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// MQTT is a topic at an MQTT broker.
var MQTT = declare(Connector{
	Name:    "MQTT",
	Roles:   AsStream | AsOutput,
	Reads:   []Format{JSON, CSV},
	Writes:  []Format{JSON},
	schemes: []scheme{{"mqtt", "1883", false}, {"mqtts", "8883", true}},
	options: slices.Concat(accountOptions(AsStream|AsOutput), certificateOptions(AsStream|AsOutput), []option{
		{"client_id", AsStream, Text, nil},
	}),
	origin: []Part{FromTopic, FromArrival},
	check:  checkMQTT,
})

func checkMQTT(a *Address) error {
	if a.Path == "" || len(a.Hosts) > 1 {
		return fmt.Errorf("write it as %s://HOST:PORT/TOPIC", a.Scheme)
	}
	if a.Role == AsOutput && strings.ContainsAny(a.Path, "#+") {
		return errors.New("the topic of an output cannot have a wildcard")
	}
	levels := strings.Split(a.Path, "/")
	for i, level := range levels {
		isWildcard := level == "+" || level == "#" && i == len(levels)-1
		if !isWildcard && strings.ContainsAny(level, "#+") {
			return errors.New("a wildcard must be a whole level of the topic, and # the last")
		}
	}
	return nil
}
