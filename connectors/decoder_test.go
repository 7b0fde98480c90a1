package connectors_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/surmise-spe/surmise/connectors/internal/input"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/internal/testkit"
)

func TestDecoder(t *testing.T) {
	const pair = `table s(a string, n float) from "-"`
	for _, c := range []struct {
		name, declaration string
		messages          []string
		want              string
	}{
		{"a header, then lines", pair, []string{"a,n", "p,1", "", "q", "a,n", "r,2\ns,3\n"},
			`"p" 1|bad 4|"r" 2|"s" 3`},
		{"a header in a comment", pair, []string{"// dock", "// a, n\r\n", "// more", "p;1,5", "q;1,234"},
			`"p" 1.5|"q" 1.234`},
		{"a header in each message", pair, []string{"a,n\np,1", "n;a\n2;q\nx;r", "3;s"},
			`"p" 1|"q" 2|bad 5|"s" 3`},
		{"JSON after a stray message", pair, []string{"online", `{"a":"p"}`, "[\n{\"a\":\"q\"},\n{\"n\":2}]", `{"a":`, "offline"},
			`bad 1|"p" null|"q" null|null 2|bad 6|bad 7`},
		{"JSON and CSV in turn", pair, []string{`{"a":"p"}`, "n,a\n1,q", `{"a":"r"}`, "2,s", "a,n", "[t],3", "{\n\"n\":4}"},
			`"p" null|"q" 1|"r" null|"s" 2|"[t]" 3|null 4`},
		{"a stated format", pair + ` with (format: "json")`, []string{`{"a":"p"}`, "a,n"},
			`"p" null|bad 2`},
		{"positions after a stray message", `table s(a string as 2, n int as 1) from "-"`, []string{"online", "1;p", "2;q"},
			`bad 1|"p" 1|"q" 2`},
		{"a header that lacks a column", pair, []string{"a,b"},
			"stdin:1: there is no column \"n\" among \"a\", \"b\"; name its source with `as`"},
		{"units under a header, and an event", `stream s(t time, n float, m float) from "-"`,
			[]string{"Site 4\nt,n,m\nTS,V,V\n2026-01-01,1,2", "2026-01-02,Reader on", "2026-01-03,3,4"},
			`2026-01-01T00:00:00Z 1 2|bad 5|2026-01-03T00:00:00Z 3 4`},
		{"a zone in each header", `stream s(t time, n int) from "-"`,
			[]string{"t (UTC+2),n\n2026-01-01,1", "2026-01-02,2", "t,n\n2026-01-03,3"},
			`2025-12-31T22:00:00Z 1|2026-01-01T22:00:00Z 2|2026-01-03T00:00:00Z 3`},
		{"lines chosen by a pattern", `table s(a string as 2, n int as 3) from "-" with (rows: "^TAG")`,
			[]string{"MSG, it has begun", "TAG p 1\nALM x", "MSG a b", "TAG q 2"}, `"p" 1|"q" 2`},
		{"the order of dates is learned", `stream s(t time as 1) from "-"`, []string{"03/04/2026", "13/04/2026", "03/04/2026"},
			`bad 1|2026-04-13T00:00:00Z|2026-04-03T00:00:00Z`},
	} {
		t.Run(c.name, func(t *testing.T) {
			source, _ := declare(t, c.declaration)
			decoder, err := input.NewDecoder(source, nil)
			if err != nil {
				t.Fatal(err)
			}
			var got strings.Builder
			for _, message := range c.messages {
				batch := tuple.NewBatch(source.Schema(), tuple.NewDictionary())
				rejections, err := decoder.Decode([]byte(message), batch)
				got.WriteString(show(batch))
				for _, r := range rejections {
					fmt.Fprintln(&got, "bad", r.Line)
				}
				if err != nil {
					fmt.Fprintln(&got, err)
				}
			}
			if diff := cmp.Diff(c.want, strings.ReplaceAll(strings.TrimSpace(got.String()), "\n", "|")); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestAMessageOfTooManyBadRowsIsRefusedWhole(t *testing.T) {
	source, _ := declare(t, `table s(n int) from "http://127.0.0.1:8080/s"`)
	for _, c := range []struct {
		message        string
		rows, rejected int
	}{
		{"n\n1\n" + strings.Repeat("x\n", 20_000), 1, 20_000},
		{"n\n1\n" + strings.Repeat("x\n", 2_000_000), 0, 1},
		{`{"n":[1` + strings.Repeat(`,"x"`, 200_000) + "]}", 0, 1},
		{"n\n" + strings.Repeat("1\n", 300_000) + "x", 300_000, 1},
	} {
		decoder, err := input.NewDecoder(source, nil)
		testkit.Must(t, err)
		batch := tuple.NewBatch(source.Schema(), tuple.NewDictionary())
		rejected, err := decoder.Decode([]byte(c.message), batch)
		if err != nil || batch.Len != c.rows || len(batch.Cols[0]) != c.rows || len(rejected) != c.rejected {
			t.Errorf("%.20q: %d rows and %d rejected (%v)", c.message, batch.Len, len(rejected), err)
		}
	}
}

func TestDecoderWarnsOnceOfAMissingKey(t *testing.T) {
	source, _ := declare(t, `table s(tag string, n float) from "-"`)
	decoder, err := input.NewDecoder(source, nil)
	testkit.Must(t, err)
	var warnings []string
	for _, message := range []string{`{"tga":"p","n":null}`, `{"tga":"q"}`} {
		_, err := decoder.Decode([]byte(message), tuple.NewBatch(source.Schema(), tuple.NewDictionary()))
		testkit.Must(t, err)
		warnings = append(warnings, decoder.Warnings()...)
	}
	if len(warnings) != 1 || !strings.Contains(warnings[0], "column tag is null") || !strings.Contains(warnings[0], `"tga"`) {
		t.Errorf("got the warnings %q, want one about tag and tga", warnings)
	}
}
