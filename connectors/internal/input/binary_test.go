package input

import (
	"archive/zip"
	"bytes"
	"errors"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/surmise-spe/surmise/connectors/internal/workbook"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/internal/testkit"
)

func fixture(t testing.TB, name string) []byte {
	t.Helper()
	content, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func readTable(content []byte, options endpoint.Options, fields ...endpoint.Field) *outcome {
	source := stream("f", fields...)
	source.Table = true
	source.Options = options
	return new(readBytes(source, content, defaultChunk))
}

func TestParquetHalvesAndBytes(t *testing.T) {
	got := readTable(fixture(t, "v2.parquet"), nil,
		field("half", tuple.Float), field("epc", tuple.String), field("name", tuple.String))
	// One value of epc is no text, in another row group than the first.
	want := "-53.25|4142|AB\n5.960464477539063e-08||\n|AB|zż\n65504|4142|"
	if got.String() != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestParquetPagesAreNotTakenAtTheirWord(t *testing.T) {
	// The page of two nulls: its type, its two sizes, its counts, that it is not compressed, and its levels.
	const (
		sizes  = "\x15\x06\x15\x04\x15\x04"
		counts = "\x5c\x15\x04\x15\x04\x15\x04\x15\x00\x15\x04\x15\x00"
		page   = sizes + counts + "\x12\x1c\x00\x00\x00\x04\x00"
		huge   = "\xfe\xff\xff\xff\x0f"
	)
	content := fixture(t, "v2.parquet")
	if !bytes.Contains(content, []byte(page)) {
		t.Fatal("the fixture has changed")
	}
	for forged, want := range map[string]string{
		// Java's writer calls a page compressed even if it has no bytes.
		sizes + counts + "\x11\x1c\x00\x00\x00\x04\x00":                         "1\n2",
		"\x15\x06\x15" + huge + "\x15\x00" + counts + "\x12\x00\x00":            "a page is over the limit of 256 MiB",
		"\x15\x06\x15\x04\x15" + huge + counts + "\x12\x00\x00":                 "a page claims 2147483647 bytes",
		"\x15\x06\x15\x00\x15\x00\x5c\x15" + huge + counts[3:] + "\x12\x00\x00": "a page claims 2147483647 values",
	} {
		got := readTable(bytes.Replace(content, []byte(page), []byte(forged), 1), nil, field("late", tuple.Int))
		if len(forged) != len(page) || !strings.Contains(got.String(), want) {
			t.Errorf("%x: got %s, want %s", forged, got, want)
		}
	}
}

func TestAWorkbookGivesItsValuesWhateverItShows(t *testing.T) {
	fields := []endpoint.Field{
		field("When", tuple.Timestamp), field("t", tuple.Timestamp, key("Day"), key("Clock")), field("mmss", tuple.Timestamp),
		field("Dur", tuple.Duration), field("Temp\n°C", tuple.Float), field("pct", tuple.Float), field("f", tuple.Int),
		field("Tag", tuple.String), field("Pad", tuple.String), field("Dec", tuple.String), field("txt", tuple.String),
		field("ok", tuple.Bool),
	}
	const rest = "36h0m0s|-1234.56789012345|0.125|2|989001000001310|000123|989.001000001310|007|true\n"
	want := strings.Repeat("2026-03-04T09:00:03.25Z|", 3) + rest + strings.Repeat("2026-03-04T09:00:04.25Z|", 3) + rest +
		"6: is not a date and time"
	for _, name := range []string{"styles.xlsx", "styles1904.xlsx"} {
		got := readTable(fixture(t, name), nil, fields...)
		if !strings.HasPrefix(got.String(), want) || !strings.Contains(got.Warnings[0], `only the sheet "Data" was read`) {
			t.Errorf("%s: got:\n%s\n%q\nwant:\n%s", name, got, got.Warnings, want)
		}
	}
	later := readTable(fixture(t, "styles.xlsx"), nil, field("x", tuple.String))
	if later.Error != "" || !strings.Contains(later.Warnings[0], `only the sheet "Notes" was read, and not ["Data"]`) {
		t.Errorf("got %s, %q", later, later.Warnings)
	}
	for name, want := range map[string]string{"notes": "x", "Date": `f: there is no sheet "Date" among ["empty" "Data" "Notes"]`} {
		got := readTable(fixture(t, "styles.xlsx"), endpoint.Options{"sheet": {Text: name}}, field("a", tuple.String, at(1)))
		if got.String() != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

// withSheet returns the fixture's workbook with its sheet of data written by another function.
func withSheet(t *testing.T, write func(w *zip.Writer, name string, text []byte) error) []byte {
	content := fixture(t, "styles.xlsx")
	archive, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	testkit.Must(t, err)
	var changed bytes.Buffer
	w := zip.NewWriter(&changed)
	for _, part := range archive.File {
		if !strings.HasSuffix(part.Name, "sheet2.xml") {
			testkit.Must(t, w.Copy(part))
			continue
		}
		r, err := part.Open()
		testkit.Must(t, err)
		text, err := io.ReadAll(r)
		testkit.Must(t, errors.Join(err, write(w, part.Name, text)))
	}
	testkit.Must(t, w.Close())
	return changed.Bytes()
}

func TestBadWorkbooksAreRefused(t *testing.T) {
	replace := func(old, replacement string) []byte {
		return withSheet(t, func(w *zip.Writer, name string, text []byte) error {
			part, err := w.Create(name)
			if err == nil {
				_, err = io.WriteString(part, strings.Replace(string(text), old, replacement, 1))
			}
			return err
		})
	}
	claim := func(size uint64) []byte {
		return withSheet(t, func(w *zip.Writer, name string, text []byte) error {
			part, err := w.CreateRaw(&zip.FileHeader{Name: name, UncompressedSize64: size, CompressedSize64: uint64(len(text))})
			if err == nil {
				_, err = part.Write(text)
			}
			return err
		})
	}
	farAndWide := strings.Repeat("<row><c><v>1</v></c></row>", 20_000) + `<row><c r="XFD20007"><v>1</v></c></row></sheetData>`
	for _, c := range []struct {
		content []byte
		want    string
	}{
		{claim(workbook.MaxUnpacked + 1), "unpacks to over the limit of 256 MiB"},
		{claim(10), "the workbook is damaged"},
		{replace("</sheetData>", farAndWide), "unpacks to over the limit of 256 MiB"},
		{replace(`<row r="5"`, "\x01"+`<row r="5"`), "the workbook is damaged: xl/worksheets/sheet2.xml"},
		{replace("<sheetData>", strings.Repeat("<a>", 100)), "nested beyond the limit"},
		{fixture(t, "styles.xlsx")[:2000], "cut short"},
	} {
		got := readTable(c.content, nil, field("When", tuple.String))
		if len(got.Rows) > 0 || !strings.Contains(got.Error, c.want) {
			t.Errorf("got %.200s, want %s", got, c.want)
		}
	}
}
