package kafka

import (
	"context"
	"errors"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/surmise-spe/surmise/connectors/internal/live"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/runtime"
)

// produceTimeout is how long the client may work at one batch, through changes of leader.
const produceTimeout = 30 * time.Second

type sink struct {
	*live.JSONEncoder
	options []kgo.Opt
	topic   string
	client  *kgo.Client
}

// Dial returns the target of an output.
func Dial(address *endpoint.Address, relation runtime.Relation, zone *time.Location) (live.Target, error) {
	options, err := clientOptions(address)
	if err != nil {
		return nil, err
	}
	options = append(options, kgo.AllowAutoTopicCreation(), kgo.AllowIdempotentProduceCancellation(), kgo.ProducerLinger(0))
	encoder, err := live.NewJSONEncoder(relation, zone)
	return &sink{JSONEncoder: encoder, options: options, topic: address.Path}, err
}

func (s *sink) Connect(ctx context.Context) (err error) {
	if s.client == nil {
		s.client, err = kgo.NewClient(s.options...)
	}
	if err != nil {
		return live.Refuse(err)
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	return classify(s.client.Ping(ctx))
}

// Send keys each record by its _id, so that compaction removes any repeats.
func (s *sink) Send(ctx context.Context, messages []live.Message) ([]error, error) {
	ctx, cancel := context.WithTimeout(ctx, produceTimeout)
	defer cancel()
	records := make([]*kgo.Record, len(messages))
	for i, m := range messages {
		records[i] = &kgo.Record{Topic: s.topic, Key: []byte(m.ID), Value: m.Payload}
	}
	failures := map[*kgo.Record]error{}
	for _, result := range s.client.ProduceSync(ctx, records...) {
		failures[result.Record] = result.Err
	}
	var verdicts []error
	for _, record := range records {
		err := failures[record]
		switch {
		case err == nil:
			verdicts = append(verdicts, nil)
		case errors.Is(err, kerr.MessageTooLarge), errors.Is(err, kerr.RecordListTooLarge), errors.Is(err, kerr.InvalidRecord):
			return verdicts, live.Unfit(err)
		default:
			return verdicts, classify(err)
		}
	}
	return verdicts, nil
}

func (s *sink) Close() {
	if s.client != nil {
		s.client.Close()
		s.client = nil
	}
}
