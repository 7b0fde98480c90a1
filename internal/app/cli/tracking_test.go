package cli

import (
	"encoding/csv"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// pipe runs a command on the given input, and returns its output.
func pipe(t *testing.T, input string, args ...string) string {
	t.Helper()
	var out, messages strings.Builder
	if status := Main(args, strings.NewReader(input), &out, &messages); status != 0 {
		t.Fatalf("%v ended with status %d: %s", args, status, &messages)
	}
	return out.String()
}

func csvRows(t *testing.T, text string) [][]string {
	t.Helper()
	rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	return rows[1:]
}

func lastNumber(t *testing.T, row []string) float64 {
	t.Helper()
	n, err := strconv.ParseFloat(row[len(row)-1], 64)
	if err != nil {
		t.Fatal(err)
	}
	return n
}

// A book at the desk is read by a shelf's antenna, and one that has left is merely
// silent. The tracker alone keeps both on the shelves.
func TestAConstraintImprovesOnTheTracker(t *testing.T) {
	folder := t.TempDir()
	pipe(t, "", "simulate", filepath.Join(folder, "tracked"), "--books=200", "--shelves=10", "--periods=80", "--lend=0.003")
	example, err := os.ReadFile("../../../examples/library/tracked.qd")
	if err != nil {
		t.Fatal(err)
	}
	truth, err := os.ReadFile(filepath.Join(folder, "tracked", "truth.csv"))
	if err != nil {
		t.Fatal(err)
	}
	shelves := make(map[[2]string]string)
	for _, row := range csvRows(t, string(truth)) {
		shelves[[2]string{row[0], row[2]}] = row[1]
	}
	// Both are sums of probability: on books that are lent, and on true shelves.
	weigh := func(diagram string) (phantoms, right float64) {
		path := filepath.Join(folder, "tracked.qd")
		if err := os.WriteFile(path, []byte(diagram), 0o666); err != nil {
			t.Fatal(err)
		}
		for _, row := range csvRows(t, pipe(t, "", "run", path, "--show=sightings", "--format=csv")) {
			switch shelves[[2]string{row[0], row[2]}] {
			case "":
				phantoms += lastNumber(t, row)
			case row[1]:
				right += lastNumber(t, row)
			}
		}
		return phantoms, right / float64(len(shelves))
	}
	before, _, _ := strings.Cut(string(example), "constraint shelf_capacity")
	alonePhantoms, aloneRight := weigh(before + "}\noutput sightings\n")
	phantoms, right := weigh(string(example))
	t.Logf("phantoms fall from %.0f to %.0f; the true shelf has %.4f, then %.4f", alonePhantoms, phantoms, aloneRight, right)
	if alonePhantoms < 500 || phantoms > 0 || right < aloneRight || right < 0.95 {
		t.Error("the constraint should remove every phantom, and cost the other books nothing")
	}
}

func TestScoreJudgesARunBesideTheFilters(t *testing.T) {
	const rooms = "../../../examples/rooms/"
	cleaned := pipe(t, "", "run", rooms+"rooms.qd", "--show=sightings", "--format=jsonl")
	rows := csvRows(t, pipe(t, cleaned, "score", "-", "--truth", rooms+"truth.csv", "--raw", rooms+"sightings.csv",
		"--by=person", "--at=room", "--signal=rssi", "--format=csv"))
	if len(rows) != 5 || rows[3][0] != "strongest signal" || rows[4][0] != "cleaned" || lastNumber(t, rows[4][:2]) >= lastNumber(t, rows[3][:2]) {
		t.Errorf("got %v", rows)
	}
}

func TestSimulateAndScoreRefuseBadFlags(t *testing.T) {
	for line, want := range map[string]string{
		"simulate --books=0":               "books must be from 1",
		"simulate --periods=0":             "--periods must be at least 1",
		"simulate --timestamps":            "needs --pace",
		"simulate --scene=rooms --books=5": "for --scene library",
		"simulate --people=2":              "for --scene rooms",
		"score a --truth=b --period=soon":  "--period must be",
		"score a --truth=b --signal=rssi":  "needs --raw",
	} {
		var out, messages strings.Builder
		if status := Main(strings.Fields(line), nil, &out, &messages); status == 0 || out.Len() > 0 || !strings.Contains(messages.String(), want) {
			t.Errorf("%s: status %d, %q; want %q", line, status, &messages, want)
		}
	}
}
