package input

// These tests compare the readers with the standard library's, on whatever input
// that accepts.

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/unicode/norm"

	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// FuzzCSVAgainstTheStandard allows for what the manual says: spaces around a cell
// with no quotes are dropped, as are empty rows and repeats of the header.
func FuzzCSVAgainstTheStandard(f *testing.F) {
	for _, seed := range []string{
		"1,x,\"y,z\"\n\"two\nlines\",\"say \"\"hi\"\"\",é\r\n,,last",
		"Total,--,a note here\n#1,//,2026-03-14\n\"\",\" \",a\n",
	} {
		for i, body := range mutants([]byte(seed), 300) {
			f.Add(body, uint8(i))
		}
	}
	const header = "a,b,c\n"
	f.Fuzz(func(t *testing.T, body []byte, chunkSize uint8) {
		content := append([]byte(header+"1,2,3\n"), body...)
		records, err := csv.NewReader(bytes.NewReader(content)).ReadAll()
		unlike := bytes.ContainsAny(bytes.ReplaceAll(body, []byte("\r\n"), nil), "\r\x00\x1a\ufeff")
		if err != nil || unlike || !utf8.Valid(body) {
			t.Skip()
		}
		source := stream("f", field("a", tuple.String), field("b", tuple.String), field("c", tuple.String))
		source.Options = endpoint.Options{"separator": {Text: ","}}
		got := readBytes(source, content, 1+int(chunkSize))
		tidy := func(rows [][]string) [][]string {
			for _, row := range rows {
				for c, text := range row {
					row[c] = norm.NFC.String(strings.Trim(strings.ReplaceAll(text, "\r\n", "\n"), " \t"))
				}
			}
			return slices.DeleteFunc(rows, func(row []string) bool {
				line := strings.Join(row, ",") + "\n"
				return line == ",,\n" || line == header
			})
		}
		if diff := cmp.Diff(tidy(records), tidy(got.Rows)); diff != "" || got.Error != "" || got.Rejections != nil {
			t.Fatalf("%s\n(-standard +ours):\n%s", &got, diff)
		}
	})
}

// FuzzJSONAgainstTheStandard reads a value as three records, since all but the
// first two follow the shape of the one before.
func FuzzJSONAgainstTheStandard(f *testing.F) {
	for _, seed := range []string{
		`{"a":"\ud83d\ude00\n\u00e9\/","x":[1,{"a":2}],"d":{"n":-2.5e1,"b":true}}`,
		"{ \"d\" : { \"b\" : null , \"n\" : 0 } ,\n\"\\u0061\":[\"p\",[3],null] }",
	} {
		for i, record := range mutants([]byte(seed), 300) {
			f.Add(record, uint8(i))
		}
	}
	source := stream("f.json", field("a", tuple.String), field("n", tuple.String, key("d.n")), field("b", tuple.String, key("d.b")))
	f.Fuzz(func(t *testing.T, record []byte, chunkSize uint8) {
		want, ok := standardRows(record)
		if !ok {
			t.Skip()
		}
		got := readBytes(source, bytes.Repeat(append(slices.Clone(record), '\n'), 3), 1+int(chunkSize))
		if diff := cmp.Diff(slices.Repeat(want, 3), got.Rows, cmpopts.EquateEmpty()); diff != "" || got.Rejections != nil {
			t.Fatalf("%s\n(-standard +ours):\n%s", &got, diff)
		}
	})
}

// standardRows gives the rows of a record, unless it is one on which readers may rightly differ.
func standardRows(record []byte) (rows [][]string, ok bool) {
	const deepest = 60
	if !utf8.Valid(record) || bytes.Count(record, []byte("["))+bytes.Count(record, []byte("{")) > deepest {
		return nil, false
	}
	top, ok := members(record)
	if !ok {
		return nil, false
	}
	inner := map[string]json.RawMessage{}
	if top["d"] != nil {
		inner, ok = members(top["d"])
	}
	n := elements(inner["n"])
	b := elements(inner["b"])
	for _, a := range elements(top["a"]) {
		rows = append(rows, []string{a, n[0], b[0]})
	}
	return rows, ok && len(n) == 1 && len(b) == 1
}

// members refuses an object with keys that our reader would take for each other.
func members(object []byte) (map[string]json.RawMessage, bool) {
	var found map[string]json.RawMessage
	if json.Unmarshal(object, &found) != nil || found == nil {
		return nil, false
	}
	decoder := json.NewDecoder(bytes.NewReader(object))
	_, _ = decoder.Token()
	keys := 0
	for ; decoder.More(); keys++ {
		token, _ := decoder.Token()
		name, _ := token.(string)
		if name != strings.ToLower(strings.TrimSpace(name)) || strings.Contains(name, ".") {
			return nil, false
		}
		_ = decoder.Decode(new(json.RawMessage))
	}
	return found, keys == len(found)
}

// elements gives a value's text, or that of each element of an array.
func elements(value json.RawMessage) []string {
	var list []json.RawMessage
	var text string
	switch {
	case value == nil:
		return []string{""}
	case json.Unmarshal(value, &text) == nil: // a string or null
		return []string{norm.NFC.String(text)}
	case json.Unmarshal(value, &list) != nil:
		return []string{norm.NFC.String(string(value))}
	case len(list) == 0:
		return []string{""}
	}
	var texts []string
	for _, element := range list {
		texts = append(texts, elements(element)...)
	}
	return texts
}
