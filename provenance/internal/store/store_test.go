package store

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/internal/testkit"
	"github.com/surmise-spe/surmise/probops"
	"github.com/surmise-spe/surmise/runtime"
)

func TestResumedRunEqualsUnbrokenRun(t *testing.T) {
	for seed := range uint64(3) {
		dir := filepath.Join(t.TempDir(), "a dir?with#odd%20signs")
		for end := int64(0); end < 60; end += 7 + int64(seed)*4 {
			w := create(t, dir, "")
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

func TestTableIsStoredOncePerVersion(t *testing.T) {
	dir := finished(t, 10)
	w := create(t, dir, "")
	testkit.Must(t, extend(t, w, 20, 2))
	var versions string
	testkit.Must(t, w.db.QueryRow(`SELECT group_concat(since) FROM versions`).Scan(&versions))
	if versions != "0,7,14" {
		t.Errorf("versions begin at %s, want 0,7,14", versions)
	}
}

func TestReadersFollowARun(t *testing.T) {
	dir := t.TempDir()
	w := create(t, dir, "")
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

func TestInboxKeepsArrivalsUntilTheirPeriodsCommit(t *testing.T) {
	dir := t.TempDir()
	dict := tuple.NewDictionary()
	w := create(t, dir, "")
	for _, n := range []int64{3, 1, 4} {
		testkit.Must(t, w.Receive(runtime.Arrival{Stream: readings, Readings: input(w.Latest().Graph, n, dict).Batches[readings], Last: n, Position: fmt.Append(nil, n)}))
	}
	for _, step := range []struct {
		end  int64
		want []int64
	}{{0, []int64{3, 1, 4}}, {3, []int64{3, 4}}, {4, []int64{4}}, {5, nil}} {
		testkit.Must(t, extend(t, w, step.end, 1))
		testkit.Must(t, w.Close())
		w = create(t, dir, "")
		pending, err := w.Pending(dict)
		testkit.Must(t, err)
		same := func(a runtime.Arrival, n int64) bool {
			return a.Last == n && slices.EqualFunc(a.Readings.Cols, input(w.Latest().Graph, n, dict).Batches[readings].Cols, slices.Equal)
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
	dir := t.TempDir()
	for end := int64(60); end <= 120; end += 20 {
		w := create(t, dir, "10")
		testkit.Must(t, extend(t, w, end, uint64(end)))
		status, err := w.Status()
		testkit.Must(t, err)
		// Ten periods are wanted, and the window of the first reaches two further.
		if !status.Expired || status.First > end-12 || status.First < end-45 {
			t.Fatalf("with %d periods run, the store starts at %d", end, status.First)
		}
		checkContents(t, w.Reader, status.First, end)
		if err := w.NewCursor().Find(status.First - 1); !errors.Is(err, ErrExpired) {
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
	w := create(t, t.TempDir(), "1h")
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

func TestRewindingLetsARunGoOnFromEarlier(t *testing.T) {
	dir := finished(t, 60)
	w := create(t, dir, "")
	for _, n := range []int64{38, 61} {
		testkit.Must(t, w.Receive(runtime.Arrival{Stream: readings, Readings: input(testGraph(), n, tuple.NewDictionary()).Batches[readings], Last: n}))
	}
	done, err := w.Rewind(40)
	testkit.Must(t, err)
	if next := done.Progress.Next; next > 40 || next < 37 || done.Periods != int(60-next) {
		t.Errorf("got %+v", done)
	}
	testkit.Must(t, w.Close())
	w = create(t, dir, "")
	pending, err := w.Pending(tuple.NewDictionary())
	if err != nil || len(pending) != 1 || pending[0].Last != 38 {
		t.Errorf("the inbox has %v (%v), want the readings of period 38", pending, err)
	}
	testkit.Must(t, extend(t, w, 70, 2))
	checkContents(t, w.Reader, 0, 70)
}

func TestRefusalsAreKeptAtOnce(t *testing.T) {
	dir := t.TempDir()
	w := create(t, dir, "")
	w.Refuse("s", runtime.Late, make([]endpoint.Rejection, maxRefusals))
	w.Refuse("s", runtime.Late, []endpoint.Rejection{{Text: "the last"}})
	testkit.Must(t, w.Receive())
	r, err := open(dir)
	testkit.Must(t, err)
	defer func() { testkit.Must(t, r.Close()) }()
	status, statusErr := r.Status()
	rows, err := r.Refusals()
	testkit.Must(t, errors.Join(statusErr, err))
	if want := []RefusalCount{{"s", runtime.Late, maxRefusals + 1}}; !slices.Equal(status.Refused, want) || len(rows) != maxRefusals || rows[0].Text != "the last" {
		t.Errorf("got %v, and %d rows from %v", status.Refused, len(rows), rows[0])
	}
}

func TestADigestAllowsRoundingAndNothingElse(t *testing.T) {
	g := &runtime.Graph{}
	g.Add(runtime.Relation{Kind: runtime.Derived, Schema: tuple.Schema{{Type: tuple.String}, {Type: tuple.Float}}})
	digest := func(change func(row int, tag *string, x, p *float64)) Digest {
		period := g.NewPeriod(3, runtime.Running, tuple.NewDictionary())
		period.Batches[0] = tuple.NewBatch(g.Relations[0].Schema, period.Dict)
		var chances []float64
		for row := range 100_000 {
			tag := fmt.Sprint(row % 100)
			x := float64(row % 7)
			p := 1 / float64(2+row%5)
			change(row, &tag, &x, &p)
			period.Batches[0].AppendRow(period.Dict.Intern(tag), tuple.FloatValue(x))
			chances = append(chances, p)
		}
		period.Batches[0].Events = new(probops.Mint).Events(chances, nil)
		var d Digester
		d.Reset(g)
		d.Add(g, period, func(runtime.ID) bool { return false })
		return d.Digests[0]
	}
	stored := digest(func(int, *string, *float64, *float64) {})
	rounded := digest(func(_ int, _ *string, x, p *float64) {
		*x *= 1 + 1e-10
		*p *= 1 - 1e-10
	})
	if !rounded.Matches(stored) {
		t.Error("rounding changes the digest")
	}
	for what, change := range map[string]func(*string, *float64, *float64){
		"text":        func(tag *string, _, _ *float64) { *tag = "other" },
		"figure":      func(_ *string, x, _ *float64) { *x += 0.01 },
		"probability": func(_ *string, _, p *float64) { *p += 0.001 },
	} {
		changed := digest(func(row int, tag *string, x, p *float64) {
			if row == 500 {
				change(tag, x, p)
			}
		})
		if changed.Matches(stored) {
			t.Errorf("another %s in one tuple goes unnoticed", what)
		}
	}
}

func TestRetentionSpans(t *testing.T) {
	g := testGraph()
	g.Clock = runtime.Clock{Type: tuple.Timestamp, Length: int64(time.Hour)}
	for span, want := range map[string]int64{"30d": 720, "2w": 336, "90m": 2, "1.5d": 36, "1e30d": maxSpan, "30": 0, "-1h": 0, "0s": 0, "soon": 0, "NaNd": 0} {
		if r, err := NewRetention(span, g); r.periods != want || (err != nil) != (want == 0) {
			t.Errorf("%s keeps %d periods (%v), want %d", span, r.periods, err, want)
		}
	}
}

func TestEmptyPeriodsCostNextToNothing(t *testing.T) {
	w := create(t, t.TempDir(), "")
	quiet := input(w.Latest().Graph, 0, tuple.NewDictionary())
	testkit.Must(t, runtime.NewEngine(w.Latest().Graph, runtime.State{}).Step(t.Context(), quiet))
	var bundle runtime.Bundle
	for n := range int64(10_000) {
		bundle.Periods = append(bundle.Periods, &runtime.Period{Number: n, Horizon: n, Dict: quiet.Dict, Batches: quiet.Batches})
	}
	testkit.Must(t, w.Commit(&bundle, runtime.Checkpoint{}))
	if usage, err := w.Usage(); err != nil || usage.Periods+usage.Tuples > 200 {
		t.Errorf("10,000 empty periods take %+v bytes (%v)", usage, err)
	}
}
