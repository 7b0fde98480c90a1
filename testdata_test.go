package surmise_test

import (
	"errors"
	"flag"
	"fmt"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/surmise-spe/surmise/internal/app/casefile"
	"github.com/surmise-spe/surmise/internal/testkit/randomdiagram"
)

var seeds = flag.Uint64("seeds", 200, "how many random diagrams to check")

// TestFiles is "surmise test --worlds testdata examples".
func TestFiles(t *testing.T) {
	files, err := casefile.Find([]string{"testdata", "examples"})
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range files {
		t.Run(file, func(t *testing.T) {
			test, err := casefile.Load(file)
			if err != nil {
				t.Fatal(err)
			}
			for _, failure := range test.Check(t.Context(), casefile.Options{Worlds: true}).Failures {
				t.Error(failure)
			}
		})
	}
}

func TestRandomDiagramsMatchPossibleWorlds(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			sample := randomdiagram.Generate(seed)
			test, err := casefile.New(sample, t.Name())
			if err != nil {
				t.Fatal(err)
			}
			if report := test.Check(t.Context(), casefile.Options{Worlds: true}); report.Failures != nil {
				t.Errorf("%v\n%s", errors.Join(report.Failures...), txtar.Format(sample))
			}
		})
	}
}
