package input

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// BenchmarkRead reads sightings of 100,000 tags. With -cpu 1, ns/row is the
// processor time that a row takes.
func BenchmarkRead(b *testing.B) {
	const rows, tags, shelves = 2_000_000, 100_000, 1000
	for _, c := range []struct {
		name, header, row string
		time              tuple.Type
	}{
		{"csv", "t,sid,bid\n", "%[1]d,S%[3]d,b%[4]d\n", tuple.Tick},
		{"quoted", "t,sid,bid\n", `"%[1]d","S%[3]d","b%[4]d"` + "\r\n", tuple.Tick},
		{"timestamps and EPCs", "t,sid,bid\n", "%[2]s,S%[3]d,3034%020[4]X\n", tuple.Timestamp},
		{"jsonl", "", `{"t":%[1]d,"sid":"S%[3]d","bid":"b%[4]d"}` + "\n", tuple.Tick},
	} {
		b.Run(c.name, func(b *testing.B) {
			random := rand.New(rand.NewPCG(1, 1))
			content := bytes.NewBufferString(c.header)
			for i := range rows {
				stamp := time.UnixMilli(1773478801000 + int64(i)).UTC().Format(time.RFC3339Nano)
				fmt.Fprintf(content, c.row, i/tags, stamp, random.IntN(shelves), random.IntN(tags))
			}
			source := stream(filepath.Join(b.TempDir(), "sightings"), field("t", c.time), field("sid", tuple.String), field("bid", tuple.String))
			if err := os.WriteFile(source.Location, content.Bytes(), 0o644); err != nil {
				b.Fatal(err)
			}
			b.SetBytes(int64(content.Len()))
			b.ReportAllocs()
			for b.Loop() {
				if err := Read(b.Context(), source, Options{Borrow: true}, func(*tuple.Batch) error { return nil }); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N)/rows, "ns/row")
		})
	}
}

func BenchmarkDecode(b *testing.B) {
	message := []byte(`{"data":{"antenna":1,"idHex":"3034257bf7194e4000001a85","peakRssi":-54},"timestamp":"2026-03-14T09:00:01.785+0000","type":"SIMPLE"}`)
	source := endpoint.Source{Fields: []endpoint.Field{
		field("timestamp", tuple.Timestamp), field("data.idHex", tuple.String), field("data.peakRssi", tuple.Float),
	}}
	decoder, err := NewDecoder(source, nil)
	if err != nil {
		b.Fatal(err)
	}
	batch := tuple.NewBatch(source.Schema(), tuple.NewDictionary())
	b.ReportAllocs()
	for b.Loop() {
		batch.Len = 0
		if _, err := decoder.Decode(message, batch); err != nil || batch.Len != 1 {
			b.Fatal("no row", err)
		}
	}
}
