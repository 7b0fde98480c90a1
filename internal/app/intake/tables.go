package intake

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/surmise-spe/surmise/connectors"
	"github.com/surmise-spe/surmise/diagrams"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// A table is the current version of a declared table.
type table struct {
	input diagrams.Input
	batch *tuple.Batch
	// digest is that of the version read when the run opened, if it is stored.
	digest []byte
}

// A refresh is a new version of a table.
type refresh struct {
	table *table
	batch *tuple.Batch
}

func (in *Intake) openTable(ctx context.Context, input diagrams.Input) error {
	batch, err := in.readTable(ctx, input, in.strings.current())
	t := &table{input: input, batch: batch}
	if in.tables = append(in.tables, t); err != nil || in.Store == nil {
		return err
	}
	var d digest
	d.add(batch)
	t.digest = d.bytes()
	if in.Resumed.Progress.Started && !bytes.Equal(t.digest, in.Resumed.Positions[input.Name]) {
		in.Listener.Warn(input.Name, "the table has changed since the run was stored; only new periods will see the change")
	}
	return nil
}

func (in *Intake) readTable(ctx context.Context, input diagrams.Input, dict *tuple.Dictionary) (*tuple.Batch, error) {
	options := in.readOptions(input)
	options.Dictionary = func() *tuple.Dictionary { return dict }
	batch, err := connectors.ReadTable(ctx, input.Source, options)
	if err != nil {
		return nil, err
	}
	return in.graph.ArrangeTable(input.Relation, batch.In(dict))
}

// watch reads a table again at its refresh interval, if it has one. After a
// failure the run goes on with the version that it has.
func (in *Intake) watch(ctx context.Context, t *table, refreshes chan<- refresh) {
	interval := t.input.Source.Options.Duration("refresh", 0)
	for interval > 0 {
		select {
		case <-ctx.Done():
			return
		case <-time.After(interval):
		}
		batch, err := in.readTable(ctx, t.input, in.strings.current())
		if err != nil {
			if ctx.Err() == nil {
				in.Listener.Warn(t.input.Name, fmt.Sprintf("keeping the last version: %v", err))
			}
			continue
		}
		select {
		case <-ctx.Done():
		case refreshes <- refresh{t, batch}:
		}
	}
}

// apply keeps the old batch if nothing has changed, so that indexes of it stay.
func (r refresh) apply() {
	if !slices.EqualFunc(r.batch.In(r.table.batch.Dict).Cols, r.table.batch.Cols, slices.Equal) {
		r.table.batch = r.batch
	}
}
