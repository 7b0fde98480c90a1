package connectors_test

import (
	"testing"
	"testing/fstest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/surmise-spe/surmise/connectors"
	"github.com/surmise-spe/surmise/connectors/internal/input"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/internal/testkit"
)

func TestColumnsFromAMessagesOrigin(t *testing.T) {
	origin := endpoint.Origin{
		Topic: "home/watch//7", Key: []byte{0xe2, 0}, Path: "/readers/dock/",
		Arrival: time.Date(2026, time.March, 1, 9, 0, 0, 5e8, time.UTC),
	}
	const arrived = "2026-03-01T09:00:00.5Z"
	for _, c := range []struct{ declaration, message, want string }{
		{`table s(a string as @topic, b string as @topic[2], c string as @topic[3], d int as @topic[-1], n int)`,
			`{"n":[1,2]}`, `"home/watch//7" "watch" null 7 1` + "\n" + `"home/watch//7" "watch" null 7 2`},
		{`table s(a string as @topic[5], b string as @topic[-5], c string as @file, n int as 1)`, "3", `null null null 3`},
		{`table s(a string as @key, b string as @path, c string as @path[1] + "x" + @path[-1])`,
			"x,y\nat,1", `"E200" "/readers/dock/" "readers at dock"`},
		{`table s(a string as @arrival, b int as @arrival, c float as @arrival) with (decimal: ",")`,
			`{}`, `"` + arrived + `" 1772355600 1772355600.5`},
		{"period 1s by arrival\n" + `stream s(t time with (time_format: "unix"), n int)`, `{"t":"1970","n":1}`, arrived + " 1"},
		{"period 1s by arrival\n" + `stream s(n int)`, "n\n1", arrived + " 1"},
		{"period 1 by arrival\n" + `stream s(who string as @topic[2])`, "pressed", `1772355600.5 "watch"`},
	} {
		source, _ := declare(t, c.declaration)
		source.Location = "mqtt://broker/#"
		decoder, err := input.NewDecoder(source, nil)
		testkit.Must(t, err)
		batch := tuple.NewBatch(source.Schema(), tuple.NewDictionary())
		rejected, err := decoder.DecodeFrom(origin, []byte(c.message), batch)
		if got := show(batch); got != c.want+"\n" || err != nil || rejected != nil {
			t.Errorf("%s:\n got %s%v %v\nwant %s", c.declaration, got, rejected, err, c.want)
		}
	}
}

func TestColumnsFromAFilesOrigin(t *testing.T) {
	source, options := declare(t, `stream s(t time as @file + "at", site string as @file[-2], name string as @file[3],
		room string as @topic[-1], c float) from "logs/*/*"`)
	options.FS = fstest.MapFS{
		"logs/east/03.04.2026.csv":   {Data: []byte("at,@topic,c\n09:00,home/hall,4\n10:00,attic,5\n")},
		"logs/west/13.04.2026.jsonl": {Data: []byte(`{"at":"11:00","@topic":"a/b","c":12}`)},
	}
	batch, err := connectors.ReadAll(t.Context(), source, options)
	testkit.Must(t, err)
	want := `2026-04-03T09:00:00Z "east" "03.04.2026.csv" "hall" 4
2026-04-03T10:00:00Z "east" "03.04.2026.csv" "attic" 5
2026-04-13T11:00:00Z "west" "13.04.2026.jsonl" "b" 12
`
	if diff := cmp.Diff(want, show(batch)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
