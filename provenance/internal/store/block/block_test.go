package block

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/probops"
)

var schema = tuple.Schema{{Name: "t", Type: tuple.Timestamp}, {Name: "s", Type: tuple.String}, {Name: "n", Type: tuple.Int}, {Name: "f", Type: tuple.Float}}

// randomColumn draws all its values in one style, since a column's coding depends
// on what its values have in common.
func randomColumn(r *rand.Rand, t tuple.Type, dict *tuple.Dictionary, n int) []tuple.Value {
	extremes := []tuple.Value{tuple.Null, tuple.Null + 1, math.MaxInt64, 0, -1, 1 << 62, -1 << 62, 3 << 61}
	styles := []func() tuple.Value{
		func() tuple.Value { return tuple.Value(r.Int64N(3)) * 1e9 },
		func() tuple.Value { return extremes[r.IntN(len(extremes))] },
		func() tuple.Value { return extremes[3+r.IntN(2)*(2+r.IntN(3))] },
		func() tuple.Value { return tuple.Value(r.Uint64()) },
	}
	switch t {
	case tuple.Float:
		styles = []func() tuple.Value{
			func() tuple.Value { return tuple.FloatValue(float64(r.IntN(2000)-1000) / 100) },
			func() tuple.Value { return tuple.FloatValue(math.Float64frombits(r.Uint64())) },
			func() tuple.Value { return tuple.FloatValue(float64(extremes[r.IntN(len(extremes))])) },
		}
	case tuple.String:
		styles = []func() tuple.Value{func() tuple.Value { return dict.Intern(strings.Repeat("é", r.IntN(20))) }}
	}
	draw := styles[r.IntN(len(styles))]
	nulls := r.IntN(3) == 0
	column := make([]tuple.Value, n)
	for i := range column {
		if column[i] = draw(); nulls && r.IntN(3) == 0 {
			column[i] = tuple.Null
		}
	}
	return column
}

func randomBatch(r *rand.Rand, dict *tuple.Dictionary) *tuple.Batch {
	b := tuple.NewBatch(schema, dict)
	b.Len = 1 + r.IntN(8)
	for c, column := range schema {
		b.Cols[c] = randomColumn(r, column.Type, dict, b.Len)
	}
	if r.IntN(2) == 0 {
		p := make([]float64, b.Len)
		b.Margins = make([]float64, b.Len)
		b.FixUps = make([]bool, b.Len)
		for i := range p {
			p[i] = r.Float64()
			b.Margins[i] = float64(r.IntN(2)) / 100
			b.FixUps[i] = r.IntN(2) == 0
		}
		b.Events = new(probops.Mint).Events(p, nil)
	}
	return b
}

func rows(b *tuple.Batch) []string {
	lines := make([]string, b.Len)
	for row := range lines {
		s, margin := "null", 0.0
		if v := b.Cols[1][row]; v != tuple.Null {
			s = b.Dict.Text(v)
		}
		if b.Margins != nil {
			margin = b.Margins[row]
		}
		lines[row] = fmt.Sprintln(b.Cols[0][row], s, b.Cols[2][row], b.Cols[3][row], b.Events.P(row), margin, b.FixUps != nil && b.FixUps[row])
	}
	return lines
}

func TestBlocksComeBackExactly(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	var encoder Encoder
	decoder := Decoder{Dict: tuple.NewDictionary()}
	dict := tuple.NewDictionary()
	for range 3000 {
		var batches []*tuple.Batch
		var lengths []int
		for range 1 + r.IntN(3) {
			if r.IntN(20) == 0 {
				dict = tuple.NewDictionary()
			}
			b := randomBatch(r, dict)
			batches = append(batches, b)
			lengths = append(lengths, b.Len)
		}
		frame := encoder.Encode(schema, batches)
		if added := encoder.NewStrings(); added != nil {
			if err := decoder.AddStrings(added); err != nil {
				t.Fatal(err)
			}
		}
		decoded, err := decoder.Decode(frame, schema, lengths)
		if err != nil {
			t.Fatal(err)
		}
		for i, b := range batches {
			if got, want := rows(decoded[i]), rows(b); !slices.Equal(got, want) {
				t.Fatalf("got\n%v\nwant\n%v", got, want)
			}
		}
	}
}

// FuzzDecode feeds the decoder content that passes the checksum.
func FuzzDecode(f *testing.F) {
	var encoder Encoder
	encoder.Encode(schema, []*tuple.Batch{randomBatch(rand.New(rand.NewPCG(2, 0)), tuple.NewDictionary())})
	added := encoder.NewStrings()
	f.Add(encoder.data, uint8(3))
	f.Fuzz(func(t *testing.T, data []byte, n uint8) {
		decoder := Decoder{Dict: tuple.NewDictionary()}
		if err := decoder.AddStrings(added); err != nil {
			t.Fatal(err)
		}
		if batches, err := decoder.Decode(Compress(data), schema, []int{int(n)}); err == nil && len(rows(batches[0])) != int(n) {
			t.Errorf("decoded %d rows, want %d", batches[0].Len, n)
		}
	})
}

// BenchmarkEncode stores periods in which 80% of 100,000 books are read on their shelves.
func BenchmarkEncode(b *testing.B) {
	schema := tuple.Schema{{Name: "t", Type: tuple.Tick}, {Name: "sid", Type: tuple.String}, {Name: "bid", Type: tuple.String}}
	r := rand.New(rand.NewPCG(3, 0))
	dict := tuple.NewDictionary()
	for _, book := range r.Perm(100_000) {
		dict.Intern(fmt.Sprint("b", book))
	}
	periods := make([]*tuple.Batch, 10)
	for n := range periods {
		periods[n] = tuple.NewBatch(schema, dict)
		for book := range 100_000 {
			if r.Float64() < 0.8 {
				periods[n].AppendRow(tuple.Value(n), dict.Intern(fmt.Sprint("S", book/100)), dict.Intern(fmt.Sprint("b", book)))
			}
		}
	}
	var encoder Encoder
	readings, size := 0, 0
	for n := 0; b.Loop(); n++ {
		period := periods[n%len(periods):][:1]
		size += len(encoder.Encode(schema, period)) + len(encoder.NewStrings())
		readings += period[0].Len
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(readings), "ns/reading")
	b.ReportMetric(float64(size)/float64(readings), "B/reading")
}
