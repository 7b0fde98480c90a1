package track

import (
	"slices"

	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// A place is somewhere that a tag can be.
type place struct {
	// cells is its fingerprint, in the order of the antennas' numbers.
	cells []cell
	// taught and guessed count the periods that tags were here to be read, by a label
	// and by the tracker's own belief.
	taught, guessed float64
	// heard compares how often labelled tags were read here with how often they would
	// have been at an ordinary place.
	heard tally
	// routes counts where tags went next, and departures how many went.
	routes     []route
	departures float64
	// leaves counts labelled tags' moves from here, against the chances that they had.
	leaves tally

	// From the tables:
	paths    []int32
	antennas []int32 // its own

	view    view
	pending pending
}

// An antenna reads tags.
type antenna struct {
	// places are those that it covers, and reach those where it usually reads tags.
	places, reach []int32
	// listed means that a table names it.
	listed bool
	// signal is that of all its reads.
	signal moments
	status
}

// A site is the places and antennas, numbered as they become known.
type site struct {
	placeNames, antennaNames *tuple.Keys
	places                   []place
	antennas                 []antenna
	// tables is nil until some have been taken in.
	tables *Tables

	// own and outside tally the reads by a place's own antennas and by the others, for
	// each antenna and trial. Of the outside reads, strays has those that were unheard of.
	own, outside, strays tally
	// exposure sums the places' taught and guessed periods, and learning how far labels
	// have taught each place, from 0 to 1.
	exposure, learning float64

	numbers []int32
}

func newSite() site {
	return site{placeNames: tuple.NewKeys(1), antennaNames: tuple.NewKeys(1)}
}

func (s *site) placeName(place int32) tuple.Value { return s.placeNames.Columns()[0][place] }

func (s *site) antennaName(antenna int32) tuple.Value { return s.antennaNames.Columns()[0][antenna] }

// placeNamed returns the number of a place, which may be new.
func (s *site) placeNamed(name tuple.Value) int32 {
	s.numbers = s.placeNames.Add(s.numbers, [][]tuple.Value{{name}}, 1)
	if s.placeNames.Len() > len(s.places) {
		s.places = append(s.places, place{})
	}
	return s.numbers[0]
}

// numberAntennas returns the numbers of the named antennas, in dst's memory. A new
// one covers a place of its own name.
func (s *site) numberAntennas(dst []int32, names []tuple.Value) []int32 {
	dst = s.antennaNames.Add(dst, [][]tuple.Value{names}, len(names))
	for number := len(s.antennas); number < s.antennaNames.Len(); number++ {
		s.antennas = append(s.antennas, antenna{})
		s.cover(int32(number), s.placeNamed(s.antennaName(int32(number))))
	}
	return dst
}

// cover makes an antenna one of a place's own.
func (s *site) cover(antenna, place int32) {
	a := &s.antennas[antenna]
	if slices.Contains(a.places, place) {
		return
	}
	a.places = append(a.places, place)
	s.places[place].antennas = append(s.places[place].antennas, antenna)
	s.addCell(place, antenna).own = true
}

// adopt takes in the tables. Places are only ever added, since tags may still be at one
// that a table no longer lists.
func (s *site) adopt(tables Tables) {
	s.tables = &tables
	s.assignAntennas()
	s.joinPlaces()
}

// assignAntennas gives each antenna its places afresh.
func (s *site) assignAntennas() {
	for i := range s.places {
		p := &s.places[i]
		p.antennas = nil
		for j := range p.cells {
			p.cells[j].own = false
		}
	}
	for i := range s.antennas {
		s.antennas[i].places = nil
		s.antennas[i].listed = false
	}
	if covers := s.tables.Covers; covers != nil {
		for row, number := range s.list(covers.Cols[0]) {
			s.cover(number, s.placeNamed(covers.Cols[1][row]))
		}
	}
	if domain := s.tables.Domain; domain != nil {
		names := slices.DeleteFunc(slices.Clone(domain.Cols[s.tables.DomainColumn]), isNull)
		for _, name := range names {
			s.placeNamed(name)
		}
		if s.tables.Covers == nil {
			s.list(names)
		}
	}
	for number := range int32(len(s.antennas)) {
		if len(s.antennas[number].places) == 0 {
			s.cover(number, s.placeNamed(s.antennaName(number)))
		}
	}
}

// list numbers the antennas that a table names.
func (s *site) list(names []tuple.Value) []int32 {
	numbers := s.antennaNames.Add(nil, [][]tuple.Value{names}, len(names))
	s.antennas = append(s.antennas, make([]antenna, s.antennaNames.Len()-len(s.antennas))...)
	for _, number := range numbers {
		s.antennas[number].listed = true
	}
	return numbers
}

// joinPlaces gives each place its paths afresh.
func (s *site) joinPlaces() {
	for i := range s.places {
		s.places[i].paths = nil
	}
	paths := s.tables.Paths
	if paths == nil {
		return
	}
	for row := range paths.Len {
		a := s.placeNamed(paths.Cols[0][row])
		b := s.placeNamed(paths.Cols[1][row])
		if a != b {
			s.places[a].paths = append(s.places[a].paths, b)
			s.places[b].paths = append(s.places[b].paths, a)
		}
	}
	for i := range s.places {
		slices.Sort(s.places[i].paths)
		s.places[i].paths = slices.Compact(s.places[i].paths)
	}
}

// leadsTo reports whether a path joins the place to another.
func (p *place) leadsTo(other int32) bool {
	_, found := slices.BinarySearch(p.paths, other)
	return found
}

func isNull(v tuple.Value) bool { return v == tuple.Null }
