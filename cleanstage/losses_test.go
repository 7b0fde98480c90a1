package cleanstage_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/surmise-spe/surmise/runtime"
)

const cold = `constraint cold: CHECK COUNT(SELECT * FROM seen S WHERE S.t = now() AND S.c > 50) = 0`

// warningsOf runs some periods, resuming before each, and lists the warnings without their advice.
func warningsOf(t *testing.T, diagram string, periods int, readings func(period int) string) (warnings []string) {
	b := newRig(t, diagram)
	b.resumes = true
	for period := range periods {
		rows := strings.ReplaceAll(readings(period), "T,", fmt.Sprint(period, ","))
		for _, note := range b.step(int64(period), data{"seen": rows}).Notes {
			if note.Kind == runtime.Warning {
				warning, _, _ := strings.Cut(note.Detail, ";")
				warnings = append(warnings, fmt.Sprintf("%s %d: %s", note.Subject, note.Count, warning))
			}
		}
	}
	return warnings
}

func TestDroppingMostOfAStreamDrawsOneWarning(t *testing.T) {
	got := warningsOf(t, fridge(cold), 50, func(period int) string {
		return fmt.Sprintf("T,ok,4 T,a%d,85 T,b%[1]d,85", period)
	})
	wantStory(t, got, "cold 1: by 4, this constraint has dropped 66% of the recent readings of seen")
}

func TestAFaultLateInARunIsNoticed(t *testing.T) {
	got := warningsOf(t, fridge(cold), 215, func(period int) string {
		if period < 200 {
			return series("T,p%d,4", 1, 100)
		}
		return series("T,p%d,85", 1, 100)
	})
	if len(got) != 1 || !strings.Contains(got[0], "of the recent readings of seen") {
		t.Errorf("got %q", got)
	}
}

func TestAPremiseThatGivesWayIsCounted(t *testing.T) {
	const company = `constraint company: FORALL seen A CHECK COUNT(SELECT * FROM seen B WHERE B.t < A.t) >= 1`
	got := warningsOf(t, fridge(company), 15, func(int) string { return "T,A,4" })
	wantStory(t, got, "company 1: by 9, this constraint has dropped 100% of the recent readings of seen")
}

func TestDroppingOneKeyDrawsAWarning(t *testing.T) {
	// A fails whenever it is read, in every third period. B recovers now and then.
	got := warningsOf(t, fridge(cold), 100, func(period int) string {
		rows := series("T,p%d,4", 1, 5)
		if period%3 == 0 {
			rows += "T,A,85 "
		}
		if period%15 == 0 {
			return rows + "T,B,4"
		}
		return rows + "T,B,85"
	})
	wantStory(t, got, "cold 1: by 57, this constraint has dropped each of the last 20 readings of seen(probe=A)")
}

func TestSharingProbabilityDrawsNoWarning(t *testing.T) {
	got := warningsOf(t, libraryWith(onePlace), 50, func(int) string { return series("T,S%d,a", 1, 5) })
	wantStory(t, got)
}

func TestKeysThatAreGoneAreForgotten(t *testing.T) {
	b := newRig(t, fridge(cold))
	for i := range int64(2000) {
		b.step(100*i, data{"seen": fmt.Sprintf("%d,p%d,85", 100*i, i)})
	}
	size := len(b.engine.Snapshot().Clean)
	if size > 500 {
		t.Errorf("the state has %d bytes", size)
	}
}
