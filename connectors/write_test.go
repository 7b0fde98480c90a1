package connectors_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/surmise-spe/surmise/connectors"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/probops"
	"github.com/surmise-spe/surmise/runtime"
)

func write(t *testing.T, b *tuple.Batch, options connectors.WriteOptions) string {
	t.Helper()
	var out bytes.Buffer
	w, err := connectors.NewWriter(&out, runtime.Relation{Name: "r", Schema: b.Schema, MayEstimate: b.Margins != nil}, options)
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(w.Write(b, "r:7:"), w.Flush(), w.Close()); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func sample() *tuple.Batch {
	dict := tuple.NewDictionary()
	b := tuple.NewBatch(tuple.Schema{{Name: "t", Type: tuple.Tick}, {Name: "tag", Type: tuple.String}, {Name: "x", Type: tuple.Float}}, dict)
	b.AppendRow(7e6, dict.Intern("=1+1"), tuple.FloatValue(0.2643829))
	b.AppendRow(7e6, dict.Intern("書\x1b[2J,\""), tuple.FloatValue(-1234567.8))
	b.AppendRow(7e6, tuple.Null, tuple.Null)
	b.Events = new(probops.Mint).Events([]float64{0.4015809, 1, 1e-5}, nil)
	return b
}

func TestWriteText(t *testing.T) {
	empty := tuple.NewBatch(sample().Schema, nil)
	estimated := sample().Gather([]int32{0})
	estimated.Margins = []float64{0.01}
	for _, c := range []struct {
		batch   *tuple.Batch
		options connectors.WriteOptions
		want    string
	}{
		{sample(), connectors.WriteOptions{Format: endpoint.Table}, `
t  tag                       x        p
7  =1+1                0.26438   0.4016
7  書\x1b[2J,"  -1234568         1.0000
7                               <0.0001
`},
		{sample(), connectors.WriteOptions{Format: endpoint.JSON}, `
{"t":7,"tag":"=1+1","x":0.2643829,"p":0.4015809}
{"t":7,"tag":"書\u001b[2J,\"","x":-1234567.8,"p":1}
{"t":7,"tag":null,"x":null,"p":0.00001}
`},
		{sample(), connectors.WriteOptions{Format: endpoint.CSV, Append: true, Options: endpoint.Options{"spreadsheet": {Bool: true}, "separator": {Text: ";"}}},
			"\n7;'=1+1;0.2643829;0.4015809\n7;\"書\x1b[2J,\"\"\";-1234567.8;1\n7;;;0.00001\n"},
		{estimated, connectors.WriteOptions{Format: endpoint.CSV, IDs: true}, "\nt,tag,x,p,margin,_id\n7,=1+1,0.2643829,0.4015809,0.01,r:7:0\n"},
		{empty, connectors.WriteOptions{Format: endpoint.CSV}, "\nt,tag,x,p\n"},
		{empty, connectors.WriteOptions{Format: endpoint.Table}, "\nt  tag  x  p\n"},
	} {
		if diff := cmp.Diff(c.want[1:], write(t, c.batch, c.options)); diff != "" {
			t.Errorf("%+v (-want +got):\n%s", c.options, diff)
		}
	}
}

func TestWhatIsWrittenReadsBack(t *testing.T) {
	source, options := declare(t, `stream s(t time, tag string, n int, x float, ok bool) from "-"`)
	random := rand.New(rand.NewPCG(1, 2))
	dict := tuple.NewDictionary()
	pieces := []string{"a", "é", "😀", ",", ";", `"`, "\n", "\r", "\t", " ", `\`, "\x00", "#", "1"}
	b := tuple.NewBatch(source.Schema(), dict)
	for row := range 3000 {
		var text strings.Builder
		for range 1 + random.IntN(6) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		b.AppendRow(tuple.Value(random.Int64N(4e18)-1e18), dict.Intern(text.String()), tuple.Value(random.Uint64()),
			tuple.FloatValue(tuple.Value(random.Uint64()).Float()), tuple.BoolValue(row%3 == 0))
		if c := random.IntN(10); c > 0 && c < len(b.Cols) {
			b.Cols[c][row] = tuple.Null
		}
	}
	for _, format := range []endpoint.Format{endpoint.CSV, endpoint.JSON, endpoint.Parquet} {
		written := write(t, b, connectors.WriteOptions{Format: format, IDs: true})
		for line := range strings.Lines(written) {
			if format == endpoint.JSON && !json.Valid([]byte(line)) {
				t.Fatalf("not JSON: %s", line)
			}
		}
		options.Stdin = strings.NewReader(written)
		back, err := connectors.ReadAll(t.Context(), source, options)
		if err != nil {
			t.Fatal(format, err)
		}
		if diff := cmp.Diff(show(b), show(back)); diff != "" {
			t.Errorf("%s (-written +read):\n%s", format, diff)
		}
	}
}

func TestParquetTimesAreRoundedDownToTheirUnit(t *testing.T) {
	source, options := declare(t, `stream s(t time) from "-"`)
	b := tuple.NewBatch(source.Schema(), tuple.NewDictionary())
	b.AppendRow(-1)
	b.AppendRow(1_234_567_891)
	for unit, want := range map[string][]tuple.Value{
		"ns": {-1, 1_234_567_891},
		"us": {-1000, 1_234_567_000},
		"ms": {-1_000_000, 1_234_000_000},
	} {
		settings := connectors.WriteOptions{Format: endpoint.Parquet, Options: endpoint.Options{"time_unit": {Text: unit}}}
		options.Stdin = strings.NewReader(write(t, b, settings))
		back, err := connectors.ReadAll(t.Context(), source, options)
		if err != nil {
			t.Fatal(unit, err)
		}
		if diff := cmp.Diff(want, back.Cols[0]); diff != "" {
			t.Errorf("%s (-want +read):\n%s", unit, diff)
		}
	}
}

func TestWriteErrorsReachTheCaller(t *testing.T) {
	for _, format := range []endpoint.Format{endpoint.Table, endpoint.CSV, endpoint.JSON, endpoint.Parquet} {
		reader, closed := io.Pipe()
		_ = reader.Close()
		w, err := connectors.NewWriter(closed, runtime.Relation{Schema: sample().Schema}, connectors.WriteOptions{Format: format})
		if err != nil {
			t.Fatal(err)
		}
		if err := errors.Join(w.Write(sample(), ""), w.Close()); !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("%s: got %v", format, err)
		}
	}
}
