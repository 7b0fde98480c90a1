package lineage

import (
	"flag"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/surmise-spe/surmise/internal/testkit"
	"github.com/surmise-spe/surmise/provenance/store"
	"github.com/surmise-spe/surmise/runtime"
)

var regenerate = flag.Bool("regenerate", false, "rewrite the store in testdata/version1; never do so once that format has been released")

const (
	everything = "testdata/everything.txtar"
	version1   = "testdata/version1"
)

// The committed store stands for those that users have. Replaying each period from
// the snapshot before it tests every operator's reading of its old state.
func TestVersion1StillOpens(t *testing.T) {
	s := loadSample(t, everything)
	if *regenerate {
		testkit.Must(t, os.RemoveAll(version1))
		s.record(t, version1, recording{cut: func(_ *store.Writer, p *runtime.Parcel) (bool, bool) { return len(p.Periods) == 3, true }})
		testkit.Must(t, os.Remove(filepath.Join(version1, "writer.lock")))
	}
	dir := t.TempDir()
	testkit.Must(t, os.CopyFS(dir, os.DirFS(version1)))
	a := open(t, dir)
	for _, p := range s.periods {
		verdict, err := a.Verify(t.Context(), p.Number, math.MaxInt64, func(d Difference) { t.Error(d.Detail) })
		testkit.Must(t, err)
		if verdict.Tuples == 0 && p.Phase == runtime.Running {
			t.Errorf("nothing was compared from period %d on", p.Number)
		}
	}
	checkAgainstExplicit(t, s, a, 3)

	w, err := store.Create(dir, store.Config{Diagram: store.Diagram{Text: s.Text}, Graph: s.Graph})
	testkit.Must(t, err)
	status, state, err := w.Resume(t.Context())
	testkit.Must(t, err)
	if last := s.periods[len(s.periods)-1].Number; status.Progress.Next != last+1 || len(state.Query) == 0 {
		t.Errorf("the run resumes at %d with %d bytes of state, want %d and some", status.Progress.Next, len(state.Query), last+1)
	}
	testkit.Must(t, w.Close())
}
