package pipeline

import (
	"strings"
	"testing"
	"time"

	"github.com/surmise-spe/surmise/internal/app/intake"
)

func piped(text string) func(*Config) {
	return func(c *Config) { c.Stdin = strings.NewReader(text) }
}

func TestMessagesAreStampedAsTheyArrive(t *testing.T) {
	t.Parallel()
	const (
		unstamped = `{"mat": "a", "tag": "x"}` + "\n" + `{"mat": "b", "tag": "x"}` + "\n"
		wrong     = `{"t": "1970-01-01T00:05:00Z", "mat": "a", "tag": "x"}` + "\n" +
			`{"t": "2026-01-01T00:00:00Z", "mat": "b", "tag": "x"}` + "\n"
	)
	for name, test := range map[string]struct{ columns, messages string }{
		"wrong clocks":   {"t time, mat string, tag string", wrong},
		"no clocks":      {"t time, mat string, tag string", unstamped},
		"no time column": {"mat string, tag string", unstamped},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			began := time.Now()
			output := start(t, t.TempDir(), `period 1s by arrival
				stream s(`+test.columns+`) from "-"
				a = Map(Filter(s, mat = "a"), tag)
				b = Map(Filter(s, mat = "b"), tag)
				both = Join(a, b, on: [tag], within: 5m)
				output both`, following, piped(test.messages)).output()
			rows := strings.Split(strings.TrimSpace(output), "\n")[1:]
			if len(rows) != 1 {
				t.Fatalf("want one pair, got\n%s", output)
			}
			stamp, _, _ := strings.Cut(rows[0], ",")
			at, err := time.Parse(time.RFC3339, stamp)
			if err != nil || at.Unix() < began.Unix() || at.After(time.Now()) {
				t.Errorf("the pair is not of the present:\n%s", output)
			}
		})
	}
}

func TestDevicesClocksAreCorrectedBeforePeriodsAreCut(t *testing.T) {
	t.Parallel()
	const diagram = `period 1h
		table devs(dev string key, zone string, fast duration) from "devs.csv"
		stream reads(t time, dev string, c float) from "log.csv" with (idle: 1h) clocks devs(zone: zone, ahead: fast)
		hourly = Aggregate(reads, avg: avg(c))
		output hourly`
	const want = "t,avg,p\n2026-03-01T00:00:00Z,6.5,1\n2026-03-01T01:00:00Z,5,1\n"
	dir := t.TempDir()
	appendTo(t, dir, "devs.csv", "dev,zone,fast\nfiji,Pacific/Fiji,\ndjib,Africa/Djibouti,1h\n")
	appendTo(t, dir, "log.csv", "t,dev,c\n2026-03-01 12:00,fiji,4\n2026-03-01 04:00,djib,9\n2026-03-01 13:00,fiji,5\n")
	wantText(t, start(t, dir, diagram).output(), want)

	live := start(t, dir, diagram, following)
	live.awaitOutput("6.5,1\n")
	wantText(t, live.end(intake.Drain), want)
}
