package draft

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/surmise-spe/surmise/connectors"
	"github.com/surmise-spe/surmise/diagrams"
	"github.com/surmise-spe/surmise/internal/testkit"
)

const (
	examples = "../../../examples/readers/"
	noZone   = "do not say their zone"
)

// rowsOf reads a draft's stream, from its own location or another, with no bad row allowed.
func rowsOf(t *testing.T, drafted Draft, location string) string {
	t.Helper()
	diagram, err := diagrams.Compile("draft.qd", []byte(drafted.Text), diagrams.Extensions{})
	testkit.Must(t, err)
	source := diagram.Inputs[0].Source
	source.Location = location
	batch, err := connectors.ReadAll(t.Context(), source, connectors.ReadOptions{})
	if err != nil {
		t.Fatalf("%v\n%s", err, drafted.Text)
	}
	var rows strings.Builder
	for row := range batch.Len {
		for c := range batch.Cols {
			rows.WriteString(batch.Text(row, c, time.UTC) + "|")
		}
		rows.WriteString("\n")
	}
	return rows.String()
}

func TestDraftsOfDevices(t *testing.T) {
	for _, c := range []struct {
		name, data string // an example's name, if there is no data
		first      string
		rows       int
		doubts     []string
	}{
		{name: "biomark.log", first: "2026-04-14T06:01:17.14Z|TAG:|01|01|3E7.0000001D01|", rows: 4,
			doubts: []string{"labelled TAG:, and not SRP:, ALM: or MSG:", noZone, "3 lines not matched"}},
		{name: "oregon.txt", first: "2026-05-02T04:53:49.4Z|S|G|5.6s|A|900_000000000101|MR1|56|563 /   680|", rows: 3,
			doubts: []string{noZone, "3 lines of units or notes"}},
		{name: "vemco.csv", first: "2026-06-08T03:40:12Z|VR2W-100201|A69-9002-310|||14|ADC|Reef|43.9|-82.4|||", rows: 3},
		{name: "hobo/cellar.csv", first: "2026-06-21T16:00:00Z|1|11.5|||", rows: 3},
		{name: "hobo/*.csv", first: "2026-06-21T16:00:00Z|attic|1|31.2|", rows: 5},
		{name: "campbell.dat", first: "2026-02-10T23:00:00Z|41|12.6|-3.25|", rows: 3,
			doubts: []string{noZone, "2 lines of units", "-7999 in airtc_avg"}},
		{name: "../../connectors/internal/input/testdata/types.parquet", first: "2026-03-14T09:00:01.5Z|", rows: 3, doubts: []string{noZone}},

		{"ruled.txt", "All records\n\nScan Date   Scan Time  Antenna  DEC Tag ID\n----------  ---------  -------  ----------------\n" +
			"09/16/2026  07:40:24            989.002000000410\n", "2026-09-16T07:40:24Z||989.002000000410|", 1, []string{noZone}},
		{"tabs.txt", "> up\nDTY\tARR\tDUR\tTAG\nE\t2026-08-01 13:14:08\tReader on\nS\t2026-08-01 13:52:02\t00:00:05.600\t900_1\n>",
			"2026-08-01T13:52:02Z|S|5.6s|900_1|", 1, []string{"labelled S", noZone, "2 lines not matched"}},
		{"fathom.csv", "LOG,2.0.0\nCFG_DESC,Time (UTC),Full ID,Power\nDET_DESC,Time (UTC),Channel,Full ID\n" +
			"CFG,2026-06-01 14:00:00,A69-9,HIGH\nDET,2026-06-01 15:01:00,1,A69-1\n",
			"2026-06-01T15:01:00Z|DET|1|A69-1|", 1, []string{"labelled DET", "1 line not matched"}},
		{"states.csv", "entity_id,state,last_changed\na,unknown,2026-03-01T00:00:00Z\na,4,2026-03-01T00:01:00Z\na,unavailable,2026-03-01T00:02:00Z\n",
			"2026-03-01T00:00:00Z|a||", 3, nil},
		{"gauge.rdb", "# Gauge\nagency\tdatetime\tflow\n5s\t20d\t14n\nX\t2026-05-01 00:00\t121\nX\t2026-05-01 00:15\t122\n",
			"2026-05-01T00:00:00Z|X|121|", 2, []string{noZone, "1 line of units"}},
		{"sonde.csv", "Export,,,\n,,MEAN VALUE:,12.3\nDate,Time,Site,Temp\n5/14/2026,10:00:00,weir,12.1\n5/14/2026,10:15:00,weir,12.2\n",
			"2026-05-14T10:00:00Z|weir|12.1|", 2, []string{noZone}},
		{"zones.csv", "Local,When (UTC)\n2026-03-01 07:00,2026-03-01 12:00\n", "2026-03-01T12:00:00Z|2026-03-01 07:00|", 1, nil},
		{"letters.csv", "#,Date-Time (EDT),C\n1,05/15/2026 12:00:00,2.5\n", "2026-05-15T16:00:00Z|1|2.5|", 1, []string{"EDT"}},
		{"unnamed.csv", "2026-03-01T00:00Z,989.002000000410,123456789012345678,0012\n",
			"2026-03-01T00:00:00Z|989.002000000410|123456789012345678|0012|", 1, nil},
		{"order.csv", "t,n\n01/02/2026 09:00Z,1\n02/02/2026 09:00Z,1\n", "2026-02-01T09:00:00Z|1|", 2, []string{"read as dmy, but may be mdy"}},
		{"comma.csv", "t;n\n2026-03-01T00:00Z;1,234\n", "2026-03-01T00:00:00Z|1.234|", 1, []string{"comma in 1,234"}},
		{"preamble.csv", strings.Repeat("Setting: on, since 2026\n", 30) + "Date,Time,Level\n2026/05/03,1:00:00 pm,9.5\n",
			"2026-05-03T13:00:00Z|9.5|", 1, []string{noZone}},
		{"padded.csv", "Title,,\n,,\nwhen,a,b\n2026-03-01T00:00Z,1,2\n", "2026-03-01T00:00:00Z|1|2|", 1, nil},
		{"parts.txt", "#YY  MM DD hh mm WSPD\n2026 01 15 10 50  5.0\n2026 01 15 10 40   MM\n", "2026-01-15T10:50:00Z|5|", 2, []string{noZone}},
		{"ragged.csv", "t,a,b\n2026-03-01T00:00Z,1\n2026-03-01T00:00Z\n" + strings.Repeat("2026-03-01T00:00Z,1,2\n", 3),
			"2026-03-01T00:00:00Z|1||", 5, []string{"stop short"}},
		{"late.csv", "t,a,b,c\n" + strings.Repeat("2026-03-01T00:00Z,1,2,3\n", 30_000) + "2026-03-01T00:00Z,1.5,ERR,x\n",
			"2026-03-01T00:00:00Z|1|2|3|", 30_001, nil},
		{"clock.jsonl", `{"t":"1970-01-01T00:05:00Z"}` + "\n" + `{"t":"2026-01-01T00:00:00Z"}`,
			"1970-01-01T00:05:00Z|", 2, []string{"from 1970 to 2026"}},
		{"timeless.jsonl", `{"id":"watch","rssi":-60}`, "2", 1, []string{"arrival"}},
	} {
		t.Run(filepath.Base(c.name), func(t *testing.T) {
			location := examples + c.name
			if c.data != "" {
				location = write(t, c.name, c.data)
			}
			drafted, err := Diagram(t.Context(), location, nil)
			testkit.Must(t, err)
			rows := rowsOf(t, drafted, location)
			if !strings.HasPrefix(rows, c.first) || strings.Count(rows, "\n") != c.rows {
				t.Errorf("got\n%.500swant %d from\n%s\n%s", rows, c.rows, c.first, drafted.Text)
			}
			says := cmp.Comparer(func(a, b string) bool { return strings.Contains(a, b) || strings.Contains(b, a) })
			if diff := cmp.Diff(c.doubts, drafted.Doubts, says); diff != "" {
				t.Errorf("doubts (-want +got):\n%s", diff)
			}
		})
	}
}

func TestADraftSuitsAnotherLoggersFile(t *testing.T) {
	drafted, err := Diagram(t.Context(), examples+"hobo/attic.csv", nil)
	testkit.Must(t, err)
	rows := rowsOf(t, drafted, examples+"hobo/cellar.csv")
	if !strings.HasPrefix(rows, "2026-06-21T16:00:00Z|1|11.5|\n") {
		t.Errorf("got\n%s", rows)
	}
}

func TestADraftSaysWhatItCannotRead(t *testing.T) {
	drafted, err := Diagram(t.Context(), "-", strings.NewReader("t,n\n2026-03-01T00:00Z,1\n2026-03-02T00:00Z,2\n2026-02-30T00:00Z,3\n"))
	testkit.Must(t, err)
	if !strings.Contains(drafted.Text, "# Check: 1 of 3 rows cannot be read") || !strings.Contains(drafted.Text, `from "-"`) {
		t.Errorf("got\n%s", drafted.Text)
	}
}
