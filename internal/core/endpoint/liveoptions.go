package endpoint

import (
	"errors"
	"time"
)

// liveRules are the options of brokers, HTTP and databases.
func liveRules() []rule {
	return []rule{
		{"idle", OnSource, Duration, atLeast(100 * time.Millisecond)},
		{"username", OnSource | OnSink, Text, nil},
		{"password", OnSource | OnSink, Text, nil},
		{"ca_file", OnSource | OnSink, Text, nil},
		{"cert_file", OnSource | OnSink, Text, nil},
		{"key_file", OnSource | OnSink, Text, nil},
		{"client_id", OnSource, Text, nil},
		{"sasl", OnSource | OnSink, Text, oneOf("plain", "scram-sha-256", "scram-sha-512")},
		{"offset", OnSource, Text, oneOf("earliest", "latest")},
		{"token", OnSource, Text, nil},
		{"table", OnSource | OnSink, Text, nil},
		{"query", OnSource, Text, nil},
		{"refresh", OnSource, Duration, atLeast(100 * time.Millisecond)},
	}
}

func atLeast(least time.Duration) func(Literal) error {
	return func(value Literal) error {
		if value.Duration < least {
			return errors.New("must be at least " + least.String())
		}
		return nil
	}
}
