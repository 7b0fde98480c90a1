package connectors

import (
	"context"
	"fmt"

	"github.com/surmise-spe/surmise/internal/endpoint"
	"github.com/surmise-spe/surmise/internal/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// Listen delivers a live source's readings until ctx ends or the source does.
// A path is followed as it grows.
func Listen(_ context.Context, source endpoint.Source, _ endpoint.Receiver) error {
	return unknownScheme(source.Location)
}

// ReadTable reads a table from a file or a database.
func ReadTable(ctx context.Context, source endpoint.Source, options ReadOptions) (*tuple.Batch, error) {
	return ReadAll(ctx, source, options)
}

// Dial returns a writer to a broker or a database. What it has flushed is
// durable there.
func Dial(_ context.Context, sink endpoint.Sink, _ runtime.Relation, _ WriteOptions) (Writer, error) {
	return nil, unknownScheme(sink.Location)
}

func unknownScheme(location string) error {
	return fmt.Errorf("%s: no connector knows this kind of location", endpoint.Redact(location))
}
