package endpoint

import (
	"encoding/binary"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// A ClockTable is a stream's clause "clocks": a table that says how the clock of
// each of its devices is set.
type ClockTable struct {
	Table string
	// Key has the table's key columns, and Fields the stream's that match them.
	Key, Fields []int
	// Zone and Ahead give a value for each of the table's rows. Either may be nil.
	Zone, Ahead func(table *tuple.Batch) ([]tuple.Value, error)
}

// A DeviceClock says how one device's times differ from true ones.
type DeviceClock struct {
	// Zone is that of its times with no offset, or nil if it is the stream's own.
	Zone *time.Location
	// Ahead is subtracted from all its times.
	Ahead tuple.Value
}

// Correct returns a time with the clock's error taken off, or null if that is out of range.
func (c DeviceClock) Correct(t tuple.Value) tuple.Value {
	corrected := t - c.Ahead
	overflows := (c.Ahead > 0) != (corrected < t)
	if overflows {
		return tuple.Null
	}
	return corrected
}

// Clocks holds the present version of a [ClockTable]. It is safe for concurrent use.
type Clocks struct {
	*ClockTable
	byKey atomic.Pointer[map[string]DeviceClock]
	// unlisted is the first device that was not found.
	unlisted atomic.Pointer[string]
}

// Ready reports whether the table has been given its rows.
func (c *Clocks) Ready() bool { return c != nil && c.byKey.Load() != nil }

// Of returns the clock of the device behind one of a stream's readings. For a
// device that the table lacks, that is a true one, and there is a warning, which is
// the same for all of them.
func (c *Clocks) Of(readings *tuple.Batch, row int) (clock DeviceClock, warning string) {
	var buffer [64]byte
	clock, found := (*c.byKey.Load())[string(appendKey(buffer[:0], readings, row, c.Fields))]
	if found {
		return clock, ""
	}
	if c.unlisted.Load() == nil {
		const format = "is not corrected for devices that the table %s lacks, such as %s"
		c.unlisted.CompareAndSwap(nil, new(fmt.Sprintf(format, c.Table, describeKey(readings, row, c.Fields))))
	}
	return clock, *c.unlisted.Load()
}

func (c *Clocks) set(table *tuple.Batch) error {
	zones, err := valuesOf(c.Zone, table)
	if err != nil {
		return err
	}
	aheads, err := valuesOf(c.Ahead, table)
	if err != nil {
		return err
	}
	byKey := make(map[string]DeviceClock, table.Len)
	loaded := map[tuple.Value]*time.Location{tuple.Null: nil}
	for row, name := range zones {
		if _, ok := loaded[name]; !ok {
			zone, err := LoadZone(table.Dict.Text(name))
			if err != nil || zone == time.Local {
				const format = `the zone of %s must be one such as "Europe/Warsaw" or "GMT-04:00", not %.60q`
				return fmt.Errorf(format, describeKey(table, row, c.Key), table.Dict.Text(name))
			}
			loaded[name] = zone
		}
		clock := DeviceClock{Zone: loaded[name]}
		if aheads[row] != tuple.Null {
			clock.Ahead = aheads[row]
		}
		byKey[string(appendKey(nil, table, row, c.Key))] = clock
	}
	c.byKey.Store(&byKey)
	return nil
}

func valuesOf(column func(*tuple.Batch) ([]tuple.Value, error), table *tuple.Batch) ([]tuple.Value, error) {
	if column == nil {
		return tuple.Repeat(tuple.Null, table.Len), nil
	}
	return column(table)
}

// appendKey spells some of a row's values in a way that does not depend on their dictionary.
func appendKey(key []byte, b *tuple.Batch, row int, cols []int) []byte {
	for _, c := range cols {
		v := b.Cols[c][row]
		if b.Schema[c].Type != tuple.String || v == tuple.Null {
			key = binary.AppendVarint(key, int64(v))
			continue
		}
		text := b.Dict.Text(v)
		key = binary.AppendVarint(key, int64(len(text)))
		key = append(key, text...)
	}
	return key
}

func describeKey(b *tuple.Batch, row int, cols []int) string {
	var parts []string
	for _, c := range cols {
		parts = append(parts, fmt.Sprintf("%s=%.60q", b.Schema[c].Name, b.Text(row, c, time.UTC)))
	}
	return strings.Join(parts, " ")
}

// A Timekeeper has the clocks of one run's streams. Its zero value is ready to use,
// and it is for one goroutine.
type Timekeeper struct {
	clocks []*Clocks
}

// Attach returns a source that follows the timekeeper, if it has a [ClockTable].
// It is called for each source before any table is set.
func (k *Timekeeper) Attach(source Source) Source {
	if source.ClockTable != nil {
		source.Clocks = &Clocks{ClockTable: source.ClockTable}
		k.clocks = append(k.clocks, source.Clocks)
	}
	return source
}

// SetTable gives a table's rows to any streams that take their clocks from it.
func (k *Timekeeper) SetTable(name string, rows *tuple.Batch) error {
	for _, clocks := range k.clocks {
		if clocks.Table != name {
			continue
		}
		if err := clocks.set(rows); err != nil {
			return fmt.Errorf("the table %s: %w", name, err)
		}
	}
	return nil
}
