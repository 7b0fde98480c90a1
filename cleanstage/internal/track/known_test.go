package track

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

// flat has how loud the antennas a and b hear a tag in each room. The bath has no antenna.
var flat = map[string][2]float64{"lounge": {-55, -80}, "study": {-80, -55}, "bath": {-66, -72}}

// inRoom returns a period's reads of a tag in one of the flat's rooms.
func inRoom(dice *rand.Rand, tag, room string) string {
	levels := flat[room]
	return fmt.Sprintf(" %s@a:%.0f %s@b:%.0f ", tag, levels[0]+3*dice.NormFloat64(), tag, levels[1]+3*dice.NormFloat64())
}

// expectRooms takes a new tag round the flat, and wants it found in each room.
func expectRooms(t *testing.T, r *rig, dice *rand.Rand, others func() string) {
	t.Helper()
	for _, room := range []string{"lounge", "bath", "study", "bath"} {
		right := 0
		for range 20 {
			if placeOf(r.step(inRoom(dice, "x", room)+others()), "x") == room {
				right++
			}
		}
		if right < 17 {
			t.Errorf("the tag was found in the %s in %d periods of 20", room, right)
		}
	}
}

func TestAWalkTeachesAPlaceWithNoAntenna(t *testing.T) {
	for name, covers := range map[string]string{"with covers": "a lounge b study", "without": ""} {
		t.Run(name, func(t *testing.T) {
			dice := rand.New(rand.NewPCG(1, 2))
			r := newRig(t, setup{Options: withSignal, covers: covers})
			for _, room := range []string{"lounge", "bath", "study"} {
				for range 60 {
					expect(t, r.step(inRoom(dice, "walker", room)+"walker="+room), "walker", room, 1-1e-9, 1)
				}
			}
			expectRooms(t, r, dice, func() string { return "" })
		})
	}
}

func TestReferenceTagsTeachTheirPlaces(t *testing.T) {
	dice := rand.New(rand.NewPCG(3, 4))
	r := newRig(t, setup{Options: withSignal, covers: "a lounge b study", references: "r1 lounge r2 bath r3 study unread study"})
	references := func() string {
		return inRoom(dice, "r1", "lounge") + inRoom(dice, "r2", "bath") + inRoom(dice, "r3", "study")
	}
	for range 100 {
		r.step(references())
	}
	expectRooms(t, r, dice, references)
	silent := r.hear(5, "")
	expect(t, silent, "r2", "bath", 1-1e-9, 1)
	if place := placeOf(silent, "unread"); place != "" {
		t.Errorf("a reference tag that was never read is at %s", place)
	}
}

func TestALabelStandsUntilReadingsSayOtherwise(t *testing.T) {
	r := newRig(t, setup{})
	others := shelf("A", "B", "C")
	r.hear(20, others+"x@A")
	r.hear(10, others)
	expect(t, r.step(others+"x=C new=B"), "x", "C", 1-1e-9, 1)
	later := r.hear(100, others)
	expect(t, later, "x", "C", 0.8, 1)
	expect(t, later, "new", "B", 0.7, 1)
	expect(t, r.hear(3, others+"x@A"), "x", "A", 0.95, 1)
}

func TestTheSameSignalsDoNotUndoACorrection(t *testing.T) {
	r := newRig(t, setup{Options: withSignal})
	const nearTheWall = "x@A:-60 x@B:-63 x@C:-85"
	r.hear(50, nearTheWall)
	r.step(nearTheWall + " x=B")
	if place := placeOf(r.hear(100, nearTheWall), "x"); place != "B" {
		t.Errorf("the tag has gone back to %s", place)
	}
	if place := placeOf(r.hear(5, "x@A:-45 x@B:-75 x@C:-85"), "x"); place != "A" {
		t.Errorf("beside A, the tag is still at %s", place)
	}
}

func TestAnUncertainLabelCountsInProportion(t *testing.T) {
	for labels, want := range map[string][3]float64{
		"x=B?0.3":         {0.7, 0.3, 0},
		"x=B?0.6 x=C?0.4": {0, 0.6, 0.4},
		"x=B x=C":         {0, 0.5, 0.5},
		"x=B?0":           {1, 0, 0},
	} {
		r := newRig(t, setup{})
		r.hear(30, shelf("A", "B", "C")+"x@A")
		result := r.step(shelf("A", "B", "C") + "x@A " + labels)
		for i, p := range want {
			expect(t, result, "x", string(rune('A'+i)), p-0.01, p+0.01)
		}
	}
}

func TestLabelsTeachThatAPlaceIsSilent(t *testing.T) {
	r := newRig(t, setup{})
	for range 5 {
		r.hear(40, "x@A x=A")
		r.hear(40, "x=outside")
	}
	r.hear(40, "x@A")
	if place := placeOf(r.hear(15, ""), "x"); place != "outside" {
		t.Errorf("the silent tag is at %s", place)
	}
}

func TestLabelsTeachHowSureToBe(t *testing.T) {
	sureness := func(lies bool) float64 {
		dice := rand.New(rand.NewPCG(5, 6))
		r := newRig(t, setup{Options: withSignal, covers: "a lounge b study"})
		rooms := []string{"lounge", "study"}
		for stay := range 150 {
			label := rooms[stay%2]
			room := label
			if lies && stay%5 == 0 {
				room = rooms[1-stay%2]
			}
			for range 10 {
				r.step(inRoom(dice, "walker", room) + "walker=" + label)
			}
		}
		sum := 0.0
		for range 20 {
			sum += chanceOf(r.step(inRoom(dice, "x", "lounge")), "x", "lounge")
		}
		return sum / 20
	}
	if reliable, unreliable := sureness(false), sureness(true); reliable < 0.95 || unreliable > 0.9 || unreliable < 0.65 {
		t.Errorf("it is %.3f sure where signals never mislead, and %.3f where they do a fifth of the time", reliable, unreliable)
	}
}
