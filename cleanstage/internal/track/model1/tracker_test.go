package model1

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/surmise-spe/surmise/cleanstage/internal/prior"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// readings parses reads written as tag@antenna or tag@antenna:signal. They are a
// millionth of a period apart, and an empty name is null.
func (r *rig) readings(text string) *tuple.Batch {
	b := tuple.NewBatch(r.env.Raw.Schema, r.env.Dict)
	name := func(text string) tuple.Value {
		if text == "" {
			return tuple.Null
		}
		return r.env.Dict.Intern(text)
	}
	for i, word := range strings.Fields(text) {
		tag, where, _ := strings.Cut(word, "@")
		antenna, strength, _ := strings.Cut(where, ":")
		signal := tuple.Null
		if f, err := strconv.ParseFloat(strength, 64); err == nil {
			signal = tuple.FloatValue(f)
		}
		b.AppendRow(r.env.Clock.Start(r.period+1)+tuple.Value(i), name(antenna), name(tag), signal)
	}
	return b
}

// hear feeds the same reads for some periods, and returns the last result.
func (r *rig) hear(periods int, text string) (result prior.Result) {
	for range periods {
		result = r.feed(r.readings(text))
	}
	return result
}

// shelf returns reads of twenty tags that stay at an antenna.
func shelf(antenna string) string {
	var text strings.Builder
	for i := range 20 {
		fmt.Fprintf(&text, " %s%d@%s ", antenna, i, antenna)
	}
	return text.String()
}

func rowOf(result prior.Result, tag, place string) int {
	for row := range result.Batch.Len {
		if result.Batch.Text(row, tagColumn, nil) == tag && result.Batch.Text(row, atColumn, nil) == place {
			return row
		}
	}
	return none
}

func chanceOf(result prior.Result, tag, place string) float64 {
	if row := rowOf(result, tag, place); row != none {
		return result.Priors[row]
	}
	return 0
}

func expect(t *testing.T, result prior.Result, tag, place string, low, high float64) {
	t.Helper()
	if p := chanceOf(result, tag, place); !(p >= low && p <= high) {
		t.Errorf("%s is at %s with probability %.4f, want %v to %v", tag, place, p, low, high)
	}
}

func healthOf(result prior.Result, antenna, column string) string {
	h := result.Health
	for row := range h.Len {
		if h.Text(row, h.Schema.Index("antenna"), nil) == antenna {
			return h.Text(row, h.Schema.Index(column), time.UTC)
		}
	}
	return "no such antenna"
}

func TestATagStaysThroughMissesAndStraysButFollowsAMove(t *testing.T) {
	r := newRig(t, Config{})
	others := shelf("A") + shelf("B") + shelf("C")
	r.hear(20, others+"x@A")
	missed := r.hear(2, others)
	expect(t, missed, "x", "A", 0.9, 1)
	if source := missed.Sources[rowOf(missed, "x", "A")]; source != none {
		t.Errorf("a tuple that was not read has source %d", source)
	}
	expect(t, r.hear(1, others+"x@A x@B"), "x", "A", 0.9, 1)
	expect(t, r.hear(4, others+"x@B"), "x", "B", 0.99, 1)
}

func TestALoneTagTakesTwoReadsToMove(t *testing.T) {
	r := newRig(t, Config{})
	r.hear(10, "x@A")
	expect(t, r.hear(1, "x@B"), "x", "A", 0.7, 1)
	expect(t, r.hear(1, "x@B"), "x", "B", 0.8, 1)
}

func TestAShadowedTagStays(t *testing.T) {
	r := newRig(t, Config{})
	others := shelf("A") + shelf("B")
	r.hear(20, others+"x@A")
	expect(t, r.hear(500, others), "x", "A", 0.6, 1)
}

func TestADarkAntennaIsFlaggedAndSaysNothing(t *testing.T) {
	r := newRig(t, Config{})
	r.hear(30, shelf("A")+shelf("B"))
	dark := r.hear(15, shelf("B"))
	expect(t, dark, "A0", "A", 0.95, 1)
	if a, b := healthOf(dark, "A", "dark"), healthOf(dark, "B", "dark"); a != "true" || b != "false" {
		t.Errorf("dark: A %s, B %s", a, b)
	}
	back := r.hear(1, shelf("A")+shelf("B"))
	if dark, rate := healthOf(back, "A", "dark"), healthOf(back, "A", "read_rate"); dark != "false" || rate < "0.98" {
		t.Errorf("after the outage, A has dark %s and read rate %s", dark, rate)
	}
}

