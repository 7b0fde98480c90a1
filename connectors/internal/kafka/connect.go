// Package kafka reads and writes Kafka topics.
//
// After any trouble a client is thrown away and another made. That is the one sure
// way to forget a topic that has been deleted and made again.
package kafka

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/surmise-spe/surmise/connectors/internal/live"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
)

// requestTimeout is how long a cluster has to answer a question.
const requestTimeout = 10 * time.Second

// clientOptions returns the options that reach a cluster.
func clientOptions(address *endpoint.Address) ([]kgo.Opt, error) {
	config, err := live.TLS(address)
	if err != nil {
		return nil, err
	}
	options := []kgo.Opt{
		kgo.SeedBrokers(address.Hosts...),
		kgo.ClientID(cmp.Or(address.Setting("client_id"), "surmise")),
		kgo.MetadataMinAge(surveyInterval / 2),
		kgo.RequestRetries(1), // the link retries, and tells the user
		kgo.DisableClientMetrics(),
	}
	if config != nil {
		options = append(options, kgo.DialTLSConfig(config))
	}
	if address.Setting("username") != "" {
		options = append(options, kgo.SASL(mechanism(address)))
	}
	return options, nil
}

func mechanism(address *endpoint.Address) sasl.Mechanism {
	user := address.Setting("username")
	password := address.Setting("password")
	switch strings.ToLower(address.Setting("sasl")) {
	case "scram-sha-256":
		return scram.Auth{User: user, Pass: password}.AsSha256Mechanism()
	case "scram-sha-512":
		return scram.Auth{User: user, Pass: password}.AsSha512Mechanism()
	}
	return plain.Auth{User: user, Pass: password}.AsMechanism()
}

// classify marks the errors that Kafka says will not pass.
func classify(err error) error {
	if code, ok := errors.AsType[*kerr.Error](err); ok && !code.Retriable {
		return live.Refuse(err)
	}
	return err
}
