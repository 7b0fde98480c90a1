package track

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	goruntime "runtime"
	"slices"
	"strings"
	"testing"

	"github.com/surmise-spe/surmise/cleanstage/internal/prior"
	"github.com/surmise-spe/surmise/cleanstage/internal/track/model1"
	"github.com/surmise-spe/surmise/internal/core/snapshot"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// randomPeriods returns a messy recording: tags come and go, move, fall silent and are read by
// several antennas. If it is wild, some reads and labels are uncertain or incomplete.
func randomPeriods(seed uint64, periods int, wild bool) []string {
	dice := rand.New(rand.NewPCG(seed, 0))
	antennas := 2 + dice.IntN(24)
	leak := dice.Float64() * dice.Float64()
	places := make([]int, 1+dice.IntN(12))
	isBusy := wild && seed%5 == 4 // as shelves are, of which one now and then goes dark
	if isBusy {
		antennas = 3
		leak = 0.05
		places = make([]int, 36)
	}
	for i := range places {
		places[i] = dice.IntN(antennas)
	}
	list := make([]string, periods)
	for n := range list {
		if n/15%4 == 3 {
			continue
		}
		var words []string
		for i := range places {
			if dice.IntN(12) == 0 {
				places[i] = dice.IntN(antennas)
			}
			tag := fmt.Sprint("x", i+n/40*3)
			for distance, chance := range []float64{0.7, leak, leak / 2} {
				isDark := isBusy && n%10 > 7 && (places[i]+distance)%antennas == 0
				if dice.Float64() < chance && !isDark {
					words = append(words, fmt.Sprintf("%s@A%d:%d", tag, (places[i]+distance)%antennas, -50-8*distance-dice.IntN(9)))
				}
			}
			if wild && dice.IntN(15) == 0 {
				oddities := []string{"%s=A%d", "%s=A%d?0.4", "%s=P%d", "%s@A%d?0.3", "%s@A%d", "%s@:%d", "%s@A%d?0"}
				words = append(words, fmt.Sprintf(oddities[dice.IntN(len(oddities))], tag, places[i]))
			}
		}
		list[n] = strings.Join(words, " ")
	}
	return list
}

func randomSetup(seed uint64) setup {
	dice := rand.New(rand.NewPCG(seed, 1))
	pick := func(choices ...string) string { return choices[dice.IntN(len(choices))] }
	return setup{
		Options: Options{
			Signal: signalColumn * dice.IntN(2), Move: []float64{0, 0, 0.001, 0.9}[dice.IntN(4)],
			Forget: []int64{0, 1, 6}[dice.IntN(3)], Portal: dice.IntN(4) == 0,
		},
		paths:      pick("", "A0 A1 A1 A2 A2 hall hall A3"),
		covers:     pick("", "A0 A1 A1 A1 A2 A2 A2 hall"),
		references: pick("", "", "x0 A0 x4 hall"),
		hindsight:  []int{0, 1, 5}[dice.IntN(3)],
		linked:     dice.IntN(2) == 0,
	}
}

// meddle stands in for constraints that lower or rule out some tuples.
func meddle(result prior.Result) []float64 {
	solved := slices.Clone(result.Priors)
	for row := range solved {
		if place := result.Batch.Text(row, atColumn, nil); place == "A1" || place == "A2" {
			solved[row] *= float64(len(solved)%3) / 2
		}
	}
	return solved
}

func eachRandomRun(t *testing.T, check func(t *testing.T, start func() *rig, periods []string)) {
	for seed := range uint64(45) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			check(t, func() *rig {
				r := newRig(t, randomSetup(seed))
				if seed%3 == 0 {
					r.solve = meddle
				}
				return r
			}, randomPeriods(seed, 130, true))
		})
	}
}

