package main

import (
	"archive/zip"
	"encoding/csv"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/surmise-spe/surmise/internal/testkit"
)

// eachStore runs a test on a copy of each store that a release wrote. The archives
// come from scripts/record-stores, and stand for the stores that users have.
func eachStore(t *testing.T, pattern string, test func(t *testing.T, copyStore func() string)) {
	archives, err := filepath.Glob("testdata/stores/*.zip")
	testkit.Must(t, err)
	for _, path := range archives {
		archive, err := zip.OpenReader(path)
		testkit.Must(t, err)
		t.Cleanup(func() { testkit.Must(t, archive.Close()) })
		folders, err := fs.Glob(archive, pattern)
		if len(folders) == 0 {
			t.Fatalf("%s has no %s: %v", path, pattern, err)
		}
		for _, folder := range folders {
			t.Run(filepath.Base(path)+" "+folder, func(t *testing.T) {
				t.Parallel()
				test(t, func() string {
					dir := t.TempDir()
					files, err := fs.Sub(archive, folder)
					testkit.Must(t, err)
					testkit.Must(t, os.CopyFS(dir, files))
					return dir
				})
			})
		}
	}
}

func contentOf(t *testing.T, dir, name string) string {
	data, err := os.ReadFile(filepath.Join(dir, name))
	testkit.Must(t, err)
	return string(data)
}

func outputOf(t *testing.T, dir string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	process := surmise(t, dir, args...)
	process.Stderr = &stderr
	output, err := process.Output()
	if err != nil {
		t.Fatalf("%v: %v\n%s", args, err, &stderr)
	}
	return string(output)
}

var fraction = regexp.MustCompile(`\d+\.\d+(e-\d+)?`)

// sameButForRounding allows for a processor that fuses multiplications with additions.
func sameButForRounding(got, want string) bool {
	if fraction.ReplaceAllString(got, "#") != fraction.ReplaceAllString(want, "#") {
		return false
	}
	wanted := fraction.FindAllString(want, -1)
	for i, text := range fraction.FindAllString(got, -1) {
		a, _ := strconv.ParseFloat(text, 64)
		b, _ := strconv.ParseFloat(wanted[i], 64)
		if math.Abs(a-b) > 1e-9*max(1, b) {
			return false
		}
	}
	return true
}

// checkAnswers asks again all that the release was asked. Once the store has grown,
// the answers about the whole of it need only begin as they did.
func checkAnswers(t *testing.T, dir string, grown bool) {
	t.Helper()
	for _, exchange := range strings.Split("\n"+contentOf(t, dir, "answers.txt"), "\n$ ")[1:] {
		question, want, _ := strings.Cut(exchange, "\n")
		got := outputOf(t, dir, append(strings.Fields(question), "--store", "store")...)
		lines := strings.Split(strings.TrimSpace(got), "\n")
		switch {
		case grown && question == "replay":
			continue // it has exited with 0, so it found no difference
		case grown && strings.HasPrefix(question, "export"):
			lines = lines[:min(len(lines), strings.Count(strings.TrimSpace(want), "\n")+1)]
		}
		if !sameButForRounding(strings.Join(lines, "\n"), strings.TrimSpace(want)) {
			t.Errorf("surmise %s gives\n%.2000s\nbut the release gave\n%.2000s", question, got, want)
		}
	}
}

// giveLaterReadings returns the command that takes them. A finished run has closed
// its windows, so for it they begin in period 38.
func giveLaterReadings(t *testing.T, dir string) []string {
	text := contentOf(t, dir, "reads.csv")
	for line := range strings.Lines(contentOf(t, dir, "later.csv")) {
		if line > "38" || strings.Contains(t.Name(), "killed") {
			text += line
		}
	}
	testkit.Must(t, os.WriteFile(filepath.Join(dir, "reads.csv"), []byte(text), 0o600))
	return []string{"run", "q.qd", "--store", "store"}
}

func resume(t *testing.T, dir string) {
	args := giveLaterReadings(t, dir)
	if strings.Contains(t.Name(), "finished") {
		outputOf(t, dir, args...)
		return
	}
	process := surmise(t, dir, append(args, "--follow")...)
	testkit.Must(t, process.Start())
	testkit.Eventually(t, "the later results", func() bool { return strings.Contains(contentOf(t, dir, "result.csv"), "\n38,") })
	testkit.Must(t, process.Process.Kill())
	_ = process.Wait() // it was killed
}

func TestReleasedStoresKeepTheirAnswers(t *testing.T) {
	eachStore(t, "*", func(t *testing.T, copyStore func() string) {
		dir := copyStore()
		checkAnswers(t, dir, false)
		written := contentOf(t, dir, "result.csv")
		resume(t, dir)
		checkAnswers(t, dir, true)
		results := contentOf(t, dir, "result.csv")
		if !strings.HasPrefix(results, written) || !strings.Contains(results, "\n38,") {
			t.Errorf("after resuming the results are\n%s", results)
		}
		if _, err := os.Stat(filepath.Join(dir, "moves.csv")); err == nil {
			checkNothingArrivesTwice(t, contentOf(t, dir, "moves.csv"))
		}
	})
}

func checkNothingArrivesTwice(t *testing.T, moves string) {
	rows, err := csv.NewReader(strings.NewReader(moves)).ReadAll()
	testkit.Must(t, err)
	arrived := map[string]bool{}
	for _, row := range rows[1:] {
		book := row[1] + " " + row[2]
		if row[3] == "departed" || row[3] == "arrived" && arrived[book] {
			t.Errorf("the store has forgotten where %s is: %v", book, row)
		}
		arrived[book] = true
	}
}

func TestAKillDuringAMigrationLosesNothing(t *testing.T) {
	eachStore(t, "partitioned-finished", func(t *testing.T, copyStore func() string) {
		migrate := func(dir string) []string {
			edited := contentOf(t, dir, "q.qd") + "seen = Distinct(reads, by: [site, bid], window: 20, every: 1)\noutput seen to \"seen.csv\"\n"
			testkit.Must(t, os.WriteFile(filepath.Join(dir, "edited.qd"), []byte(edited), 0o600))
			giveLaterReadings(t, dir)
			return []string{"run", "edited.qd", "--store", "store", "--migrate"}
		}
		whole := copyStore()
		began := time.Now()
		outputOf(t, whole, migrate(whole)...)
		span := time.Since(began)
		const kills = 12
		for kill := range time.Duration(kills) {
			dir := copyStore()
			args := migrate(dir)
			process := surmise(t, dir, args...)
			testkit.Must(t, process.Start())
			time.Sleep(span * (kill + 1) / kills)
			_ = process.Process.Kill() // it may have ended
			_ = process.Wait()
			outputOf(t, dir, args...)
			outputOf(t, dir, "replay", "--store", "store")
			for _, file := range []string{"result.csv", "moves.csv", "seen.csv"} {
				if got, want := contentOf(t, dir, file), contentOf(t, whole, file); got != want {
					t.Fatalf("after kill %d, %s is\n%s\nwant\n%s", kill, file, got, want)
				}
			}
		}
	})
}
