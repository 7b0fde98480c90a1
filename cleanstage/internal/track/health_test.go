package track

import (
	"fmt"
	"strings"
	"testing"

	"github.com/surmise-spe/surmise/cleanstage/internal/prior"
)

func expectHealth(t *testing.T, result prior.Result, antenna, dark, since string) {
	t.Helper()
	got := [2]string{healthOf(result, antenna, "dark"), healthOf(result, antenna, "since")}
	if got != [2]string{dark, since} {
		t.Errorf("%s has dark and since %q, want %q and %q", antenna, got, dark, since)
	}
}

func TestADarkAntennaIsFlaggedAndSaysNothing(t *testing.T) {
	r := newRig(t, setup{})
	r.hear(30, shelf("A", "B"))
	expectHealth(t, r.hear(1, shelf("B")), "A", "true", "31")
	dark := r.hear(14, shelf("B"))
	expect(t, dark, "A0", "A", 0.95, 1)
	expectHealth(t, dark, "B", "false", "")
	back := r.hear(1, shelf("A", "B"))
	expectHealth(t, back, "A", "false", "")
	if rate := healthOf(back, "A", "read_rate"); rate < "0.98" {
		t.Errorf("after the outage, A has the read rate %s", rate)
	}
}

func TestTheFirstPeriodOfAnOutageMovesNoTag(t *testing.T) {
	r := newRig(t, setup{hindsight: 2})
	for range 10 {
		r.hear(5, shelf("A", "B"))
		r.hear(1, shelf("A", "B")+" A0@B")
	}
	stray := shelf("B") + " A0@B"
	expect(t, r.step(stray, stray, shelf("B")), "A0", "A", 0.9, 1)
}

func TestTagsThatLeaveTogetherAreNoOutage(t *testing.T) {
	r := newRig(t, setup{})
	r.hear(30, shelf("A", "B"))
	result := r.hear(3, strings.ReplaceAll(shelf("A", "B"), "@A", "@B"))
	expect(t, result, "A0", "B", 0.5, 1)
}

func TestAnAntennaStaysDarkAfterItsTagsAreForgotten(t *testing.T) {
	r := newRig(t, setup{Options: Options{Forget: 10}})
	r.hear(30, shelf("A", "B"))
	expectHealth(t, r.hear(500, shelf("B")), "A", "true", "31")
}

func TestOneTagIsEnoughToNoticeADeadAntenna(t *testing.T) {
	r := newRig(t, setup{Options: withSignal})
	reads := func(n int) string { return fmt.Sprintf("x@B:%d x@C:%d", -70-n%3, -80-n%4) }
	for n := range 100 {
		r.step(reads(n) + fmt.Sprint(" x@A:", -55-n%5))
	}
	var result prior.Result
	for n := range 60 {
		result = r.step(reads(n))
	}
	expectHealth(t, result, "A", "true", "101")
	expectHealth(t, result, "C", "false", "")
}

func TestAnAntennaThatHasNeverReadIsNotCalledWorking(t *testing.T) {
	r := newRig(t, setup{covers: "a A b B c C"})
	var labelled string
	for i := range 10 {
		labelled += fmt.Sprintf(" y%d=B", i)
	}
	r.hear(5, "x@a")
	result := r.hear(10, "x@a"+labelled)
	expectHealth(t, result, "a", "false", "")
	expectHealth(t, result, "b", "true", "6")
	expectHealth(t, result, "c", "", "")
}

func TestATotalSilenceIsBlamedOnNoAntenna(t *testing.T) {
	for _, reads := range []string{"x@A", "x@A x@B", shelf("A", "B")} {
		r := newRig(t, setup{})
		r.hear(200, reads)
		expectHealth(t, r.hear(300, ""), "A", "false", "")
		r.period += 500
		back := r.hear(1, reads)
		expectHealth(t, back, "A", "false", "")
		if rate := healthOf(back, "A", "read_rate"); rate < "0.9" {
			t.Errorf("after the silence, A has the read rate %s", rate)
		}
	}
}

func TestADoorBetweenLoadsIsNotDark(t *testing.T) {
	r := newRig(t, setup{Options: Options{Forget: 10}})
	for load := range 6 {
		var pallet string
		for i := range 20 {
			pallet += fmt.Sprintf(" p%d-%d@door", load, i)
		}
		r.hear(4, shelf("A")+pallet)
		if idle := r.hear(30, shelf("A")); load > 0 {
			expectHealth(t, idle, "door", "false", "")
		}
	}
}

func TestWhichPeriodsAndAntennasHaveHealth(t *testing.T) {
	var many string
	for n := range manyAntennas + 1 {
		many += fmt.Sprintf(" x%d@A%d", n, n)
	}
	for watched, want := range map[bool][3]int{false: {manyAntennas + 1, 1, 0}, true: {manyAntennas + 1, manyAntennas + 1, manyAntennas + 1}} {
		r := newRig(t, setup{Options: Options{Forget: 1}, watched: watched})
		got := [3]int{r.hear(1, many).Health.Len, r.hear(1, "x0@A0").Health.Len, r.hear(2, "").Health.Len}
		if got != want || (r.Due(9) == 9) != watched {
			t.Errorf("watched %v: %v rows, want %v, and due at %d", watched, got, want, r.Due(9))
		}
	}
}
