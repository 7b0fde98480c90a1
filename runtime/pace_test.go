package runtime

import "testing"

func TestSnapshotsArePacedByTheirSize(t *testing.T) {
	for size, want := range map[int]int{40: 100, 20_000: 10, 1_000_000: 1} {
		var pace snapshotPace
		snapshots := 0
		for range 100 {
			if pace.dueAfter(1000) || pace.dueAtRest() {
				snapshots++
				pace.measured(size)
			}
		}
		if snapshots != want {
			t.Errorf("a state of %d bytes was saved %d times in 100,000 readings, want %d", size, snapshots, want)
		}
	}
}