func TestATagsTuplesAreAlternatives(t *testing.T) {
	eachRandomRun(t, func(t *testing.T, start func() *rig, periods []string) {
		for n, result := range start().play(periods) {
			sums := make(map[string]float64)
			seen := make(map[string]bool)
			for row, p := range result.Priors {
				tag := result.Batch.Text(row, tagColumn, nil)
				key := tag + "@" + result.Batch.Text(row, atColumn, nil)
				sums[tag] += p
				if !(p > 0) || sums[tag] > 1+1e-9 || seen[key] {
					t.Fatalf("period %d, at %s:\n%s", n, key, show(result))
				}
				seen[key] = true
			}
		}
	})
}

func TestRestartingOrTracingChangesNothing(t *testing.T) {
	eachRandomRun(t, func(t *testing.T, start func() *rig, periods []string) {
		straight := start()
		restarted := start()
		for n := range periods {
			restarted.restart()
			restarted.trace = new(runtime.Trace)
			if got, want := show(restarted.step(periods[n:]...)), show(straight.step(periods[n:]...)); got != want {
				t.Fatalf("period %d: got\n%swant\n%s", n, got, want)
			}
			if n%7 == 0 && !bytes.Equal(restarted.saved(), straight.saved()) {
				t.Fatalf("period %d: the states differ", n)
			}
		}
	})
}

func TestPeriodsThatAreNotDueNeedNotRun(t *testing.T) {
	skipped := 0
	eachRandomRun(t, func(t *testing.T, start func() *rig, periods []string) {
		stepped := start()
		skipping := start()
		for n, want := range stepped.play(periods) {
			got := ""
			if periods[n] == "" && skipping.Due(skipping.period+1) == runtime.Never {
				skipping.period++
				skipped++
			} else {
				got = show(skipping.step(periods[n:]...))
			}
			if got != show(want) {
				t.Fatalf("period %d: got\n%swant\n%s", n, got, show(want))
			}
		}
		if !bytes.Equal(skipping.saved(), stepped.saved()) {
			t.Error("the states differ")
		}
	})
	if skipped == 0 {
		t.Error("no period was skipped")
	}
}

func TestLinksChangeNoTuple(t *testing.T) {
	eachRandomRun(t, func(t *testing.T, start func() *rig, periods []string) {
		other := start()
		other.linked = !other.linked
		other.start()
		want := start().play(periods)
		for n, got := range other.play(periods) {
			got.Links = want[n].Links
			if show(got) != show(want[n]) {
				t.Fatalf("period %d: got\n%swant\n%s", n, show(got), show(want[n]))
			}
		}
	})
}

func TestLinksLeadToTuplesOfThePeriodBefore(t *testing.T) {
	eachRandomRun(t, func(t *testing.T, start func() *rig, periods []string) {
		r := start()
		r.linked = true
		r.start()
		before := r.out.empty
		for n, result := range r.play(periods) {
			left := make(map[[2]string]float64)
			for row := range result.Batch.Len {
				left[[2]string{result.Batch.Text(row, tagColumn, nil), result.Batch.Text(row, atColumn, nil)}] = 1
			}
			for _, l := range linksOf(result) {
				state := [2]string{l.tag, l.place}
				if _, ok := left[state]; !ok && l.place == "" {
					left[state] = 1
				}
				left[state] -= l.chance
				if !(left[state] > -1e-9) || l.place == l.previous || l.previous != "" && rowOf(before, l.tag, l.previous) == none {
					t.Fatalf("period %d has the link %+v:\n%safter\n%s", n, l, show(result), show(before))
				}
			}
			for state, stayed := range left {
				if state[1] != "" && rowOf(before, state[0], state[1]) == none && stayed > 0.01 {
					t.Fatalf("in period %d %v stays where it had no tuple:\n%s", n, state, show(result))
				}
			}
			before = result
		}
	})
}

type namedLink struct {
	tag, place, previous string
	chance               float64
}

func linksOf(result prior.Result) (links []namedLink) {
	b := result.Links
	for row := range b.Len {
		links = append(links, namedLink{b.Text(row, 1, nil), b.Text(row, 2, nil), b.Text(row, 3, nil), b.Cols[4][row].Float()})
	}
	return links
}

