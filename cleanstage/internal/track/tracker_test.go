package track

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/surmise-spe/surmise/cleanstage/internal/prior"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

var withSignal = Options{Signal: signalColumn}

func TestATagStaysThroughMissesAndStraysButFollowsAMove(t *testing.T) {
	r := newRig(t, setup{})
	others := shelf("A", "B", "C")
	r.hear(20, others+"x@A")
	missed := r.hear(2, others)
	expect(t, missed, "x", "A", 0.9, 1)
	if source := missed.Sources[rowOf(missed, "x", "A")]; source != none {
		t.Errorf("a tuple that was not read has source %d", source)
	}
	expect(t, r.hear(1, others+"x@A x@B"), "x", "A", 0.9, 1)
	expect(t, r.hear(4, others+"x@B"), "x", "B", 0.99, 1)
}

func TestSilenceDoesNotMoveATag(t *testing.T) {
	for name, s := range map[string]setup{
		"no map":                  {},
		"a place with no antenna": {paths: "A hall hall B"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, s)
			r.hear(20, "x@A y@B")
			for range 900 {
				if place := placeOf(r.hear(1, "y@B"), "x"); place != "A" {
					t.Fatalf("in period %d the tag is at %s", r.period, place)
				}
			}
			expect(t, r.hear(1, "y@B"), "x", "A", 0.6, 1)
		})
	}
}

func TestForget(t *testing.T) {
	for forget, after := range map[int64]int{1: 1, 3: 3, 0: defaultForget} {
		r := newRig(t, setup{Options: Options{Forget: forget}})
		r.hear(5, "x@A")
		if after > 1 {
			expect(t, r.hear(after-1, ""), "x", "A", 0.9, 1)
		}
		if due := r.Due(r.period + 1); due != r.period+1 {
			t.Errorf("forget %d: with a tag present, it is due at %d", forget, due)
		}
		if n := r.hear(1, "").Batch.Len; n != 0 {
			t.Errorf("forget %d: %d tuples after %d silent periods", forget, n, after)
		}
		if due := r.Due(r.period + 1); due != runtime.Never {
			t.Errorf("forget %d: with no tag, it is due at %d", forget, due)
		}
		expect(t, r.hear(1, "x@B"), "x", "B", 0.6, 1)
	}
}

func TestATagDepartsAcrossAJumpInTime(t *testing.T) {
	r := newRig(t, setup{Options: Options{Forget: 100}})
	r.hear(5, "x@A y@A")
	r.period += 50
	expect(t, r.hear(1, "y@A"), "x", "A", 0.9, 1)
	r.period += 50
	if place := placeOf(r.hear(1, "y@A"), "x"); place != "" {
		t.Errorf("x is still at %s", place)
	}
}

func TestStateStaysLevelWhileTagsChange(t *testing.T) {
	for _, hindsight := range []int{0, 4} {
		r := newRig(t, setup{Options: Options{Forget: 5}, hindsight: hindsight})
		var periods []string
		for n := range 1000 {
			periods = append(periods, fmt.Sprintf("x%d@A x%d@A y%d@B", n, n+1, n))
		}
		for n := range periods {
			expect(t, r.step(periods[n:]...), fmt.Sprint("y", n), "B", 0.6, 1)
			if len(r.tags) > 40 || r.names.Len() != len(r.tags) {
				t.Fatalf("period %d holds %d tags and %d names", n, len(r.tags), r.names.Len())
			}
		}
	}
}

func TestAntennasThatCoverOnePlace(t *testing.T) {
	r := newRig(t, setup{Options: withSignal, covers: "left hall right hall door yard"})
	r.hear(3, "x@left:-60")
	result := r.hear(1, "x@left:-70 x@right:-50")
	expect(t, result, "x", "hall", 0.95, 1)
	if signal := result.Batch.Text(rowOf(result, "x", "hall"), signalColumn, nil); signal != "-50" {
		t.Errorf("the tuple has signal %s, not the stronger read's", signal)
	}
	if place := healthOf(result, "right", "place"); place != "hall" {
		t.Errorf("right is at %s", place)
	}
	r.tables.Covers = r.table("left hall right yard door yard")
	expect(t, r.hear(10, "x@right:-50"), "x", "yard", 0.8, 1)
}

