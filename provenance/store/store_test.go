package store

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/internal/testkit"
	"github.com/surmise-spe/surmise/runtime"
)

func TestResumedRunEqualsUnbrokenRun(t *testing.T) {
	for seed := range uint64(3) {
		dir := filepath.Join(t.TempDir(), "a dir?with#odd%20signs")
		for end := int64(0); end < 60; end += 7 + int64(seed)*4 {
			w := create(t, dir, testConfig())
			testkit.Must(t, extend(t, w, end, seed))
			checkContents(t, w.Reader, 0, end)
			status, err := w.Status()
			testkit.Must(t, err)
			if got, want := fmt.Sprintf("%s %s", status.Positions["s"], status.Checkpoint.Data), fmt.Sprintf("%d after %[1]d", end); end > 0 && got != want {
				t.Errorf("position and checkpoint are %q, want %q", got, want)
			}
			testkit.Must(t, w.Close())
		}
	}
}

func TestCursorReplaysInAnyOrder(t *testing.T) {
	r, err := open(finished(t, 60))
	testkit.Must(t, err)
	defer func() { testkit.Must(t, r.Close()) }()
	cursor := r.NewCursor()
	for _, i := range rand.New(rand.NewPCG(1, 0)).Perm(64) {
		n := int64(i) - 2
		p, err := cursor.Replay(t.Context(), n)
		if n < 0 || n >= 60 || n/10 == 2 {
			if !errors.Is(err, ErrNoPeriod) {
				t.Errorf("period %d: got %v, want ErrNoPeriod", n, err)
			}
			continue
		}
		testkit.Must(t, err)
		if got, want := text(p, totals), expected(t, n, n+1, totals); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestTableIsStoredOncePerVersion(t *testing.T) {
	dir := finished(t, 10)
	w := create(t, dir, testConfig())
	testkit.Must(t, extend(t, w, 20, 2))
	var versions string
	testkit.Must(t, w.db.QueryRow(`SELECT group_concat(since) FROM versions`).Scan(&versions))
	if versions != "0,7,14" {
		t.Errorf("versions begin at %s, want 0,7,14", versions)
	}
}

func TestReadersFollowARun(t *testing.T) {
	dir := t.TempDir()
	w := create(t, dir, testConfig())
	r, err := open(dir)
	testkit.Must(t, err)
	defer func() { testkit.Must(t, r.Close()) }()
	done := make(chan error, 1)
	go func() { done <- extend(t, w, 100, 1) }()
	want := expected(t, 0, 100, raw, totals)
	for len(done) == 0 {
		if got, err := contents(t, r, raw, totals); err != nil || !strings.HasPrefix(want, got) {
			t.Errorf("during the run a reader got %v and\n%s", err, got)
		}
	}
	testkit.Must(t, <-done)
	testkit.Must(t, w.Close())
	checkContents(t, r, 0, 100)
}

func TestChangedDiagram(t *testing.T) {
	dir := finished(t, 3)
	for diagram, line := range map[string]int{
		"# A comment.\nPERIOD   1 # another\n\ntotals=Total(\n\ts , '# x' )": 0,
		"period 1\ntotals = Total(s, \"# y\")\n":                             2,
		"period 1\ntotals = Total(s, \"# X\")\n":                             2,
		"\n\nperiod 2\ntotals = Total(s, \"# x\")\n":                         3,
		"period 1\ntotals = Total(s, \"# x\")\noutput s\n":                   3,
		"period 1\n": 1,
	} {
		config := testConfig()
		config.Diagram.Text = diagram
		w, err := Create(dir, config)
		got := 0
		if changed, ok := errors.AsType[*ChangedError](err); ok {
			got = changed.Line
		} else {
			testkit.Must(t, err)
			testkit.Must(t, w.Close())
		}
		if got != line {
			t.Errorf("%q changes line %d, want %d", diagram, got, line)
		}
	}
}

func TestInboxKeepsArrivalsUntilTheirPeriodsCommit(t *testing.T) {
	dir, dict := t.TempDir(), tuple.NewDictionary()
	w := create(t, dir, testConfig())
	for _, n := range []int64{3, 1, 4} {
		testkit.Must(t, w.Receive(runtime.Arrival{Stream: readings, Readings: input(w.Graph, n, dict).Batches[readings], Last: n, Position: fmt.Append(nil, n)}))
	}
	for _, step := range []struct {
		end  int64
		want []int64
	}{{0, []int64{3, 1, 4}}, {3, []int64{3, 4}}, {4, []int64{4}}, {5, nil}} {
		testkit.Must(t, extend(t, w, step.end, 1))
		testkit.Must(t, w.Close())
		w = create(t, dir, testConfig())
		pending, err := w.Pending(dict)
		testkit.Must(t, err)
		same := func(a runtime.Arrival, n int64) bool {
			return a.Last == n && slices.EqualFunc(a.Readings.Cols, input(w.Graph, n, dict).Batches[readings].Cols, slices.Equal)
		}
		if !slices.EqualFunc(pending, step.want, same) {
			t.Errorf("after period %d the inbox has %v, want periods %v", step.end-1, pending, step.want)
		}
		if status, err := w.Status(); err != nil || string(status.Received[readings]) != "4" {
			t.Errorf("received up to %q (%v), want 4", status.Received[readings], err)
		}
	}
}

func TestRetentionKeepsWhatResultsNeed(t *testing.T) {
	config := testConfig()
	config.Retain = "10"
	dir := t.TempDir()
	for end := int64(60); end <= 120; end += 20 {
		w := create(t, dir, config)
		testkit.Must(t, extend(t, w, end, uint64(end)))
		status, err := w.Status()
		testkit.Must(t, err)
		// Ten periods are wanted, and the window of the first reaches two further.
		if !status.Expired || status.First > end-12 || status.First < end-45 {
			t.Fatalf("with %d periods run, the store starts at %d", end, status.First)
		}
		checkContents(t, w.Reader, status.First, end)
		if _, err := w.NewCursor().Replay(t.Context(), status.First-1); !errors.Is(err, ErrExpired) {
			t.Errorf("got %v, want ErrExpired", err)
		}
		var stale int
		testkit.Must(t, w.db.QueryRow(`SELECT (SELECT count(*) FROM blocks WHERE parcel < ?1) + (SELECT count(*) FROM versions WHERE since <= ?1 - 10)`, status.First).Scan(&stale))
		if stale > 0 {
			t.Errorf("%d expired rows are left", stale)
		}
		testkit.Must(t, w.Close())
	}
}

func TestRetentionByAgeSparesUnwrittenPeriods(t *testing.T) {
	config := testConfig()
	config.Retain = "1h"
	w := create(t, t.TempDir(), config)
	testkit.Must(t, extend(t, w, 80, 1))
	checkContents(t, w.Reader, 0, 80)
	_, err := w.db.Exec(`UPDATE parcels SET stored_at = ?`, time.Now().Add(-2*time.Hour).UnixMicro())
	testkit.Must(t, err)
	testkit.Must(t, w.Commit(&runtime.Bundle{Progress: w.status.Progress}, runtime.Checkpoint{Unwritten: 50}))
	if first := w.status.First; first == 0 || first > 50 {
		t.Errorf("the store starts at %d, want after 0 and no later than 50", first)
	}
	checkContents(t, w.Reader, w.status.First, 80)
}

func TestRetentionSpans(t *testing.T) {
	g := testConfig().Graph
	g.Clock = runtime.Clock{Type: tuple.Timestamp, Length: int64(time.Hour)}
	for span, want := range map[string]int64{"30d": 720, "2w": 336, "90m": 2, "1.5d": 36, "1e30d": maxSpan, "30": 0, "-1h": 0, "0s": 0, "soon": 0, "NaNd": 0} {
		if r, err := newRetention(span, g); r.periods != want || (err != nil) != (want == 0) {
			t.Errorf("%s keeps %d periods (%v), want %d", span, r.periods, err, want)
		}
	}
}

func TestEmptyPeriodsCostNextToNothing(t *testing.T) {
	w := create(t, t.TempDir(), testConfig())
	quiet := input(w.Graph, 0, tuple.NewDictionary())
	testkit.Must(t, runtime.NewEngine(w.Graph, runtime.State{}).Step(t.Context(), quiet))
	var parcel runtime.Bundle
	for n := range int64(10_000) {
		parcel.Periods = append(parcel.Periods, &runtime.Period{Number: n, Horizon: n, Batches: quiet.Batches})
	}
	testkit.Must(t, w.Commit(&parcel, runtime.Checkpoint{}))
	if usage, err := w.Usage(); err != nil || usage.Periods+usage.Tuples > 200 {
		t.Errorf("10,000 empty periods take %+v bytes (%v)", usage, err)
	}
}
