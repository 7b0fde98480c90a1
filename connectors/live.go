package connectors

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/surmise-spe/surmise/connectors/internal/database"
	"github.com/surmise-spe/surmise/connectors/internal/follow"
	"github.com/surmise-spe/surmise/connectors/internal/input"
	"github.com/surmise-spe/surmise/connectors/internal/kafka"
	"github.com/surmise-spe/surmise/connectors/internal/live"
	"github.com/surmise-spe/surmise/connectors/internal/mqtt"
	"github.com/surmise-spe/surmise/connectors/internal/output"
	"github.com/surmise-spe/surmise/connectors/internal/webhook"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// Listen delivers a live source's readings until ctx ends or the source does.
// A path is followed as it grows.
func Listen(ctx context.Context, source endpoint.Source, receiver endpoint.Receiver) error {
	location, err := endpoint.Expand(source.Location)
	if err != nil {
		return err
	}
	switch endpoint.Scheme(location) {
	case "":
		return follow.Listen(ctx, source, receiver)
	case "mqtt", "mqtts":
		return mqtt.Listen(ctx, source, receiver)
	case "kafka", "kafkas":
		return kafka.Listen(ctx, source, receiver)
	case "http", "https":
		return webhook.Listen(ctx, source, receiver)
	}
	return fmt.Errorf("%s: a stream comes from a file, mqtt://, kafka:// or http://", endpoint.Redact(source.Location))
}

// ReadTable reads a table from a file or a database.
func ReadTable(ctx context.Context, source endpoint.Source, options ReadOptions) (*tuple.Batch, error) {
	location, err := endpoint.Expand(source.Location)
	if err != nil || endpoint.Scheme(location) == "" {
		return ReadAll(ctx, source, options)
	}
	table := tuple.NewBatch(source.Schema(), tuple.NewDictionary())
	err = errors.New("a table comes from a file, sqlite:// or postgres://")
	if database.Names(location) {
		err = database.ReadTable(ctx, source, input.Options{Zone: cmp.Or(options.Zone, time.UTC), Reject: options.Reject}, table)
	}
	if _, namesItself := errors.AsType[endpoint.Rejection](err); err == nil || namesItself {
		return table, err
	}
	return nil, fmt.Errorf("reading %s from %s: %w", source.Name, endpoint.Redact(source.Location), err)
}

// Dial returns a writer to a broker or a database. What it has flushed is
// durable there. Its tuples always have an _id.
func Dial(ctx context.Context, sink endpoint.Sink, relation runtime.Relation, zone *time.Location) (Writer, error) {
	location, err := endpoint.Expand(sink.Location)
	if err != nil {
		return nil, err
	}
	var broker live.Broker
	switch scheme := endpoint.Scheme(location); {
	case database.Names(location):
		return asWriter(database.NewWriter(ctx, sink, relation, zone))
	case scheme == "mqtt" || scheme == "mqtts":
		broker, err = mqtt.Dial(ctx, sink)
	case scheme == "kafka" || scheme == "kafkas":
		broker, err = kafka.Dial(ctx, sink)
	default:
		err = errors.New("an output goes to a file, mqtt://, kafka://, sqlite:// or postgres://")
	}
	if err != nil {
		return nil, err
	}
	return asWriter(live.NewPublisher(broker, relation, output.Options{Zone: zone}))
}

// asWriter keeps a nil pointer from becoming a Writer that is not nil.
func asWriter(w Writer, err error) (Writer, error) {
	if err != nil {
		return nil, err
	}
	return w, nil
}
