package tuple

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// randomKeys returns the same keys by column and by row. Its spreads take a set of
// keys through direct addressing, hashing and back.
func randomKeys(random *rand.Rand, width int) (cols [][]Value, rows [][3]Value) {
	spread := []int64{3, 200, 70_000, 1 << 50}[random.IntN(4)]
	cols = make([][]Value, width)
	rows = make([][3]Value, random.IntN(300))
	for row := range rows {
		for c := range cols {
			rows[row][c] = Value(random.Int64N(spread))
			if random.IntN(2000) == 0 {
				rows[row][c] = Null
			}
			cols[c] = append(cols[c], rows[row][c])
		}
	}
	return cols, rows
}

func TestKeysAgreeWithAMap(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for width := range 4 {
		keys := NewKeys(width)
		want := map[[3]Value]int32{}
		for round := range 400 {
			if random.IntN(5) == 0 {
				keys.Reset()
				clear(want)
			}
			cols, rows := randomKeys(random, width)
			n := len(rows)
			for row, found := range keys.Find(nil, cols, n) {
				if number, ok := want[rows[row]]; ok && found != number || !ok && found != -1 {
					t.Fatalf("width %d, round %d: Find(%v) = %d", width, round, rows[row], found)
				}
			}
			for row, added := range keys.Add(nil, cols, n) {
				if _, ok := want[rows[row]]; !ok {
					want[rows[row]] = int32(len(want))
				}
				if added != want[rows[row]] {
					t.Fatalf("width %d, round %d: Add(%v) = %d, want %d", width, round, rows[row], added, want[rows[row]])
				}
			}
		}
	}
}

func TestGroupsKeepRowOrderAndSkipNegatives(t *testing.T) {
	var groups Groups
	groups.Fill([]int32{2, 0, -1, 2, 0}, 3)
	for group, want := range [][]int32{{1, 4}, {}, {0, 3}} {
		if got := groups.Of(int32(group)); !slices.Equal(got, want) {
			t.Errorf("group %d has rows %v, want %v", group, got, want)
		}
	}
}
