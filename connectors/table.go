package connectors

import (
	"context"

	"github.com/surmise-spe/surmise/connectors/internal/database"
	"github.com/surmise-spe/surmise/connectors/internal/follow"
	"github.com/surmise-spe/surmise/connectors/internal/input"
	"github.com/surmise-spe/surmise/connectors/internal/kafka"
	"github.com/surmise-spe/surmise/connectors/internal/live"
	"github.com/surmise-spe/surmise/connectors/internal/mqtt"
	"github.com/surmise-spe/surmise/connectors/internal/webhook"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// table gives each connector its code: a function for each role that it declares.
var table = map[*endpoint.Connector]connector{
	endpoint.File:       {listen: apart(follow.Listen), read: readFile}, // files are written by [NewWriter]
	endpoint.MQTT:       {listen: mqtt.Listener, dial: mqtt.Dial},
	endpoint.Kafka:      {listen: apart(kafka.Listen), dial: kafka.Dial},
	endpoint.HTTP:       {listen: webhook.Listener, dial: webhook.Dial},
	endpoint.SQLite:     {read: database.ReadTable, dial: database.Dial},
	endpoint.PostgreSQL: {read: database.ReadTable, dial: database.Dial},
}

type connector struct {
	// listen is called once for a run, with all the streams that use the connector,
	// so that they can share a port or keep out of each other's way.
	listen func(streams []*endpoint.Address) live.Listen
	read   func(context.Context, *endpoint.Address, endpoint.Source, input.Options) (*tuple.Batch, error)
	dial   live.Dial
}

// apart is for a connector whose streams have nothing to do with each other.
func apart(listen live.Listen) func([]*endpoint.Address) live.Listen {
	return func([]*endpoint.Address) live.Listen { return listen }
}

func readFile(ctx context.Context, _ *endpoint.Address, source endpoint.Source, options input.Options) (*tuple.Batch, error) {
	return ReadAll(ctx, source, ReadOptions(options))
}
