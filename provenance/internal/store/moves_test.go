package store

import (
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/surmise-spe/surmise/internal/testkit"
)

func TestMovesAreFoundByEachValueOfANameOnceTheyAreDealt(t *testing.T) {
	w := create(t, t.TempDir(), "")
	var all []Move
	for period := range int64(5) {
		var moves Moves
		for i := range maxFreshMoves / 3 {
			thing := Thing{Stream: "s", Name: fmt.Sprint("kind", i%1000, Separator, i)}
			moves.List = append(moves.List, Move{Thing: thing, Period: period, Place: fmt.Sprint(int64(i) % (period + 2)), Percent: 50})
		}
		all = append(all, moves.List...)
		testkit.Must(t, w.write(func(t *transaction) { w.saveMoves(t, period, moves) }))
	}
	if w.status.Fresh.Rows != 1 {
		t.Fatalf("%d rows are fresh, want just the last", w.status.Fresh.Rows)
	}
	for _, cut := range []int64{5, 2} {
		testkit.Must(t, w.write(func(t *transaction) { cutMoves(t, cut) }))
		for _, value := range []string{"kind7", "7", "kind"} {
			got, _, err := w.Moves(value, 1)
			testkit.Must(t, err)
			want := slices.DeleteFunc(slices.Clone(all), func(m Move) bool { return !m.IsNamed(value) || m.Period < 1 || m.Period >= cut })
			if !slices.Equal(got, want) {
				t.Errorf("%s before %d (-want +got):\n%s", value, cut, cmp.Diff(want, got))
			}
		}
	}
}
