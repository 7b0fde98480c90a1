package kafka

import (
	"context"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/surmise-spe/surmise/connectors/internal/live"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
)

type sink struct {
	ctx    context.Context
	client *kgo.Client
	topic  string
}

// Dial connects to the cluster of a sink.
func Dial(ctx context.Context, address *endpoint.Address) (live.Broker, error) {
	client, err := newClient(address, kgo.RecordDeliveryTimeout(live.Outage), kgo.AllowAutoTopicCreation())
	if err != nil {
		return nil, err
	}
	if err := live.Retry(ctx, live.FirstContact, func() error { return classify(client.Ping(ctx)) }); err != nil {
		client.Close()
		return nil, err
	}
	return &sink{ctx: ctx, client: client, topic: address.Path}, nil
}

// Send keys each record by its _id, so that compaction removes any repeats.
func (s *sink) Send(messages []live.Message) error {
	records := make([]*kgo.Record, len(messages))
	for i, m := range messages {
		records[i] = &kgo.Record{Topic: s.topic, Key: []byte(m.ID), Value: m.Payload}
	}
	return s.client.ProduceSync(s.ctx, records...).FirstErr()
}

func (s *sink) Close() error {
	s.client.Close()
	return nil
}
