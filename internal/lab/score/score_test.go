package score

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

func scoreTexts(t *testing.T, truth, raw, cleaned string, warmUp int64) (Report, error) {
	folder := t.TempDir()
	write := func(name, text string) string {
		path := filepath.Join(folder, name)
		if err := os.WriteFile(path, []byte(strings.ReplaceAll(text, " ", "\n")), 0o666); err != nil {
			t.Fatal(err)
		}
		return path
	}
	files := Files{Clock: runtime.Clock{Type: tuple.Tick, Length: tuple.TicksPerUnit, Zone: time.UTC}, Time: "t", By: []string{"tag"}, At: "at"}
	return files.Score(t.Context(), Inputs{
		Truth: write("truth.csv", "t,tag,at "+truth), Cleaned: write("cleaned.csv", "t,tag,at,p "+cleaned),
		Raw: write("raw.csv", "t,tag,at,rssi "+raw), Signal: "rssi",
	}, warmUp)
}

func TestScoresOfASmallCase(t *testing.T) {
	// Period 0 is warm-up. Tag x is read by both antennas, then missed; y is never read.
	report, err := scoreTexts(t,
		"2,x,A 0,x,A 1,y,B 1,x,A 3,x,A 3.5,x,B",
		"3,x,B,-50 0,x,A,-50 1,x,A,-60 1.5,x,B,-55",
		"1,x,A,0.8 1,x,B,0.2 2,x,A,0.65 3,x,A,0.6 3,x,B,0.4 1,z,A,1", 1)
	if err != nil {
		t.Fatal(err)
	}
	// The vote's shares for A are 0.6 in periods 1 and 2, and 3/13 in period 3.
	never := math.NaN()
	want := Report{Rows: 4, Changes: 1, Scores: []Score{
		{"raw readings", 2.5 / 4, (0.5 + 1 + 0 + 1) / 4, 0, 1, 0},
		{"last seen", 2.0 / 4, (0.5 + 0.5 + 0 + 1) / 4, 0, 1, 0},
		{"vote (decay 0.5)", 1.0 / 4, (0.32 + 0.32 + 18.0/169 + 1) / 4, (0.8 + 3.0/13) / 4, 1, never},
		{"strongest signal", 3.0 / 4, (2 + 2 + 0 + 1) / 4.0, 2.0 / 4, 0, 2.0 / 3},
		{"cleaned", 2.0 / 4, (0.08 + 0.1225 + 0.72 + 1) / 4, (0.2 + 0.25) / 4, 0, never},
	}}
	if diff := cmp.Diff(want, report, cmpopts.EquateApprox(0, 1e-12), cmpopts.EquateNaNs()); diff != "" {
		t.Error(diff)
	}
}

func TestFilesThatCannotBeScored(t *testing.T) {
	for want, c := range map[string][2]string{
		"no rows to score":      {"0,x,A", "0,x,A,1"},
		"row 2 has no at":       {"0,x,A 1,x,", "0,x,A,1"},
		"cleaned.csv:2":         {"0,x,A 1,x,A", "1,x,A,1.5"},
		"has none of the truth": {"0,x,A 1,x,A", "1,y,A,1"},
	} {
		if _, err := scoreTexts(t, c[0], "", c[1], 1); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
