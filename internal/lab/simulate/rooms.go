package simulate

// A flat has four square rooms, two by two, and a gateway in each. A wearable
// sends a few packets a period. Its signal falls with the log of the distance and
// with each wall, fades slowly as the wearer turns, and jitters from packet to
// packet. Most packets reach most gateways.

import (
	"fmt"
	"math"
	"math/bits"

	"github.com/surmise-spe/surmise/internal/core/tuple"
)

const (
	roomSide = 4.0 // metres
	stride   = 1.0 // metres a period
	packets  = 4   // a period
	received = 0.8 // of the packets that are strong enough

	// In decibels.
	atOneMetre, perDecade, perWall       = -55, 22, 5
	sensitivity, clearSignal             = -92, -72 // no packet is strong enough, and all are
	fadeSpread, jitterSpread, gainSpread = 5, 4, 1.5
	// fadeMemory is the share of a fade that lasts into the next period.
	fadeMemory = 0.7

	restFor   = 20  // periods, on average
	leaveRoom = 0.6 // of the walks
	maxPeople = 100_000
)

// roomNames is in reading order, so the bits of an index are its row and column.
var roomNames = [...]string{"kitchen", "lounge", "hall", "bedroom"}

type point struct{ x, y float64 }

func (p point) room() int { return 2*int(p.y/roomSide) + int(p.x/roomSide) }

type gateway struct {
	name tuple.Value
	at   point
	gain float64
}

type wearer struct {
	name     tuple.Value
	at, goal point
	rest     int
	fades    [len(roomNames)]float64
}

// Rooms is a [Scene] with the table doors(room, other), and the streams
// sightings(t, room, person, rssi) and truth(t, room, person).
type Rooms struct {
	dice
	gateways                [len(roomNames)]gateway
	wearers                 []wearer
	doors, sightings, truth Relation
}

// NewRooms returns a flat with the given number of people in it.
func NewRooms(seed uint64, people int) (*Rooms, error) {
	if err := checkCount("people", people, maxPeople); err != nil {
		return nil, err
	}
	dict := tuple.NewDictionary()
	r := &Rooms{
		dice: newDice(seed), doors: newTable(dict, "doors", "room", "other"),
		sightings: newStream(dict, Sightings, "room", "person", "rssi"), truth: newStream(dict, Truth, "room", "person"),
	}
	r.sightings.Schema[3].Type = tuple.Int
	for room, name := range roomNames {
		r.gateways[room] = gateway{dict.Intern(name), r.somewhereIn(room, roomSide/4), gainSpread * r.NormFloat64()}
	}
	for _, door := range [][2]int{{0, 1}, {0, 2}, {1, 3}, {2, 3}} {
		r.doors.AppendRow(r.gateways[door[0]].name, r.gateways[door[1]].name)
	}
	for i := range people {
		at := r.somewhereIn(r.IntN(len(roomNames)), 0)
		r.wearers = append(r.wearers, wearer{name: dict.Intern(fmt.Sprint("p", i+1)), at: at, goal: at, rest: r.spell(restFor)})
	}
	return r, nil
}

// somewhereIn returns a point of a room, at least margin from its walls.
func (r *Rooms) somewhereIn(room int, margin float64) point {
	return point{
		float64(room%2)*roomSide + r.between(margin, roomSide-margin),
		float64(room/2)*roomSide + r.between(margin, roomSide-margin),
	}
}

// Tables implements [Scene].
func (r *Rooms) Tables() []Relation { return []Relation{r.doors} }

// Next implements [Scene].
func (r *Rooms) Next(at Moment) []Relation {
	r.sightings.restart(at)
	r.truth.restart(at)
	for i := range r.wearers {
		w := &r.wearers[i]
		r.walk(w)
		r.truth.AppendRow(at.Value, r.gateways[w.at.room()].name, w.name)
		for room, g := range r.gateways {
			w.fades[room] = fadeMemory*w.fades[room] + fadeSpread*math.Sqrt(1-fadeMemory*fadeMemory)*r.NormFloat64()
			level := g.hears(w.at) + w.fades[room]
			for range packets {
				if rssi := level + jitterSpread*r.NormFloat64(); r.chance((rssi-sensitivity)/(clearSignal-sensitivity)) &&
					r.chance(received) {
					r.sightings.AppendRow(at.Value, g.name, w.name, tuple.Value(math.Round(rssi)))
				}
			}
		}
	}
	return []Relation{r.sightings, r.truth}
}

func (r *Rooms) walk(w *wearer) {
	if left := distance(w.at, w.goal); left > stride {
		w.at = point{w.at.x + (w.goal.x-w.at.x)*stride/left, w.at.y + (w.goal.y-w.at.y)*stride/left}
		return
	}
	w.at = w.goal
	w.rest--
	if w.rest > 0 {
		return
	}
	room := w.at.room()
	if r.chance(leaveRoom) {
		room ^= 1 << r.IntN(2)
	}
	w.goal = r.somewhereIn(room, roomSide/8)
	w.rest = r.spell(restFor)
}

// hears returns the mean strength of a packet sent from p.
func (g gateway) hears(p point) float64 {
	walls := bits.OnesCount(uint(g.at.room() ^ p.room()))
	return atOneMetre + g.gain - perDecade*math.Log10(max(1, distance(g.at, p))) - perWall*float64(walls)
}

func distance(a, b point) float64 { return math.Hypot(a.x-b.x, a.y-b.y) }
