package intake

import (
	"bytes"
	"context"
	"fmt"
	"time"

	"github.com/surmise-spe/surmise/connectors"
	"github.com/surmise-spe/surmise/diagrams"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// A refresh is a new version of a table.
type refresh struct {
	input diagrams.Input
	rows  *tuple.Batch
}

func (in *Intake) openTable(ctx context.Context, input diagrams.Input) error {
	rows, err := in.readTable(ctx, input, in.readOptions(input))
	if err != nil {
		return err
	}
	if err := in.setTable(input, rows); err != nil || in.Resumed == nil {
		return err
	}
	var d digest
	d.add(in.driver.Table(input.Relation))
	in.driver.SetPosition(input.Name, d.bytes())
	if stored := in.Resumed.Positions[input.Name]; stored != nil && !bytes.Equal(d.bytes(), stored) {
		in.Listener.Warn(input.Name, "the table has changed since the run was stored; only new periods will see the change")
	}
	return nil
}

func (in *Intake) setTable(input diagrams.Input, rows *tuple.Batch) error {
	if err := in.driver.SetTable(input.Relation, rows); err != nil {
		return err
	}
	return in.clocks.SetTable(input.Name, rows)
}

func (in *Intake) readTable(ctx context.Context, input diagrams.Input, options connectors.ReadOptions) (*tuple.Batch, error) {
	dict := in.driver.Dictionary()
	options.Dictionary = func() *tuple.Dictionary { return dict }
	return connectors.ReadTable(ctx, input.Source, options)
}

// watch reads a table again at its refresh interval, if it has one.
func (in *Intake) watch(ctx context.Context, input diagrams.Input, refreshes chan<- refresh) {
	interval := input.Source.Options.Duration("refresh", 0)
	for input.Source.Table && interval > 0 {
		select {
		case <-ctx.Done():
			return
		case <-time.After(interval):
		}
		options := in.readOptions(input)
		options.RefuseEmpty = true // it is probably being written
		rows, err := in.readTable(ctx, input, options)
		if err != nil {
			if ctx.Err() == nil {
				in.keepTable(input, err)
			}
			continue
		}
		select {
		case <-ctx.Done():
		case refreshes <- refresh{input, rows}:
		}
	}
}

func (in *Intake) apply(r refresh) {
	if err := in.setTable(r.input, r.rows); err != nil {
		in.keepTable(r.input, err)
	}
}

// keepTable says why the run goes on with the version that it has.
func (in *Intake) keepTable(input diagrams.Input, cause error) {
	in.Listener.Warn(input.Name, fmt.Sprintf("keeping the last version: %v", cause))
}
