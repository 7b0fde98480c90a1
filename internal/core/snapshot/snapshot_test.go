package snapshot

import (
	"errors"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/probops"
)

func sample() *tuple.Batch {
	schema := tuple.Schema{{Name: "tag", Type: tuple.String}, {Name: "n", Type: tuple.Int}, {Name: "x", Type: tuple.Float}}
	b := tuple.NewBatch(schema, tuple.NewDictionary())
	b.Dict.Intern("held by nothing")
	b.AppendRow(b.Dict.Intern("a"), math.MaxInt64, tuple.FloatValue(-0.25))
	b.AppendRow(tuple.Null, tuple.Null, tuple.Null)
	b.AppendRow(b.Dict.Intern(""), -7, tuple.FloatValue(1e300))
	b.AppendRow(b.Dict.Intern("a"), 0, 0)
	b.Events = new(probops.Mint).Events([]float64{0.5, 1, 0.25, 0.5}, []int32{0, -1, -1, 0})
	return b
}

func TestABatchMovesToATrimmedDictionary(t *testing.T) {
	want := sample()
	encoder := NewEncoder(want.Dict)
	encoder.Batch(want)
	decoder := NewDecoder(encoder.Data(), tuple.NewDictionary())
	got := decoder.Batch(want.Schema)
	if err := decoder.Err(); err != nil || got.Len != want.Len || got.Dict.Len() != 2 {
		t.Fatalf("got %d tuples, %d strings and error %v", got.Len, got.Dict.Len(), err)
	}
	for row := range want.Len {
		for c := range want.Schema {
			sameNull := (got.Cols[c][row] == tuple.Null) == (want.Cols[c][row] == tuple.Null)
			if text := got.Text(row, c, time.UTC); !sameNull || text != want.Text(row, c, time.UTC) {
				t.Errorf("row %d, column %d is %q", row, c, text)
			}
		}
	}
	if !slices.Equal(got.Events.Probabilities(), want.Events.Probabilities()) || !slices.Equal(got.Events.Alternatives(), []int32{0, -1, -1, 0}) {
		t.Errorf("the events are %v, in groups %v", got.Events.Probabilities(), got.Events.Alternatives())
	}
}

func TestEveryTruncationIsReported(t *testing.T) {
	b := sample()
	encoder := NewEncoder(b.Dict)
	encoder.Batch(b)
	for size := range len(encoder.Data()) {
		decoder := NewDecoder(encoder.Data()[:size], tuple.NewDictionary())
		if decoder.Batch(b.Schema); !errors.Is(decoder.Err(), ErrDamaged) {
			t.Errorf("%d bytes gave the error %v", size, decoder.Err())
		}
	}
}
