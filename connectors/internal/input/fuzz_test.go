package input

import (
	"bytes"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// mutants returns a seed and n copies with a few bytes changed, so that an
// ordinary test run does some fuzzing too.
func mutants(seed []byte, n int) [][]byte {
	random := rand.New(rand.NewPCG(uint64(len(seed)), 1))
	all := [][]byte{seed}
	for range n {
		mutant := slices.Clone(seed)
		for range 1 + random.IntN(4) {
			replacements := [...]byte{seed[random.IntN(len(seed))], seed[random.IntN(len(seed))], byte(random.Uint32())}
			mutant[random.IntN(len(mutant))] = replacements[random.IntN(len(replacements))]
		}
		all = append(all, mutant)
	}
	return all
}

// exercise gives content to the entry points other than Read, which must not panic.
func exercise(t *testing.T, source endpoint.Source, content []byte) {
	_, _ = Sniff(source, Options{FS: fstest.MapFS{source.Location: {Data: content}}})
	decoder, err := NewDecoder(source, nil)
	if err != nil {
		t.Fatal(err)
	}
	batch := tuple.NewBatch(source.Schema(), tuple.NewDictionary())
	for line := range bytes.Lines(content) {
		_, _ = decoder.Decode(line, batch)
	}
	for c, values := range batch.Cols {
		if len(values) != batch.Len {
			t.Fatalf("column %d has %d values for %d rows", c, len(values), batch.Len)
		}
	}
}

func FuzzCSV(f *testing.F) {
	for i, seed := range []string{
		"t,a,n\n2026-03-14 09:00:01,x,1.5\n2026-03-14T09:00:02.5+01:00,\"y\n\"\"z\"\"\",2e3\n",
		"sep=;\r\nTitle\r\n// t, a, n\r\n14/03/2026 9:00 PM;NA;1.234,5\r\n;;\r\n# end\r\n",
		"\xef\xbb\xbf1581249601.4\tcaf\xe9\t-87\rSat, 14 Mar 2026 09:00:01 GMT\t\"open\t1\r20260314T090001Z\tb\n",
		"\xff\xfet\x00,\x00a\x00,\x00n\x00\n\x001\x00,\x00b\x00,\x002\x00",
		"t a n\n46095.5 b 1\nt a n\n",
		"Log\nt                    a     n\n2026-03-14 09:00:01  x y   1.5\n2026-03-14 09:00:02       12.5\nReader on\n",
		"t     a   n\n----  --  ---\n1     é   2\n2         3\n",
		"K,t,a,n\n,(s),,V\nS,2026-03-14,x,1\nE,2026-03-14,Reader on\nS,2026-03-15,y\nTotal,,,1\n",
	} {
		for j, content := range mutants([]byte(seed), 50) {
			f.Add(content, uint8(i+j), uint8(j%16))
		}
	}
	sources := []endpoint.Source{
		stream("f.csv", field("t", tuple.Timestamp), field("a", tuple.String), field("n", tuple.Float)),
		stream("f.csv", field("t", tuple.Tick), field("n", tuple.Int), field("a", tuple.Bool)),
		stream("f.csv", field("t", tuple.Timestamp, at(1)), field("a", tuple.String, at(2), at(3))),
		stream("f.csv", field("a", tuple.String)),
	}
	patterns := []string{"", "", "", "^[^E]"}
	f.Fuzz(func(t *testing.T, content []byte, which, chunkSize uint8) {
		source := sources[int(which)%len(sources)]
		source.Options = endpoint.Options{"format": {Text: "csv"}}
		pattern := patterns[int(which)/len(sources)%len(patterns)]
		if pattern != "" {
			source.Options["rows"] = endpoint.Literal{Text: pattern}
		}
		whole := readBytes(source, content, defaultChunk)
		pieces := readBytes(source, content, 1+int(chunkSize)+len(content)/8)
		if whole.Error != "" { // what came before it depends on where the chunks end
			whole = outcome{Error: whole.Error}
			pieces = outcome{Error: pieces.Error}
		}
		// Which other doubts arise, and in what order, does depend on the chunks.
		isOther := func(warning string) bool { return !strings.Contains(warning, "passed over") }
		whole.Warnings = slices.DeleteFunc(whole.Warnings, isOther)
		pieces.Warnings = slices.DeleteFunc(pieces.Warnings, isOther)
		if diff := cmp.Diff(whole, pieces, cmpopts.EquateEmpty()); diff != "" {
			t.Fatalf("the size of the chunks changed the outcome:\n%s", diff)
		}
		exercise(t, source, content)
	})
}

func FuzzJSON(f *testing.F) {
	for i, seed := range []string{
		`{"t":"2026-09-05T01:07:01.785-0600","d":{"a":"\ud83d\ude00\n","n":[1,2.5e1]}}` + "\n" + `[{"t":1581249601,"d.a":null}]`,
		"{\n \"x\": [1, {\"y\": true}],\n \"r\": [\n  {\"t\": 5, \"a\": [\"p\", \"q\"]},\n  {\"T\": 6}\n ]\n}\n",
		strings.Repeat(`{"t":1773478801,"x":[0,""],"d":{"a":"p","n":2}}`+"\n", 5),
		"// note\n[[1,\"a\"],[2,\"b\"],]\n{\"t\":\n",
	} {
		for j, content := range mutants([]byte(seed), 50) {
			f.Add(content, uint8(i+j), uint8(j%16))
		}
	}
	sources := []endpoint.Source{
		stream("f.json", field("t", tuple.Timestamp), field("a", tuple.String, key("d.a")), field("n", tuple.Float, key("d.n"))),
		stream("f.json", field("t", tuple.Tick), field("a", tuple.String)),
		stream("f.json", field("t", tuple.Tick, at(1)), field("a", tuple.String, at(2))),
	}
	sources[1].Options = endpoint.Options{"records": {Text: "r"}}
	f.Fuzz(func(t *testing.T, content []byte, which, chunkSize uint8) {
		source := sources[int(which)%len(sources)]
		whole := readBytes(source, content, defaultChunk)
		pieces := readBytes(source, content, 1+int(chunkSize)+len(content)/8)
		isSyntax := func(r endpoint.Rejection) bool { return r.Column == "" }
		bad := slices.IndexFunc(whole.Rejections, isSyntax)
		switch {
		case whole.Error != "":
		case bad < 0 && (!cmp.Equal(whole.Rows, pieces.Rows) || !cmp.Equal(whole.Rejections, pieces.Rejections)),
			bad >= 0 && pieces.Error == "" && !cmp.Equal(whole.Rejections[:bad+1], pieces.Rejections[:min(bad+1, len(pieces.Rejections))]):
			t.Fatalf("the size of the chunks changed the outcome:\n%s", cmp.Diff(whole, pieces))
		case bad >= 0 && json.Valid(content):
			for _, allowed := range []string{"an object was expected", "nested beyond", "two arrays", "too often"} {
				if strings.Contains(whole.Rejections[bad].Reason, allowed) {
					return
				}
			}
			t.Fatalf("valid JSON was refused: %v", whole.Rejections[bad])
		}
		exercise(t, source, content)
	})
}

func FuzzParquet(f *testing.F) {
	names, _ := filepath.Glob("testdata/*.parquet")
	for _, name := range names {
		content, err := os.ReadFile(name)
		if err != nil {
			f.Fatal(err)
		}
		for _, mutant := range mutants(content, 100) {
			f.Add(mutant)
		}
	}
	source := stream("f.parquet", field("t", tuple.Timestamp), field("tag", tuple.String), field("rssi", tuple.Float))
	f.Fuzz(func(t *testing.T, content []byte) {
		const enough = 100_000 // a few bytes can rightly hold any number of equal rows
		rows := 0
		count := func(n int) error {
			rows += n
			if rows > enough {
				return errors.New("enough")
			}
			return nil
		}
		options := Options{FS: fstest.MapFS{"f.parquet": {Data: content}}, Reject: func(endpoint.Rejection) error { return count(1) }}
		err := Read(t.Context(), source, options, func(b *tuple.Batch) error { return count(b.Len) })
		if err == nil && !bytes.HasSuffix(content, []byte(parquetMagic)) {
			t.Fatal("a file with no footer was accepted")
		}
		_, _ = Sniff(source, options)
	})
}