func TestAnAntennaThatCoversTwoPlaces(t *testing.T) {
	r := newRig(t, setup{Options: withSignal, covers: "a near a far b other"})
	untaught := r.hear(1, "x@a:-50 y@b:-60")
	if near, far := chanceOf(untaught, "x", "near"), chanceOf(untaught, "x", "far"); near < 0.4 || math.Abs(near-far) > 0.01 {
		t.Errorf("untaught, near has %.3f and far %.3f", near, far)
	}
	if untaught.Health.Len != 2 {
		t.Errorf("%d rows of health for two antennas", untaught.Health.Len)
	}
	for n := range 40 {
		r.step(fmt.Sprintf("p@a:%d p=near q@a:%d q=far", -50-n%5, -75-n%4))
	}
	taught := r.hear(3, "u@a:-52 v@a:-76")
	expect(t, taught, "u", "near", 0.8, 1)
	expect(t, taught, "v", "far", 0.8, 1)
}

func TestFaultyTables(t *testing.T) {
	for want, s := range map[string]setup{
		"row 2 of the paths table has no second": {paths: "A B B -"},
		"row 1 of the covers table has no first": {covers: "- A"},
		"row 2 of the known table has no second": {references: "x A y -"},
	} {
		r := newRig(t, s)
		_, err := r.try([][]*tuple.Batch{r.parse(1, "x@A")})
		if err == nil || err.Error() != want {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestPathsMakeAJumpDoubtful(t *testing.T) {
	chance := func(to string) float64 {
		r := newRig(t, setup{Options: Options{Move: 0.002}, paths: "A B B C C D"})
		r.hear(3, "x@A y@B z@D")
		return chanceOf(r.hear(1, "x@"+to+" y@B z@D"), "x", to)
	}
	if step, jump := chance("B"), chance("D"); step < 3*jump {
		t.Errorf("a step has probability %.3f, and a jump %.3f", step, jump)
	}
}

func TestResultsDoNotDependOnTheSignalsUnit(t *testing.T) {
	run := func(scale, offset float64) (chances []float64) {
		r := newRig(t, setup{Options: withSignal})
		for n := range 60 {
			levels := [3]float64{-60, -75, -80}
			if n >= 40 {
				levels = [3]float64{-78, -74, -58}
			}
			text := ""
			for i, level := range levels {
				text += fmt.Sprintf(" x@%c:%v", 'A'+i, (level+float64((n+i)*7%5))*scale+offset)
			}
			result := r.step(text)
			chances = append(chances, chanceOf(result, "x", "A")-chanceOf(result, "x", "C"))
		}
		return chances
	}
	want := run(1, 0)
	if want[0] < 0.3 || want[39] < 0.8 || want[42] > -0.5 {
		t.Errorf("A leads C by %.2f", want)
	}
	for _, unit := range [][2]float64{{0.01, 0}, {100, 0}, {1, 255}, {1e-9, 0}} {
		for n, got := range run(unit[0], unit[1]) {
			if math.Abs(got-want[n]) > 1e-3 {
				t.Fatalf("in the unit %v, period %d has %v for %v", unit, n, got, want[n])
			}
		}
	}
}

func TestAWildSignalDoesNotBlindTheTracker(t *testing.T) {
	for _, at := range []int{0, 3, 30} {
		r := newRig(t, setup{Options: withSignal})
		for n := range 40 {
			text := fmt.Sprintf("x@A:%d x@B:%d", -60-n%3, -75-n%4)
			if n == at {
				text += " y@A:1e300"
			}
			r.step(text)
		}
		if place := placeOf(r.hear(5, "x@A:-77 x@B:-58"), "x"); place != "B" {
			t.Errorf("after a wild signal in period %d, the tag stays at %s", at, place)
		}
	}
}

func TestRepeatedReadsStandInForASignal(t *testing.T) {
	r := newRig(t, setup{})
	r.hear(20, "x@A x@A x@A x@A x@A x@A x@B")
	expect(t, r.hear(4, "x@B x@B x@B x@B x@B x@B x@A"), "x", "B", 0.7, 1)
}

func TestAReadingThatIsDeliveredTwiceCountsOnce(t *testing.T) {
	for _, options := range []Options{{}, withSignal, {Portal: true}} {
		once := newRig(t, setup{Options: options})
		twice := newRig(t, setup{Options: options})
		for n, text := range randomPeriods(3, 60, false) {
			inputs := twice.parse(int64(n+1), text)
			if origin := inputs[0].Origin; origin != nil && origin.Readings.Len > 0 {
				rows := []int32{int32(n % origin.Readings.Len)}
				for row := range origin.Readings.Len {
					rows = append(rows, int32(row))
				}
				inputs[0] = twice.merged(int64(n+1), origin.Readings.Gather(rows))
			}
			if got, want := show(twice.run([][]*tuple.Batch{inputs})), show(once.step(text)); got != want {
				t.Fatalf("%+v, period %d: got\n%swant\n%s", options, n, got, want)
			}
		}
	}
}

func TestAnUncertainReadCountsInProportion(t *testing.T) {
	for _, options := range []Options{{}, {Portal: true}} {
		after := func(weight float64) float64 {
			r := newRig(t, setup{Options: options})
			r.hear(20, shelf("A", "B")+"x@A")
			return chanceOf(r.step(shelf("A", "B")+fmt.Sprint("x@B?", weight)), "x", "B")
		}
		if never, third, sure := after(0), after(0.3), after(1); never > 0.05 || sure < 0.6 || math.Abs(third-0.3*sure) > 0.06 {
			t.Errorf("%+v: weights 0, 0.3 and 1 give %.3f, %.3f and %.3f", options, never, third, sure)
		}
	}
}

func TestTheNextPeriodStartsFromTheSolvedProbabilities(t *testing.T) {
	r := newRig(t, setup{})
	others := shelf("A", "B")
	r.hear(10, others)
	r.solve = func(result prior.Result) []float64 {
		solved := append([]float64(nil), result.Priors...)
		solved[rowOf(result, "x", "A")] = 0
		return solved
	}
	expect(t, r.hear(1, others+"x@A x@B"), "x", "A", 0.4, 0.6)
	r.solve = nil
	if place := placeOf(r.hear(20, others), "x"); place != "B" {
		t.Errorf("the tag is at %s", place)
	}
}

func TestRulingOutEveryPlaceLosesNoTag(t *testing.T) {
	for _, reads := range []string{"x@A", "x@A x@B"} {
		r := newRig(t, setup{})
		r.solve = func(result prior.Result) []float64 { return make([]float64, len(result.Priors)) }
		r.hear(3, reads)
		r.solve = nil
		expect(t, r.hear(10, "x@A"), "x", "A", 0.8, 1)
	}
}

func TestReadingsAndLabelsWithNoNameAreLeftOut(t *testing.T) {
	result := newRig(t, setup{}).hear(2, "@A x@ y@B =B z=")
	if result.Batch.Len != 1 || chanceOf(result, "y", "B") != 1 {
		t.Errorf("got\n%s", show(result))
	}
}

func TestPortals(t *testing.T) {
	r := newRig(t, setup{Options: Options{Portal: true}, paths: "A B B C C D"})
	expect(t, r.hear(1, "x@C x@B x@A"), "x", "A", 0.99, 1)
	expect(t, r.hear(3*defaultForget, ""), "x", "A", 0.95, 1)
	expect(t, r.hear(1, "x@B"), "x", "B", 0.99, 1)

	// C stops working, which shows as jumps over it.
	var result prior.Result
	for range 5 {
		r.hear(1, "x@D")
		result = r.hear(1, "x@B")
	}
	expect(t, result, "x", "B", 0.9, 1)
	if b, c := healthOf(result, "B", "dark"), healthOf(result, "C", "dark"); b != "false" || c != "true" {
		t.Errorf("dark: B %s, C %s", b, c)
	}
}

func TestPortalsAreRecognisedUnasked(t *testing.T) {
	r := newRig(t, setup{paths: "A B B C C A"})
	for lap := range 5 {
		for _, antenna := range []string{"A", "B", "C"} {
			r.hear(1, "x@"+antenna)
			if result := r.hear(20, ""); lap > 1 {
				expect(t, result, "x", antenna, 0.95, 1)
			}
		}
	}
	expect(t, r.hear(2*defaultForget, ""), "x", "C", 0.95, 1)
}

func TestATraceExplainsEveryTuple(t *testing.T) {
	r := newRig(t, setup{hindsight: 2, linked: true})
	r.hear(19, shelf("A", "B")+"x@A")
	before := r.step(shelf("A", "B") + "x@A")
	r.restart()
	r.trace = new(runtime.Trace)
	result := r.step(shelf("B")+"x@B x=A?0.5", shelf("B"), shelf("B")+"x@B")
	ref := runtime.Ref{Relation: cleanedID, Period: 21, Row: int32(rowOf(result, "x", "B"))}
	var got []string
	explained := make(map[runtime.Ref]bool)
	for _, link := range r.trace.Links {
		for _, output := range link.Outputs {
			explained[output] = true
			if output == ref {
				got = append(got, fmt.Sprint(link.Role, link.Inputs, " ", link.Detail))
			}
		}
	}
	for _, want := range []string{
		fmt.Sprintf("input[{%d 21 20}] x was read by B", rawID),
		fmt.Sprintf("input[{%d 21 0}] x was known to be at A, with probability 0.5", knownID),
		fmt.Sprintf("input[{%d 23 20}] with hindsight: at 23 x was read by B", rawID),
		fmt.Sprintf("earlier[{%d 20 %d}] a period earlier x was at A", cleanedID, rowOf(before, "x", "A")),
	} {
		if all := strings.Join(got, "\n"); !strings.Contains(all, want) {
			t.Errorf("no %q in:\n%s", want, all)
		}
	}
	if want := result.Batch.Len + result.Health.Len + result.Links.Len; len(explained) != want {
		t.Errorf("%d tuples are explained, want %d", len(explained), want)
	}
}

func TestAPlaceDoesNotLearnTheCornerOfAnother(t *testing.T) {
	r := newRig(t, setup{Options: withSignal, covers: "head bed side bed foot bed seat chair"})
	for n := range 300 {
		sitter := fmt.Sprintf(" sitter@seat:%d", -50-n%4)
		if n%3 == 0 {
			sitter = fmt.Sprintf(" sitter@foot:%d", -55-n%4)
		}
		r.step(fmt.Sprintf("sleeper@head:%d sleeper@side:%d", -50-n%5, -52-n%3) + sitter)
	}
	var result prior.Result
	for n := range 60 {
		result = r.step(fmt.Sprintf("x@foot:%d sleeper@head:-51 sleeper@side:-53 sitter@seat:-51", -55-n%4))
	}
	expect(t, result, "x", "bed", 0.6, 1)
}

func TestALoudPastDoesNotHoldATagWhereReadsAreSeldomShared(t *testing.T) {
	r := newRig(t, setup{Options: withSignal, covers: "head bed side bed foot bed seat chair"})
	antennas := []string{"head", "side", "foot", "side", "foot"}
	for n := range 200 {
		r.step(fmt.Sprintf("x@%s:%d sitter@seat:%d", antennas[n%5], -45-n%7, -50-n%6))
	}
	r.step("x@head:-35 sitter@seat:-52")
	r.step("x@seat:-57 sitter@seat:-51")
	r.step("x@seat:-55 sitter@seat:-53")
	expect(t, r.step("x@seat:-58 sitter@seat:-50"), "x", "chair", 0.5, 1)
}
