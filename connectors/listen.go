package connectors

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/surmise-spe/surmise/connectors/internal/input"
	"github.com/surmise-spe/surmise/connectors/internal/live"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// A Listener reads the live sources of one run.
type Listener struct {
	listen map[*endpoint.Connector]live.Listen
}

// NewListener returns a listener for a run's sources, given in the diagram's order.
// It connects to nothing.
func NewListener(sources []endpoint.Source) *Listener {
	streams := map[*endpoint.Connector][]*endpoint.Address{}
	for _, source := range sources {
		address, err := source.Use().Address()
		if err == nil && !source.Table { // Listen reports the error
			streams[address.Connector] = append(streams[address.Connector], address)
		}
	}
	l := &Listener{listen: map[*endpoint.Connector]live.Listen{}}
	for connector, addresses := range streams {
		l.listen[connector] = table[connector].listen(addresses)
	}
	return l
}

// Listen delivers the readings of one of the run's streams, until ctx ends or the
// source does. A path is followed as it grows.
func (l *Listener) Listen(ctx context.Context, source endpoint.Source, receiver endpoint.Receiver) error {
	address, err := source.Use().Address()
	if err == nil {
		err = l.listen[address.Connector](ctx, address, source, receiver)
	}
	if err == nil || address != nil && address.Connector == endpoint.File {
		return err // a file's errors name it
	}
	return fmt.Errorf("%s: %w", source.Use().Shown(), err)
}

// ReadTable reads a table from a file or a database.
func ReadTable(ctx context.Context, source endpoint.Source, options ReadOptions) (*tuple.Batch, error) {
	options.Zone = cmp.Or(options.Zone, time.UTC)
	var rows *tuple.Batch
	address, err := source.Use().Address()
	if err == nil {
		rows, err = table[address.Connector].read(ctx, address, source, input.Options(options))
	}
	_, isRow := errors.AsType[endpoint.Rejection](err)
	if err == nil || isRow || address != nil && address.Connector == endpoint.File {
		return rows, err // these errors name their place
	}
	return nil, fmt.Errorf("reading %s from %s: %w", source.Name, source.Use().Shown(), err)
}
