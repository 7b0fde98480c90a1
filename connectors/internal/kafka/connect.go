// Package kafka reads and writes Kafka topics.
package kafka

import (
	"cmp"
	"errors"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/surmise-spe/surmise/connectors/internal/live"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
)

// newClient returns a client, which has not connected yet.
func newClient(address *endpoint.Address, options ...kgo.Opt) (*kgo.Client, error) {
	config, err := live.TLS(address)
	if err != nil {
		return nil, err
	}
	options = append(options, kgo.SeedBrokers(address.Hosts...), kgo.ClientID(cmp.Or(address.Setting("client_id"), "surmise")))
	if config != nil {
		options = append(options, kgo.DialTLSConfig(config))
	}
	if user, password := address.Setting("username"), address.Setting("password"); user != "" {
		mechanism := plain.Auth{User: user, Pass: password}.AsMechanism()
		switch strings.ToLower(address.Setting("sasl")) {
		case "scram-sha-256":
			mechanism = scram.Auth{User: user, Pass: password}.AsSha256Mechanism()
		case "scram-sha-512":
			mechanism = scram.Auth{User: user, Pass: password}.AsSha512Mechanism()
		}
		options = append(options, kgo.SASL(mechanism))
	}
	return kgo.NewClient(options...)
}

// classify marks the errors that Kafka says will not pass.
func classify(err error) error {
	if code, ok := errors.AsType[*kerr.Error](err); ok && !code.Retriable {
		return live.Refuse(err)
	}
	return err
}
