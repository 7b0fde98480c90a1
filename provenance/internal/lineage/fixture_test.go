package lineage

import (
	"math"
	"os"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/surmise-spe/surmise/internal/testkit"
	"github.com/surmise-spe/surmise/provenance/internal/replay"
	"github.com/surmise-spe/surmise/runtime"
)

const (
	everything = "testdata/everything.txtar"
	version1   = "testdata/version1"
)

// The committed store stands for those that users have. Replaying each period from
// the snapshot before it tests every operator's reading of its old state.
func TestVersion1StillOpens(t *testing.T) {
	archive, err := txtar.ParseFile(everything)
	testkit.Must(t, err)
	s := sampleUnder(t, archive, runtime.FirstArithmetic())
	dir := t.TempDir()
	testkit.Must(t, os.CopyFS(dir, os.DirFS(version1)))
	a := open(t, dir)
	for _, p := range s.periods {
		verdict, err := a.Verify(t.Context(), p.Number, math.MaxInt64, func(d replay.Difference) { t.Error(d.Detail) })
		testkit.Must(t, err)
		if verdict.Tuples == 0 && p.Phase == runtime.Running {
			t.Errorf("nothing was compared from period %d on", p.Number)
		}
	}
	checkAgainstExplicit(t, s, a, 3)
}