func TestOneSilentTagDoesNotMakeItsAntennaDark(t *testing.T) {
	r := newRig(t, Config{})
	r.hear(20, "x@A")
	for range 100 {
		if healthOf(r.hear(1, ""), "A", "dark") != "false" {
			t.Fatalf("A is dark in period %d", r.period)
		}
	}
}

func TestForget(t *testing.T) {
	for _, c := range []struct {
		config Config
		after  int
	}{{Config{Forget: 1}, 1}, {Config{Forget: 3}, 3}, {Config{}, defaultForget}} {
		r := newRig(t, c.config)
		r.hear(5, "x@A")
		if c.after > 1 {
			expect(t, r.hear(c.after-1, ""), "x", "A", 0.9, 1)
		}
		if n := r.hear(1, "").Batch.Len; n != 0 {
			t.Errorf("%+v: %d tuples after %d silent periods", c.config, n, c.after)
		}
		expect(t, r.hear(1, "x@B"), "x", "B", 0.9, 1)
	}
}

func TestStateStaysLevelWhileTagsChange(t *testing.T) {
	r := newRig(t, Config{Forget: 5})
	for n := range 2000 {
		r.hear(1, fmt.Sprintf("x%d@A x%d@A y%d@B", n, n+1, n))
		if len(r.tags) > 25 || r.names.Len() != len(r.tags) {
			t.Fatalf("period %d holds %d tags and %d names", n, len(r.tags), r.names.Len())
		}
	}
}

func TestAntennasThatCoverOnePlace(t *testing.T) {
	r := newRig(t, Config{Signal: signalColumn})
	r.tables.Covers = r.table("left", "hall", "right", "hall", "door", "yard")
	r.hear(3, "x@left:-60")
	result := r.hear(1, "x@left:-70 x@right:-50")
	expect(t, result, "x", "hall", 0.95, 1)
	if signal := result.Batch.Text(rowOf(result, "x", "hall"), signalColumn, nil); signal != "-50" {
		t.Errorf("the tuple has signal %s, not the stronger read's", signal)
	}
	if place := healthOf(result, "right", "place"); place != "hall" {
		t.Errorf("right is at %s", place)
	}
	r.tables.Covers = r.table("left", "hall", "right", "yard", "door", "yard")
	expect(t, r.hear(5, "x@right:-50"), "x", "yard", 0.8, 1)
}

