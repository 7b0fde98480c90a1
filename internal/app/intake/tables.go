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

const (
	// settleTime is how long a table's file must stay the same to count as complete.
	settleTime  = time.Second
	mostRereads = 30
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
	var last []byte
	for input.Source.Table && interval > 0 && sleep(ctx, interval) {
		rows, sum, err := in.readSettled(ctx, input, last)
		if err != nil {
			if ctx.Err() == nil {
				in.keepTable(input, err)
			}
			continue
		}
		last = sum
		select {
		case <-ctx.Done():
		case refreshes <- refresh{input, rows}:
		}
	}
}

// readSettled reads a table, and returns its digest too. A file that differs from the
// last version may be half written, so it is read until it stops changing.
func (in *Intake) readSettled(ctx context.Context, input diagrams.Input, last []byte) (*tuple.Batch, []byte, error) {
	options := in.readOptions(input)
	options.RefuseEmpty = true // it is probably being written
	for reads := 1; ; reads++ {
		rows, err := in.readTable(ctx, input, options)
		if err != nil || isRemote(input) {
			return rows, nil, err
		}
		var d digest
		d.add(rows)
		if bytes.Equal(d.bytes(), last) {
			return rows, last, nil
		}
		last = d.bytes()
		if reads == mostRereads {
			in.Listener.Warn(input.Name, "the file keeps changing, so this version may be half written")
			return rows, last, nil
		}
		if !sleep(ctx, settleTime) {
			return nil, nil, ctx.Err()
		}
	}
}

// sleep reports whether the time passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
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
