package main

import (
	"bytes"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// statefulDiagram has state of every kind: a tracker, history, windows and Changes.
const statefulDiagram = `
period 1
stream sightings(t time, sid string key, bid string key) from "sightings.csv"
stream checkouts(t time, bid string key) from "checkouts.csv" keep 20
table shelves(sid string key, capacity int) from "shelves.csv"
clean {
  track sightings by bid at sid
  constraint lent: FORALL checkouts C
    CHECK COUNT(SELECT * FROM sightings S WHERE S.bid = C.bid AND S.t = now()) <= 0
}
load  = CountDistinct(sightings, bid, by: [sid], window: 6, every: 3)
here  = Filter(sightings, sid = "S1")
away  = Filter(sightings, sid = "S2")
moves = Union(
  Map(Changes(sightings, by: [bid], of: sid), bid, what: change),
  Map(Visits(sightings, by: [bid], of: sid, shortest: 3), bid, what: string(duration)),
  Map(Sequence(here, away, by: [bid], within: 5, unless: checkouts), bid, what: "sequence"),
  Map(Except(away, Hold(here, by: [bid], for: 2), by: [bid], after: 4), bid, what: "except"),
  Map(Sustained(here, by: [bid], for: 5), bid, what: "sustained"),
  Map(Aggregate(away, by: [bid], gap: 3, middle: median(t)), bid, what: string(middle)),
)
output load
output moves
`

func surmise(t *testing.T, dir string, args ...string) *exec.Cmd {
	process := exec.CommandContext(t.Context(), "surmise", args...)
	process.Dir = dir
	return process
}

func succeed(t *testing.T, process *exec.Cmd) {
	t.Helper()
	if output, err := process.CombinedOutput(); err != nil {
		t.Fatalf("%v: %v\n%s", process.Args, err, output)
	}
}

func readFile(t *testing.T, path ...string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestFiftyKillsLeaveTheSameFiles(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	succeed(t, surmise(t, dir, "simulate", ".", "--books=300", "--shelves=10", "--periods=400", "--no-truth"))
	if err := os.WriteFile(filepath.Join(dir, "d.qd"), []byte(statefulDiagram), 0o666); err != nil {
		t.Fatal(err)
	}
	run := func(into string) *exec.Cmd {
		return surmise(t, dir, "run", "d.qd", "--store", into+"/store", "--out", "load="+into+"/load.csv", "--out", "moves="+into+"/moves.jsonl")
	}
	began := time.Now()
	whole := run("whole")
	succeed(t, whole)
	// On a busy machine the clock overstates the next runs, and few kills would come in time.
	length := min(time.Since(began), whole.ProcessState.UserTime()+whole.ProcessState.SystemTime())

	random := rand.New(rand.NewPCG(9, 9))
	for kills := 0; kills < 50; {
		for range 5 {
			if killAfter(t, run("killed"), time.Duration(random.Int64N(int64(length)))) {
				kills++
			}
		}
		succeed(t, run("killed"))
		for _, name := range []string{"load.csv", "moves.jsonl"} {
			if want := readFile(t, dir, "whole", name); len(want) < 1000 || !bytes.Equal(readFile(t, dir, "killed", name), want) {
				t.Fatalf("after %d kills, %s differs from an uninterrupted run's", kills, name)
			}
		}
		if err := os.RemoveAll(filepath.Join(dir, "killed")); err != nil {
			t.Fatal(err)
		}
	}
}

// killAfter reports whether the process was still running to be killed.
func killAfter(t *testing.T, process *exec.Cmd, delay time.Duration) bool {
	t.Helper()
	var stderr bytes.Buffer
	process.Stderr = &stderr
	if err := process.Start(); err != nil {
		t.Fatal(err)
	}
	timer := time.AfterFunc(delay, func() { _ = process.Process.Kill() }) // it may have ended
	err := process.Wait()
	if timer.Stop() && err != nil {
		t.Fatalf("%v\n%s", err, &stderr)
	}
	return err != nil
}
