package backlog

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

var (
	clock  = runtime.Clock{Type: tuple.Tick, Length: 10, Zone: time.UTC}
	schema = tuple.Schema{{Name: "t", Type: tuple.Tick}, {Name: "tag", Type: tuple.String}, {Name: "x", Type: tuple.Int}}
)

func collect(byPeriod map[int64][]string, b *tuple.Batch, period func(row int) int64) {
	for row := range b.Len {
		text := b.Text(row, 0, time.UTC) + "," + b.Text(row, 1, time.UTC) + "," + b.Text(row, 2, time.UTC)
		byPeriod[period(row)] = append(byPeriod[period(row)], text)
	}
}

func randomChunk(random *rand.Rand, dict *tuple.Dictionary, from int) *tuple.Batch {
	chunk := tuple.NewBatch(schema, dict)
	for range random.IntN(3000) {
		tag := dict.Intern(fmt.Sprint("tag", random.IntN(500)))
		x := tuple.Value(random.Int64() >> random.IntN(64))
		if random.IntN(2000) == 0 {
			tag = tuple.Null
			x = tuple.Null
		}
		chunk.AppendRow(tuple.Value(from+random.IntN(400)), tag, x)
	}
	return chunk
}

func takeAll(t *testing.T, b *Backlog) (byPeriod map[int64][]string, order []int64) {
	byPeriod = map[int64][]string{}
	for period, ok := b.Next(); ok; period, ok = b.Next() {
		taken := tuple.NewBatch(schema, tuple.NewDictionary())
		if err := b.Take(period, taken); err != nil {
			t.Fatal(err)
		}
		collect(byPeriod, taken, func(int) int64 { return period })
		order = append(order, period)
		slices.Sort(byPeriod[period])
	}
	return byPeriod, order
}

func TestEveryReadingComesBackInItsPeriod(t *testing.T) {
	for _, c := range []struct {
		name            string
		budget          int
		newDictionaries bool
		spills          bool
	}{
		{"in memory", 1 << 30, false, false},
		{"in memory, several dictionaries", 1 << 30, true, false},
		{"spilled", 400_000, false, true},
		{"spilled with text", 600_000, true, true},
		{"every chunk spilled", 1, true, true},
	} {
		t.Run(c.name, func(t *testing.T) {
			random := rand.New(rand.NewPCG(1, 2))
			dict := tuple.NewDictionary()
			b := New(clock, schema, dict, c.budget)
			want := map[int64][]string{}
			for i := range 40 {
				if c.newDictionaries && i%7 == 6 {
					dict = tuple.NewDictionary()
				}
				chunk := randomChunk(random, dict, random.IntN(1000)-700)
				collect(want, chunk, func(row int) int64 { return clock.Period(chunk.Cols[0][row]) })
				if err := b.Add(chunk); err != nil {
					t.Fatal(err)
				}
			}
			if spilled := b.file != nil; spilled != c.spills {
				t.Errorf("spilled is %v, want %v", spilled, c.spills)
			}
			got, order := takeAll(t, b)
			for _, rows := range want {
				slices.Sort(rows)
			}
			if !slices.Equal(order, slices.Sorted(maps.Keys(want))) {
				t.Errorf("periods came in the order %v", order)
			}
			if !maps.EqualFunc(want, got, slices.Equal) {
				t.Error(cmp.Diff(want, got))
			}
			if err := b.Close(); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestAPeriodOverTheLimitIsRefused(t *testing.T) {
	const limit = 100
	dict := tuple.NewDictionary()
	rows := func(n, from, step int) *tuple.Batch {
		chunk := tuple.NewBatch(schema, dict)
		for i := range n {
			chunk.AppendRow(tuple.Value(from+i*step), tuple.Null, 0)
		}
		return chunk
	}
	full := rows(limit, 30, 0)
	const refusal = "the period at 0.00003 is over the limit of 100 readings; use a shorter period"
	for _, c := range []struct {
		name           string
		chunks         []*tuple.Batch
		adding, taking string
	}{
		{"at the limit", []*tuple.Batch{full, rows(1, 40, 0)}, "<nil>", "<nil>"},
		{"over it", []*tuple.Batch{full, rows(1, 40, 0), rows(1, 39, 0)}, refusal, refusal},
		{"far apart", []*tuple.Batch{full, rows(countedPeriods, 40, 10), rows(1, 39, 0)}, "<nil>", refusal},
	} {
		t.Run(c.name, func(t *testing.T) {
			b := New(clock, schema, dict, 1<<30)
			b.limit = limit
			var err error
			for _, chunk := range c.chunks {
				err = errors.Join(err, b.Add(chunk))
			}
			if fmt.Sprint(err) != c.adding {
				t.Fatalf("adding gave %v, want %s", err, c.adding)
			}
			if err == nil {
				period, _ := b.Next()
				err = b.Take(period, tuple.NewBatch(schema, dict))
			}
			if fmt.Sprint(err) != c.taking {
				t.Errorf("taking gave %v, want %s", err, c.taking)
			}
		})
	}
}
