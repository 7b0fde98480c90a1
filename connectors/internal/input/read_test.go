package input

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"github.com/surmise-spe/surmise/connectors/internal/sheet"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/internal/testkit"
)

// awkwardRows have numbers, and text that looks like the syntax around it.
func awkwardRows() [][]string {
	random := rand.New(rand.NewPCG(3, 4))
	pieces := []string{"a", "é", ",", `"`, "\n", "\n7,x\n", `{"n":1}`, "]", `\`, "<", "a long stretch of text"}
	rows := make([][]string, 400)
	for i := range rows {
		rows[i] = []string{strconv.Itoa(i), ""}
		for range random.IntN(5) {
			rows[i][1] += pieces[random.IntN(len(pieces))]
		}
	}
	return rows
}

func TestChunksMayEndAnywhere(t *testing.T) {
	type record struct {
		N    json.Number `json:"n"`
		Text string      `json:"text"`
	}
	rows := awkwardRows()
	var asCSV, asLines bytes.Buffer
	testkit.Must(t, csv.NewWriter(&asCSV).WriteAll(append([][]string{{"n", "text"}}, rows...)))
	var records []record
	for i, row := range rows {
		records = append(records, record{json.Number(row[0]), row[1]})
		testkit.Must(t, json.NewEncoder(&asLines).Encode(records[i]))
	}
	asArray, err := json.Marshal(records)
	testkit.Must(t, err)
	asDocument, err := json.MarshalIndent(map[string][]record{"before": records[:3], "events": records}, "", " ")
	testkit.Must(t, err)

	for name, content := range map[string][]byte{"csv": asCSV.Bytes(), "lines": asLines.Bytes(), "array": asArray, "document": asDocument} {
		source := stream(name, field("n", tuple.Int), field("text", tuple.String))
		if name == "document" {
			source.Options = endpoint.Options{"records": {Text: "events"}}
		}
		for _, chunkSize := range []int{7, 64, 1000, defaultChunk} {
			if diff := cmp.Diff(outcome{Rows: rows}, readBytes(source, content, chunkSize)); diff != "" {
				t.Errorf("%s in chunks of %d (-want +got):\n%s", name, chunkSize, diff)
			}
		}
	}
}

func TestTheFirstBadRowStopsTheReading(t *testing.T) {
	defer goleak.VerifyNone(t)
	content := "n,text\r\n" + strings.Repeat("1,\"a\r\nb\"\r\n", 500) + strings.Repeat("x,a\r\n", 500)
	options := Options{Stdin: strings.NewReader(content)}
	err := read(t.Context(), stream("-", field("n", tuple.Int)), options, 50, new(outcome).add)
	want := endpoint.Rejection{File: "stdin", Line: 1002, Column: "n", Value: "x", Reason: "is not a number", Text: "x,a"}
	if !errors.Is(err, want) {
		t.Errorf("got %#v", err)
	}
}

func TestTheLastRowOfALongPipeSettlesTheDates(t *testing.T) {
	row := "03/04/2026," + strings.Repeat("x", 1000) + "\n"
	content := "t,note\n" + strings.Repeat(row, mostHeld/len(row)+10) + "13/04/2026,x\n"
	var o outcome
	var progress [2]int64
	options := Options{Stdin: strings.NewReader(content), Progress: func(done, total int64) { progress = [2]int64{done, total} }}
	testkit.Must(t, Read(t.Context(), stream("-", field("t", tuple.Timestamp)), options, o.add))
	size := int64(len(content))
	if len(o.Rows) != strings.Count(content, "\n")-1 || o.Rows[0][0] != "2026-04-03T00:00:00Z" || progress != [2]int64{size, size} {
		t.Errorf("%d rows from %v, progress %v", len(o.Rows), o.Rows[0], progress)
	}
}

func TestCancellingEndsAWaitForInput(t *testing.T) {
	silent, writer := io.Pipe()
	defer func() { _ = writer.Close() }()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := Read(ctx, stream("-", field("n", tuple.Int)), Options{Stdin: silent}, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestGzipAndGlobsOnDisk(t *testing.T) {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := io.WriteString(w, "n\n2\n")
	testkit.Must(t, errors.Join(err, w.Close()))
	source := stream("${SURMISE_TEST_PREFIX}*", field("n", tuple.Int))
	source.Base = filepath.Join(t.TempDir(), "logs [old]")
	t.Setenv("SURMISE_TEST_PREFIX", "day")
	testkit.Must(t, os.MkdirAll(filepath.Join(source.Base, "day0"), 0o755))
	testkit.Must(t, os.WriteFile(filepath.Join(source.Base, "day1.jsonl"), []byte(`{"n":1}`), 0o644))
	testkit.Must(t, os.WriteFile(filepath.Join(source.Base, "day2.csv.gz"), packed.Bytes(), 0o644))
	var o outcome
	testkit.Must(t, Read(t.Context(), source, Options{}, o.add))
	if o.String() != "1\n2" {
		t.Errorf("got %v", &o)
	}
	o = readBytes(stream("f", field("n", tuple.Int)), packed.Bytes()[:packed.Len()-3], defaultChunk)
	if o.Error != "f: the compressed file is cut short" {
		t.Errorf("got %v", &o)
	}
}

func TestLimits(t *testing.T) {
	for want, content := range map[string]string{
		"f:3: the row is over the limit of 8 MiB":    "n\n1\n\"" + strings.Repeat(strings.Repeat("2", 999)+"\n", 2*sheet.MaxRecord/1000),
		"f:1: the record is over the limit of 8 MiB": `{"n":"` + strings.Repeat("x", 2*sheet.MaxRecord),
		"the row is over the limit of 10000 columns": strings.Repeat("a,", sheet.MaxColumns) + "n\n",
		"no header or row ends within the limit":     strings.Repeat("a", sampleSize),
		"the first 1000 lines are all comments":      strings.Repeat("# note\n", 1000) + "n\n1\n",
		"it is nested beyond the limit of 64 levels": `{"a":` + strings.Repeat("[", 1000),
		"1: bad JSON: it is nested":                  strings.Repeat("[", 1000),
	} {
		o := readBytes(stream("f", field("n", tuple.Int)), []byte(content), sheet.MaxRecord*2/3)
		if !strings.Contains(o.String(), want) {
			t.Errorf("got %.200q, want %s", &o, want)
		}
	}
}

func TestRowsMayBeginFarDownALog(t *testing.T) {
	source := stream("f", field("n", tuple.Int, at(2)))
	source.Options = endpoint.Options{"rows": {Text: "^TAG"}}
	content := strings.Repeat("MSG nothing has happened\r\n", 30_000) + "TAG 1\r\nMSG\r\nTAG x"
	o := readBytes(source, []byte(content), defaultChunk)
	if o.String() != "1\n30003: is not a number" || fmt.Sprint(o.Warnings) != "[s: 30,001 lines not matched by rows passed over]" {
		t.Errorf("got %v, %q", &o, o.Warnings)
	}
}

func TestADictionaryOfOurOwnIsReplaced(t *testing.T) {
	r := reader{}
	first := r.nextBatch(nil).Dict
	for i := range mostStrings + 1 {
		if i == mostStrings && r.nextBatch(nil).Dict != first {
			t.Fatal("replaced too soon")
		}
		first.Intern(strconv.Itoa(i))
	}
	if r.nextBatch(nil).Dict == first {
		t.Error("not replaced")
	}
}

func TestStringsFollowTheCallersDictionary(t *testing.T) {
	var content, want strings.Builder
	for i := range 3000 {
		fmt.Fprintf(&want, "%0*d\n", 1+i%12, i%700)
	}
	content.WriteString("tag\n" + want.String())
	dicts := []*tuple.Dictionary{tuple.NewDictionary(), tuple.NewDictionary()}
	calls := 0
	options := Options{Stdin: strings.NewReader(content.String()), Dictionary: func() *tuple.Dictionary {
		calls++
		return dicts[calls/20%2]
	}}
	var o outcome
	testkit.Must(t, read(t.Context(), stream("-", field("tag", tuple.String)), options, 300, o.add))
	if o.String()+"\n" != want.String() || dicts[1].Len() == 0 {
		t.Error("the strings changed, or one dictionary was not used")
	}
}

func TestParquetFromDuckDB(t *testing.T) {
	content, err := os.ReadFile("testdata/types.parquet")
	testkit.Must(t, err)
	read := func(content []byte, fields ...endpoint.Field) string {
		o := readBytes(stream("f", fields...), content, defaultChunk)
		return o.String()
	}
	for want, got := range map[string]string{
		"2026-03-14T09:00:01.5Z|tag0|-53.25|0|true\n2026-03-14T09:00:02.5Z||-52.25|1|false\n": read(content,
			field("t", tuple.Timestamp), field("TAG", tuple.String), field("rssi", tuple.Float), field("antenna.port", tuple.Int), field("ok", tuple.Bool)),
		"2026-03-14T09:30:00Z|0.1|E200|00000000-0000-4000-8000-00000000000a\n": read(content,
			field("t", tuple.Timestamp, key("d"), key("c")), field("f", tuple.Float), field("epc", tuple.String), field("id", tuple.String)),
		"false\ntrue\n3: is not true or false":        read(content, field("antenna.port", tuple.Bool)),
		`f: there is no column "rsi"; did you mean`:   read(content, field("rsi", tuple.Float)),
		`f: column "readers" is a list or a map`:      read(content, field("readers", tuple.Int)),
		"f: the Parquet file is damaged: invalid mag": read(content[:len(content)/2], field("t", tuple.Timestamp)),
	} {
		if !strings.HasPrefix(got, want) {
			t.Errorf("got:\n%s\nwant:\n%s", got, want)
		}
	}
}

func TestWhatADictionaryAlreadyHoldsChangesNoCell(t *testing.T) {
	const decomposed = "e\u0301"
	cells := []string{"NA", "-", decomposed, "\u00e9"}
	for i := range 3000 {
		cells = append(cells, fmt.Sprint("a long prefix"[:i%14], i))
	}
	full := tuple.NewDictionary()
	for _, text := range cells {
		full.Intern(text)
	}
	slices.Reverse(cells) // so that the odd ones come once the cache has caught up
	source := stream("f.csv", field("t", tuple.Tick), field("tag", tuple.String))
	source.Options = endpoint.Options{"null": {Text: "-"}}
	content := []byte("t,tag\n1," + strings.Join(cells, "\n1,") + "\n")
	var got outcome
	options := Options{FS: fstest.MapFS{"f.csv": {Data: content}}, Dictionary: func() *tuple.Dictionary { return full }}
	if err := Read(t.Context(), source, options, got.add); err != nil {
		t.Fatal(err)
	}
	want := readBytes(source, content, defaultChunk)
	if diff := cmp.Diff(want.Rows, got.Rows); diff != "" || len(got.Rows) != len(cells) {
		t.Errorf("%d rows of %d:\n%s", len(got.Rows), len(cells), diff)
	}
}
