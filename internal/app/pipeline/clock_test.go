package pipeline

// These run under a clock that moves only when everything is waiting.

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/surmise-spe/surmise/internal/app/intake"
	"github.com/surmise-spe/surmise/internal/testkit"
)

// startPiped starts a run that follows its standard input.
func startPiped(t *testing.T, dir, text string, adjust ...func(*Config)) (r *running, typeLine func(string)) {
	reader, writer := io.Pipe()
	r = start(t, dir, text, append(adjust, following, func(c *Config) { c.Stdin = reader })...)
	t.Cleanup(func() { testkit.Must(t, writer.Close()) })
	return r, func(line string) {
		_, err := fmt.Fprintln(writer, line)
		testkit.Must(t, err)
	}
}

func TestARefreshNeverTakesAFileThatIsBeingWritten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		appendTo(t, dir, "homes.csv", "tag,home\nlast,old\n")
		r, typeLine := startPiped(t, dir, `period 1
			stream reads(t time, tag string) from "-"
			table homes(tag string key, home string) from "homes.csv" with (refresh: 100ms)
			located = Read(reads, homes, on: [tag])
			output located`)
		typeLine("t,tag")
		time.Sleep(time.Second)
		testkit.Must(t, os.WriteFile(filepath.Join(dir, "homes.csv"), []byte("tag,home\n"), 0o666))
		for n := range 20 {
			typeLine(fmt.Sprint(n, ",last"))
			time.Sleep(700 * time.Millisecond)
			appendTo(t, dir, "homes.csv", fmt.Sprintf("tag%d,new\n", n))
		}
		appendTo(t, dir, "homes.csv", "last,new\n")
		time.Sleep(5 * time.Second)
		typeLine("20,last")
		time.Sleep(time.Second)
		if got := r.end(intake.Drain); strings.Count(got, ",last,") != 21 || !strings.HasSuffix(got, "20,last,new,1\n") {
			t.Errorf("got\n%s", got)
		}
	})
}

func TestATimerFiresThoughNothingIsReadAfterARestart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const diagram = `period 1s
			stream reads(t time, tag string) from "-"
			n = Aggregate(reads, window: 10m, every: 10m, n: count())
			output n`
		dir := t.TempDir()
		r, typeLine := startPiped(t, dir, diagram, stored(dir))
		typeLine(fmt.Sprintf(`{"t": %d, "tag": "a"}`, time.Now().Unix()))
		time.Sleep(10 * time.Second)
		r.end(intake.Pause)
		time.Sleep(4 * time.Minute)
		r, _ = startPiped(t, dir, diagram, stored(dir))
		time.Sleep(5*time.Minute + 40*time.Second)
		wantText(t, r.stdout.String(), "t,window_start,window_end,n,p\n")
		time.Sleep(20 * time.Second)
		if got := r.end(intake.Pause); !strings.HasSuffix(got, ",1,1\n") {
			t.Errorf("got %q when the window had closed", got)
		}
	})
}

func TestASlowPipeThatIsReadByArrivalAsksToBeFollowed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		reader, writer := io.Pipe()
		r := start(t, t.TempDir(), `period 1s by arrival stream s(tag string) from "-" output s`, func(c *Config) { c.Stdin = reader })
		time.Sleep(time.Minute)
		testkit.Must(t, writer.Close())
		r.output()
		if said := r.stderr.String(); !strings.Contains(said, "add --follow") {
			t.Errorf("the run said %q", said)
		}
	})
}