func TestFaultyTables(t *testing.T) {
	r := newRig(t, Config{})
	holed := r.table("A", "B", "B", "C")
	holed.Cols[1][1] = tuple.Null
	for want, tables := range map[string]Tables{
		"puts antenna a at both A and B":         {Covers: r.table("a", "A", "a", "B")},
		"row 2 of the paths table has no second": {Paths: holed},
	} {
		if _, err := r.Step(r.nextStep(), r.readings(""), tables); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestPathsMakeAJumpDoubtful(t *testing.T) {
	chance := func(to string) float64 {
		r := newRig(t, Config{Move: 0.05})
		r.tables.Paths = r.table("A", "B", "B", "C", "C", "D")
		r.hear(10, "x@A y@B z@D")
		return chanceOf(r.hear(1, "x@"+to+" y@B z@D"), "x", to)
	}
	if step, jump := chance("B"), chance("D"); step < 0.9 || jump > 0.25 {
		t.Errorf("a step has probability %.3f, and a jump %.3f", step, jump)
	}
}

func TestTheLoudestAntennaWinsInAnyUnit(t *testing.T) {
	for _, scale := range []float64{1, 0.01, 100} {
		r := newRig(t, Config{Signal: signalColumn})
		reads := func(a, b, c float64) string { return fmt.Sprintf("x@A:%v x@B:%v x@C:%v", a*scale, b*scale, c*scale) }
		expect(t, r.hear(1, reads(-60, -75, -80)), "x", "A", 0.6, 1)
		r.hear(30, reads(-60, -75, -80))
		expect(t, r.hear(2, reads(-78, -74, -58)), "x", "C", 0.9, 1)
	}
}

func TestPortals(t *testing.T) {
	r := newRig(t, Config{Portal: true})
	r.tables.Paths = r.table("A", "B", "B", "C", "C", "D")
	expect(t, r.hear(1, "x@C x@B x@A"), "x", "A", 0.99, 1)
	expect(t, r.hear(3*defaultForget, ""), "x", "A", 0.95, 1)
	expect(t, r.hear(1, "x@B"), "x", "B", 0.99, 1)

	// C stops working, which shows as jumps over it.
	var result prior.Result
	for range 4 {
		r.hear(1, "x@D")
		result = r.hear(1, "x@B")
	}
	expect(t, result, "x", "B", 0.9, 1)
	if b, c := healthOf(result, "B", "dark"), healthOf(result, "C", "dark"); b != "false" || c != "true" {
		t.Errorf("dark: B %s, C %s", b, c)
	}
}

func TestPortalsAreRecognisedUnasked(t *testing.T) {
	r := newRig(t, Config{})
	r.tables.Paths = r.table("A", "B", "B", "C", "C", "A")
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

func TestAnUncertainReadCountsInProportion(t *testing.T) {
	for _, config := range []Config{{}, {Portal: true}} {
		after := func(weight float64) float64 {
			r := newRig(t, config)
			r.hear(20, shelf("A")+shelf("B")+"x@A")
			step := r.nextStep()
			raw := r.merged(step, r.readings(shelf("A")+shelf("B")+"x@B"))
			weights := make([]float64, raw.Len)
			for row := range weights {
				weights[row] = 1
			}
			weights[rowOf(prior.Result{Batch: raw}, "x", "B")] = weight
			raw.Events = step.Mint.Events(weights, nil)
			return chanceOf(r.track(step, raw), "x", "B")
		}
		if never, third, sure := after(0), after(0.3), after(1); never > 0.05 || sure < 0.6 || math.Abs(third-0.3*sure) > 0.06 {
			t.Errorf("%+v: weights 0, 0.3 and 1 give %.3f, %.3f and %.3f", config, never, third, sure)
		}
	}
}

func TestTheNextPeriodStartsFromTheSolvedProbabilities(t *testing.T) {
	r := newRig(t, Config{})
	others := shelf("A") + shelf("B")
	r.hear(1, others+"x@A x@B")
	r.solve = func(result prior.Result) []float64 {
		solved := append([]float64(nil), result.Priors...)
		solved[rowOf(result, "x", "A")] = 0
		return solved
	}
	expect(t, r.hear(1, others), "x", "A", 0.4, 0.6)
	r.solve = nil
	expect(t, r.hear(1, others), "x", "B", 0.95, 1)
}

func TestReadingsWithNoTagOrAntennaAreLeftOut(t *testing.T) {
	result := newRig(t, Config{}).hear(2, "@A x@ y@B")
	if result.Batch.Len != 1 || chanceOf(result, "y", "B") != 1 {
		t.Errorf("got %d tuples with priors %v", result.Batch.Len, result.Priors)
	}
}

func TestLinksExplainATuple(t *testing.T) {
	r := newRig(t, Config{})
	before := r.hear(20, shelf("A")+shelf("B")+"x@A")
	r.restart()
	r.trace = new(runtime.Trace)
	result := r.hear(1, shelf("B")+"x@B")
	tuple := runtime.Ref{Relation: cleanedID, Period: 21, Row: int32(rowOf(result, "x", "A"))}
	var got []string
	explained := make(map[runtime.Ref]bool)
	for _, link := range r.trace.Links {
		for _, output := range link.Outputs {
			explained[output] = true
			if output == tuple {
				got = append(got, fmt.Sprint(link.Role, link.Inputs, " ", link.Detail))
			}
		}
	}
	for _, want := range []string{
		"antenna A is dark, so its silence says nothing",
		fmt.Sprintf("input[{%d 21 20}] x was read by B", rawID),
		fmt.Sprintf("earlier[{%d 20 %d}] a period earlier x was at A", cleanedID, rowOf(before, "x", "A")),
	} {
		if all := strings.Join(got, "\n"); !strings.Contains(all, want) {
			t.Errorf("no %q in:\n%s", want, all)
		}
	}
	// The merge explains its own tuples too.
	if want := result.Batch.Len + result.Health.Len + 21; len(explained) != want {
		t.Errorf("%d tuples are explained, want %d", len(explained), want)
	}
}
