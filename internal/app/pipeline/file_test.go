package pipeline

import (
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/surmise-spe/surmise/internal/testkit"
)

func TestAFileThatIsWrittenWholeKeepsWhatRetentionHasRemoved(t *testing.T) {
	t.Parallel()
	const each = 10_000
	dir := t.TempDir()
	appendTo(t, dir, "r.csv", "t,tag\n")
	for run := range 3 {
		var rows strings.Builder
		for n := range each {
			fmt.Fprintln(&rows, run*each+n, ",a")
		}
		appendTo(t, dir, "r.csv", rows.String())
		start(t, dir, `period 1 stream reads(t time, tag string) from "r.csv" output reads to "out.csv.gz"`,
			stored(dir), func(c *Config) { c.Retain = "100" }).output()
	}
	distinct := map[string]bool{}
	for _, name := range []string{"out.1.csv.gz", "out.2.csv.gz", "out.csv.gz"} {
		file, err := os.Open(filepath.Join(dir, name))
		testkit.Must(t, err)
		unpacked, err := gzip.NewReader(file)
		testkit.Must(t, err)
		text, err := io.ReadAll(unpacked)
		testkit.Must(t, err)
		testkit.Must(t, file.Close())
		for line := range strings.Lines(string(text)) {
			distinct[line] = true
		}
	}
	if rows := len(distinct) - 1; rows != 3*each {
		t.Errorf("the files have %d rows", rows)
	}
}