func TestResultsDoNotDependOnTheNumberOfProcessors(t *testing.T) {
	run := func(processors int) (state []byte, last string) {
		defer goruntime.GOMAXPROCS(goruntime.GOMAXPROCS(processors))
		r := newRig(t, setup{hindsight: 2, linked: true})
		inputs := r.record(newLibrary(t, 3*shardSize+5, 40, nil), 12, 2).inputs
		var result prior.Result
		for i := range inputs {
			result = r.run(inputs[i:])
		}
		return r.saved(), show(result)
	}
	wantState, want := run(1)
	if gotState, got := run(5); got != want || !bytes.Equal(gotState, wantState) {
		t.Error("five processors give another result than one")
	}
}

func TestStateOutlivesAnEditOfTheClauses(t *testing.T) {
	for seed := range uint64(40) {
		r := newRig(t, randomSetup(seed))
		r.Forget = 0
		r.start()
		r.play(randomPeriods(seed, 40, true))
		before := r.hear(30, "still@A5:-50")

		r.setup = randomSetup(seed + 100)
		r.Forget = 50
		r.Move = 0
		r.restart()
		after := r.step("")
		if was, is := placeOf(before, "still"), placeOf(after, "still"); was != "A5" || is != was {
			t.Errorf("seed %d: the tag was at %s, and is at %s", seed, was, is)
		}
		for _, result := range r.play(randomPeriods(seed, 40, true)) {
			if slices.ContainsFunc(result.Priors, math.IsNaN) {
				t.Fatalf("seed %d:\n%s", seed, show(result))
			}
		}
	}
}

func TestAnotherSignalColumnIsLearnedAfresh(t *testing.T) {
	r := newRig(t, setup{})
	r.hear(50, "x@A x@A x@A x@B")
	r.Signal = signalColumn
	r.restart()
	expect(t, r.hear(6, "x@A:-80 x@B:-50"), "x", "B", 0.55, 1)
}

func TestDamagedStateIsRefused(t *testing.T) {
	r := newRig(t, setup{Options: withSignal})
	r.play(randomPeriods(1, 30, true))
	saved := r.saved()
	for size := 0; size < len(saved); size += 1 + size/50 {
		r.start()
		d := snapshot.NewDecoder(saved[:size], r.dict)
		r.Restore(d)
		if d.Err() == nil {
			t.Fatalf("%d bytes of %d were accepted", size, len(saved))
		}
	}
}

func TestTheFirstModelsTagsAreCarriedOver(t *testing.T) {
	r := newRig(t, setup{})
	old := model1.New(model1.Config(r.Options), model1.Env{Clock: rigClock, Dict: r.dict, Raw: r.config.Raw, Cleaned: r.config.Cleaned})
	var periods []string
	for _, antenna := range strings.Fields("A B C A B C A B C") {
		periods = append(periods, "x@"+antenna+" y@A")
		periods = append(periods, make([]string, 20)...)
	}
	for _, text := range append(periods, make([]string, 2*defaultForget)...) {
		r.period++
		step := &runtime.Step{Period: r.period}
		result, err := old.Step(step, r.parse(r.period, text)[0], model1.Tables{})
		if err != nil {
			t.Fatal(err)
		}
		old.Settle(step, result.Priors, nil)
	}
	e := snapshot.NewEncoder(r.dict)
	old.Snapshot(e)
	e.Value(tuple.String, r.dict.Intern("what follows"))

	r.start()
	d := snapshot.NewDecoder(e.Data(), r.dict)
	d.Version = 1
	r.Restore(d)
	if next := d.Value(tuple.String); d.Err() != nil || r.dict.Text(next) != "what follows" {
		t.Fatalf("the state was not read to its end: %v", d.Err())
	}
	r.restart()
	result := r.hear(3, "")
	expect(t, result, "x", "C", 0.9, 1)
	expect(t, result, "y", "A", 0.9, 1)
	expectHealth(t, result, "B", "false", "")
}
