package simulate

// Shelves stand end to end in rows, and rows back to back in pairs. Each shelf has
// one antenna. It reads the shelf's own books, books near the adjoining end of
// the next shelf, a few through the back panel, and now and then one from afar by
// a reflection. Antennas differ and fail; tags differ and get covered up.
//
// Patrons put books back on the wrong shelf, often a nearby one, and staff bring
// them home. A book that is lent waits at the desk for a little, within reach of
// the first shelf's antenna, and is shelved when it comes back.

import (
	"errors"
	"fmt"
	"math"

	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// LibrarySettings describes a library. Its chances are per period.
type LibrarySettings struct {
	Seed uint64
	// Books and Shelves are those of each of the Sites.
	Books, Shelves, Sites int
	// Detect is the mean chance that an antenna reads a book on its own shelf, and
	// Stray the chance for a book at the very end of the next.
	Detect, Stray float64
	// Move and Lend are the chances that a book is moved or lent, Churn that it is
	// replaced by one with a new tag, and Outage that an antenna goes dark.
	Move, Lend, Churn, Outage float64
}

// DefaultLibrary returns the settings of a small branch library.
func DefaultLibrary() LibrarySettings {
	return LibrarySettings{Seed: 1, Books: 2000, Shelves: 40, Sites: 1, Detect: 0.8, Stray: 0.3, Move: 0.005, Lend: 0.0005, Outage: 0.002}
}

// maxItems bounds the books and the shelves of all sites together.
const maxItems = 10_000_000

func (s LibrarySettings) check() error {
	if err := checkCount("sites", s.Sites, maxItems); err != nil {
		return err
	}
	return errors.Join(
		checkCount("books", s.Books, maxItems/s.Sites), checkCount("shelves", s.Shelves, maxItems/s.Sites),
		checkChance("detect", s.Detect), checkChance("stray", s.Stray), checkChance("move", s.Move),
		checkChance("lend", s.Lend), checkChance("churn", s.Churn), checkChance("outage", s.Outage),
	)
}

const (
	rowLength = 10 // shelves

	throughPanel = 0.05   // of Stray
	reflection   = 0.0002 // the chance of a read by any antenna at all
	weakTags     = 0.15   // their share
	covering     = 0.008  // the chance that a tag gets covered
	coveredReach = 0.05   // of its usual
	deskRate     = 0.6    // the chance that a book at the desk is read

	// Of the books that are put down: the share that go home, if they were astray
	// or not, and the share of the others that end up next door.
	tidied, replaced, nextDoor = 0.85, 0.4, 0.3
	misshelvedAtFirst          = 0.04

	// Mean lengths, in periods.
	coveredFor, darkFor, atDeskFor, lentFor = 5, 12, 4, 60
)

const nowhere = -1

type shelf struct {
	name, site tuple.Value
	rate       float64
	load       int
	darkUntil  int
}

type book struct {
	name        tuple.Value
	home, shelf int32
	// next is the shelf whose end it is nearest, and leak the chance that that
	// shelf's antenna reads it.
	next          int32
	leak, quality float32
	// The periods in which these things end.
	coveredUntil, atDeskUntil, lentUntil int
}

// A Library is a [Scene] with the tables books(bid, home) and shelves(sid,
// capacity), and the streams sightings(t, sid, bid), truth(t, sid, bid),
// checkouts(t, bid) and returns(t, bid). With several sites, each ends with the
// column site. A book that is lent has no row of truth, and one that replaces
// another has no row in books.
type Library struct {
	LibrarySettings
	dice
	dict     *tuple.Dictionary
	shelves  []shelf
	books    []book
	capacity int
	tags     int // issued so far
	period   int
	now      tuple.Value

	tables                               []Relation
	sightings, truth, checkouts, returns Relation
}

// NewLibrary returns a library before its first period.
func NewLibrary(s LibrarySettings) (*Library, error) {
	if err := s.check(); err != nil {
		return nil, err
	}
	l := &Library{LibrarySettings: s, dice: newDice(s.Seed), dict: tuple.NewDictionary()}
	l.capacity = 2 * ((s.Books + s.Shelves - 1) / s.Shelves)
	books := newTable(l.dict, "books", l.columns("bid", "home")...)
	shelves := newTable(l.dict, "shelves", l.columns("sid", "capacity")...)
	shelves.Schema[1].Type = tuple.Int
	for i := range s.Sites * s.Shelves {
		l.shelves = append(l.shelves, shelf{
			name: l.dict.Intern(fmt.Sprint("S", i+1)), site: l.dict.Intern(fmt.Sprint("site", i/s.Shelves+1)),
			// A power keeps the rate within 0 and 1, and leaves both ends alone.
			rate: math.Pow(s.Detect, l.between(0.4, 1.65)),
		})
		l.add(shelves, int32(i), l.shelves[i].name, tuple.Value(l.capacity))
	}
	l.books = make([]book, s.Sites*s.Books)
	for i := range l.books {
		b := &l.books[i]
		l.acquire(b, int32(i*s.Shelves/s.Books), 1-misshelvedAtFirst)
		l.add(books, b.home, b.name, l.shelves[b.home].name)
	}
	l.tables = []Relation{books, shelves}
	l.openStreams()
	return l, nil
}

func (l *Library) openStreams() {
	l.sightings = newStream(l.dict, Sightings, l.columns("sid", "bid")...)
	l.truth = newStream(l.dict, Truth, l.columns("sid", "bid")...)
	l.checkouts = newStream(l.dict, "checkouts", l.columns("bid")...)
	l.returns = newStream(l.dict, "returns", l.columns("bid")...)
}

func (l *Library) columns(names ...string) []string {
	if l.Sites > 1 {
		return append(names, "site")
	}
	return names
}

// add appends a row that belongs to the site of the given shelf.
func (l *Library) add(to Relation, shelf int32, values ...tuple.Value) {
	to.AppendRow(values...)
	if l.Sites > 1 {
		to.Cols[len(values)] = append(to.Cols[len(values)], l.shelves[shelf].site)
	}
}

// Tables implements [Scene].
func (l *Library) Tables() []Relation { return l.tables }

// Next implements [Scene].
func (l *Library) Next(at Moment) []Relation {
	l.period++
	l.now = at.Value
	l.trimNames()
	streams := []Relation{l.sightings, l.truth, l.checkouts, l.returns}
	for _, stream := range streams {
		stream.restart(at)
	}
	for i := range l.shelves {
		if s := &l.shelves[i]; s.darkUntil <= l.period && l.chance(l.Outage) {
			s.darkUntil = l.period + l.spell(darkFor)
		}
	}
	for i := range l.books {
		l.handle(&l.books[i])
		l.observe(&l.books[i])
	}
	return streams
}

// trimNames moves to a new dictionary once most names are of discarded books.
func (l *Library) trimNames() {
	if l.dict.Len() < 2*(len(l.books)+2*len(l.shelves)) {
		return
	}
	old := l.dict
	l.dict = tuple.NewDictionary()
	for i := range l.books {
		l.books[i].name = l.dict.Intern(old.Text(l.books[i].name))
	}
	for i := range l.shelves {
		s := &l.shelves[i]
		s.name = l.dict.Intern(old.Text(s.name))
		s.site = l.dict.Intern(old.Text(s.site))
	}
	l.openStreams()
}
