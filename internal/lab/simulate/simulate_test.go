package simulate

import (
	"bytes"
	"context"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func library(t testing.TB, change func(*LibrarySettings)) *Library {
	s := DefaultLibrary()
	s.Books = 200
	s.Shelves = 20
	change(&s)
	l, err := NewLibrary(s)
	if err != nil {
		t.Fatal(err)
	}
	return l
}

// rows returns a relation's rows by column name.
func rows(r Relation) []map[string]string {
	out := make([]map[string]string, r.Len)
	for row := range out {
		out[row] = make(map[string]string)
		for c, column := range r.Schema {
			out[row][column.Name] = r.Text(row, c, time.UTC)
		}
	}
	return out
}

func sightings(t *testing.T, scene Scene, r Recording) string {
	var out bytes.Buffer
	r.Sightings = &out
	if err := Record(t.Context(), scene, r); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestTheSeedDecidesTheRows(t *testing.T) {
	play := func(seed uint64) string {
		return sightings(t, library(t, func(s *LibrarySettings) { s.Seed = seed }), Recording{Periods: 5})
	}
	if first := play(1); first != play(1) || first == play(2) {
		t.Error("equal seeds must give equal rows, and others not")
	}
}

func TestEachBookIsOnOneShelfOfItsSiteOrLent(t *testing.T) {
	l := library(t, func(s *LibrarySettings) {
		s.Books = 50
		s.Sites = 2
		s.Lend = 0.01
		s.Move = 0.2
	})
	sites := make(map[string]string)
	for _, book := range rows(l.Tables()[0]) {
		sites[book["bid"]] = book["site"]
	}
	lent := make(map[string]bool)
	returned := 0
	for n := range 100 {
		streams := l.Next(Number(n))
		for _, checkout := range rows(streams[2]) {
			lent[checkout["bid"]] = true
		}
		for _, r := range rows(streams[3]) {
			if !lent[r["bid"]] {
				t.Fatalf("%s came back without being lent", r["bid"])
			}
			delete(lent, r["bid"])
			returned++
		}
		shelved := make(map[string]bool)
		loads := make(map[string]int)
		for _, truth := range rows(streams[1]) {
			bid, sid := truth["bid"], truth["sid"]
			if loads[sid]++; lent[bid] || shelved[bid] || sites[bid] != truth["site"] || loads[sid] > l.capacity {
				t.Fatalf("impossible: %v", truth)
			}
			shelved[bid] = true
		}
		if len(shelved)+len(lent) != len(sites) {
			t.Fatalf("%d books are shelved and %d lent, of %d", len(shelved), len(lent), len(sites))
		}
	}
	if returned == 0 {
		t.Error("no book came back")
	}
}

func TestDetectSetsTheReadRate(t *testing.T) {
	for _, detect := range []float64{0, 0.5, 0.9} {
		l := library(t, func(s *LibrarySettings) {
			s.Detect = detect
			s.Stray = 0
			s.Outage = 0
			s.Lend = 0
		})
		reads := 0
		for n := range 100 {
			reads += l.Next(Number(n))[0].Len
		}
		// Weak and covered tags take about a twelfth off.
		if got := float64(reads) / (100 * 200); math.Abs(got-0.92*detect) > 0.05 {
			t.Errorf("detect %v gives a rate of %.3f", detect, got)
		}
	}
}

func TestChurnKeepsMemoryLevel(t *testing.T) {
	l := library(t, func(s *LibrarySettings) { s.Churn = 0.2 })
	seen := make(map[string]bool)
	for n := range 50 {
		for _, truth := range rows(l.Next(Number(n))[1]) {
			seen[truth["bid"]] = true
		}
	}
	if len(seen) < 1500 || l.dict.Len() > 600 {
		t.Errorf("%d tags were seen, and %d names are held", len(seen), l.dict.Len())
	}
}

func TestBadSettingsAreRefused(t *testing.T) {
	s := DefaultLibrary()
	s.Shelves = 0
	s.Move = math.NaN()
	if _, err := NewLibrary(s); err == nil || !strings.Contains(err.Error(), "shelves must be") || !strings.Contains(err.Error(), "move is a chance") {
		t.Errorf("got %v", err)
	}
}

func TestAFolderGetsEveryRelation(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "new")
	if err := Record(t.Context(), library(t, func(*LibrarySettings) {}), Recording{Periods: 1, Folder: folder}); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{
		"books": "bid,home\nb1,S1\n", "shelves": "sid,capacity\nS1,20\n", "sightings": "t,sid,bid\n1,S",
		"truth": "t,sid,bid\n1,S", "checkouts": "t,bid\n", "returns": "t,bid\n",
	} {
		if text, err := os.ReadFile(filepath.Join(folder, name+".csv")); !strings.HasPrefix(string(text), want) {
			t.Errorf("%s begins %.30q, want %q (%v)", name, text, want, err)
		}
	}
}

func TestPacedPeriodsComeOnTimeUntilCancelled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		rooms, err := NewRooms(1, 1)
		if err != nil {
			t.Fatal(err)
		}
		start := time.Now()
		ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
		defer cancel()
		var out bytes.Buffer
		if err := Record(ctx, rooms, Recording{Pace: 2 * time.Second, Timestamps: true, JSON: true, Sightings: &out}); err != nil {
			t.Fatal(err)
		}
		times := make(map[time.Duration]bool)
		for line := range strings.Lines(out.String()) {
			var row struct {
				T            time.Time
				Room, Person string
				RSSI         int
			}
			if err := json.Unmarshal([]byte(line), &row); err != nil || row.Person != "p1" || row.RSSI >= 0 {
				t.Fatalf("%s: %v", line, err)
			}
			times[row.T.Sub(start)] = true
		}
		if len(times) != 3 || !times[0] || !times[2*time.Second] || !times[4*time.Second] {
			t.Errorf("got the times %v", times)
		}
	})
}
