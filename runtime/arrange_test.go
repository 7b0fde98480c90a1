package runtime

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/surmise-spe/surmise/internal/core/tuple"
)

func randomReadings(random *rand.Rand, dict *tuple.Dictionary, n int) *tuple.Batch {
	schema := tuple.Schema{{Name: "t", Type: tuple.Timestamp}, {Name: "tag", Type: tuple.String}, {Name: "n", Type: tuple.Int}, {Name: "x", Type: tuple.Float}}
	b := tuple.NewBatch(schema, dict)
	spread := 1 + random.Int64N(1<<random.IntN(62))
	nulls := random.IntN(2) == 0
	for range n {
		row := []tuple.Value{
			tuple.Value(random.Int64N(spread)),
			dict.Intern(fmt.Sprint("common prefix"[:random.IntN(13)], random.IntN(1+dict.Len()%300))),
			tuple.Value(random.IntN(5) - 2),
			tuple.FloatValue(float64(random.IntN(9)-4) / 3),
		}
		if c := 1 + random.IntN(20); nulls && c < len(row) {
			row[c] = tuple.Null
		}
		b.AppendRow(row...)
	}
	return b
}

func TestArrangeAgreesWithAPlainSort(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	dict := tuple.NewDictionary()
	var arranger Arranger
	for round := range 200 {
		readings := randomReadings(random, dict, random.IntN(600))
		c := []struct{ key, order []int }{
			{nil, []int{0, 1, 2, 3}}, {[]int{1}, []int{1, 0, 2, 3}}, {[]int{2, 1}, []int{2, 1, 0, 3}}, {[]int{3, 2}, []int{3, 2, 0, 1}},
		}[round%4]
		rows := make([]int32, readings.Len)
		for row := range rows {
			rows[row] = int32(row)
		}
		slices.SortFunc(rows, byColumns(readings, c.order))
		if got := arranger.Arrange(readings, c.key); !slices.EqualFunc(got.Cols, readings.Gather(rows).Cols, slices.Equal) {
			t.Fatalf("round %d: %d readings with key %v are out of order", round, readings.Len, c.key)
		}
	}
}

func BenchmarkArrange(b *testing.B) {
	const books, shelves = 84_000, 1000
	schema := tuple.Schema{{Name: "t", Type: tuple.Tick}, {Name: "sid", Type: tuple.String}, {Name: "bid", Type: tuple.String}}
	readings := tuple.NewBatch(schema, tuple.NewDictionary())
	for _, book := range rand.New(rand.NewPCG(1, 1)).Perm(books) {
		readings.AppendRow(0, readings.Dict.Intern(fmt.Sprint("S", book%shelves)), readings.Dict.Intern(fmt.Sprint("b", book)))
	}
	var arranger Arranger
	for b.Loop() {
		arranger.Arrange(readings, []int{1, 2})
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*books), "ns/reading")
}
