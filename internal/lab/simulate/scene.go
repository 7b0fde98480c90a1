// Package simulate makes seeded readings together with the truth behind them, so
// that Surmise can be tried, scored and timed with no hardware.
package simulate

import (
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// Every scene has the truth, and its readings under one of the other names.
const (
	Sightings = "sightings"
	Temps     = "temps"
	Truth     = "truth"
)

// A Relation is a table, or one period of a stream.
type Relation struct {
	Name string
	*tuple.Batch
}

// A Scene is a simulated site. The same settings always give the same rows.
type Scene interface {
	// Tables returns what does not change.
	Tables() []Relation
	// Next advances one period and returns each stream's rows, stamped with the
	// given time. The readings come first, and [Truth] second. The batches are
	// valid until the next call.
	Next(at Moment) []Relation
}

// A Moment is the time of a period, of either kind.
type Moment struct {
	Type  tuple.Type
	Value tuple.Value
}

// Number returns the moment for a diagram whose times are plain numbers.
func Number(n int) Moment { return Moment{tuple.Tick, tuple.Value(n) * tuple.TicksPerUnit} }

// instant returns the moment for a diagram whose times are timestamps.
func instant(t time.Time) Moment { return Moment{tuple.Timestamp, tuple.Value(t.UnixNano())} }

// newTable returns an empty relation whose columns are strings.
func newTable(dict *tuple.Dictionary, name string, columns ...string) Relation {
	schema := make(tuple.Schema, len(columns))
	for i, column := range columns {
		schema[i] = tuple.Column{Name: column, Type: tuple.String}
	}
	return Relation{name, tuple.NewBatch(schema, dict)}
}

// newStream is newTable with a time column first.
func newStream(dict *tuple.Dictionary, name string, columns ...string) Relation {
	return newTable(dict, name, append([]string{"t"}, columns...)...)
}

// restart empties a stream for the period at the given moment.
func (r Relation) restart(at Moment) {
	r.Schema[0].Type = at.Type
	r.Len = 0
	for c := range r.Cols {
		r.Cols[c] = r.Cols[c][:0]
	}
}

// dice is the source of all chance in a scene.
type dice struct{ *rand.Rand }

func newDice(seed uint64) dice { return dice{rand.New(rand.NewPCG(seed, seed))} }

func (d dice) chance(p float64) bool { return p > 0 && d.Float64() < p }

func (d dice) between(low, high float64) float64 { return low + (high-low)*d.Float64() }

// spell returns a number of periods from 1, with about the given mean.
func (d dice) spell(mean float64) int { return 1 + int(d.ExpFloat64()*(mean-0.5)) }

func checkCount(name string, n, most int) error {
	if n < 1 || n > most {
		return fmt.Errorf("%s must be from 1 to %d, not %d", name, most, n)
	}
	return nil
}

func checkChance(name string, p float64) error {
	if !(p >= 0 && p <= 1) {
		return fmt.Errorf("%s is a chance, so it must be from 0 to 1, not %v", name, p)
	}
	return nil
}
