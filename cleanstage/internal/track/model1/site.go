package model1

import (
	"fmt"
	"slices"
	"time"

	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// A place is somewhere that a tag can be.
type place struct {
	// exposure counts the tag-periods here in which a tag could be read.
	exposure tally
	// routes counts where tags went next, and departures how many went.
	routes     shortlist
	departures float64
	// expected is the number of tags here that could be read in the last period.
	expected float64

	paths []int32 // from the table

	// Fixed for the period in hand:
	exits    []chance // where a tag that leaves is likely to go
	anywhere float64  // the chance that it goes to a place at random instead
	// quiet is the chance that no antenna reads a tag here, over that chance for
	// a place that only stray reads reach.
	quiet    float64
	audible  float64 // the chance that some antenna does
	surprise float64 // −log(1 − audible)

	// Summed over the period in hand:
	tags, open float64
	missed     float64 // tags that went by unseen
	fade       float64
}

// A site is the places and antennas, numbered as they become known.
type site struct {
	placeNames, antennaNames *tuple.Keys
	places                   []place
	antennas                 []antenna
	tables                   Tables

	// own tallies reads by a place's own antennas, and strays the reads that no
	// antenna's overlap explains, per tag-period.
	own, strays tally
	// skips tallies the moves past portals that no path allows.
	skips tally

	// Fixed for the period in hand:
	stray, strayOdds float64 // for one antenna and a tag that is far from it
	// elsewhere is the average place, which stands for a belief's remainder.
	elsewhere place
	// refuges are the places to consider for a tag that nobody read.
	refuges []int32

	numbers []int32
}

func newSite() site {
	return site{placeNames: tuple.NewKeys(1), antennaNames: tuple.NewKeys(1)}
}

// placeNamed returns the number of a place, which may be new.
func (s *site) placeNamed(name tuple.Value) int32 {
	s.numbers = s.placeNames.Add(s.numbers, [][]tuple.Value{{name}}, 1)
	if s.placeNames.Len() > len(s.places) {
		s.places = append(s.places, place{})
	}
	return s.numbers[0]
}

// number returns the numbers of the named antennas, in dst's memory. A new one
// has a place of its own name.
func (s *site) number(dst []int32, names []tuple.Value) []int32 {
	dst = s.antennaNames.Add(dst, [][]tuple.Value{names}, len(names))
	for _, name := range s.antennaNames.Columns()[0][len(s.antennas):] {
		s.antennas = append(s.antennas, antenna{place: s.placeNamed(name)})
	}
	return dst
}

// adopt takes in the tables, if they have changed. Places are only ever added,
// since tags may still be at one that a table no longer lists.
func (s *site) adopt(tables Tables) error {
	if tables == s.tables {
		return nil
	}
	s.tables = tables
	if tables.Covers != nil {
		if err := s.cover(tables.Covers); err != nil {
			return err
		}
	}
	if tables.Domain != nil {
		names := slices.DeleteFunc(slices.Clone(tables.Domain.Cols[tables.DomainColumn]), isNull)
		for _, name := range names {
			s.placeNamed(name)
		}
		if tables.Covers == nil {
			s.number(nil, names)
		}
	}
	if tables.Paths != nil {
		return s.join(tables.Paths)
	}
	return nil
}

func isNull(v tuple.Value) bool { return v == tuple.Null }

// pair returns the first two values of a table's row.
func pair(table *tuple.Batch, row int, role string) (first, second tuple.Value, err error) {
	for c := range 2 {
		if isNull(table.Cols[c][row]) {
			return 0, 0, fmt.Errorf("row %d of the %s table has no %s", row+1, role, table.Schema[c].Name)
		}
	}
	return table.Cols[0][row], table.Cols[1][row], nil
}

func (s *site) cover(covers *tuple.Batch) error {
	rows := make(map[tuple.Value]int, covers.Len)
	for row := range covers.Len {
		name, where, err := pair(covers, row, "covers")
		if err != nil {
			return err
		}
		if other, ok := rows[name]; ok && covers.Cols[1][other] != where {
			return fmt.Errorf("the covers table puts antenna %s at both %s and %s; an antenna has one place",
				covers.Text(row, 0, time.UTC), covers.Text(other, 1, time.UTC), covers.Text(row, 1, time.UTC))
		}
		rows[name] = row
	}
	s.antennaNames.Add(nil, covers.Cols[:1], covers.Len)
	s.antennas = append(s.antennas, make([]antenna, s.antennaNames.Len()-len(s.antennas))...)
	for i, name := range s.antennaNames.Columns()[0] {
		if row, ok := rows[name]; ok {
			name = covers.Cols[1][row]
		}
		s.antennas[i].place = s.placeNamed(name)
	}
	return nil
}

func (s *site) join(paths *tuple.Batch) error {
	for i := range s.places {
		s.places[i].paths = nil
	}
	for row := range paths.Len {
		first, second, err := pair(paths, row, "paths")
		if err != nil {
			return err
		}
		if a, b := s.placeNamed(first), s.placeNamed(second); a != b {
			s.places[a].paths = append(s.places[a].paths, b)
			s.places[b].paths = append(s.places[b].paths, a)
		}
	}
	for i := range s.places {
		slices.Sort(s.places[i].paths)
		s.places[i].paths = slices.Compact(s.places[i].paths)
	}
	return nil
}

// leadsTo reports whether a path joins the place to another.
func (p *place) leadsTo(other int32) bool {
	_, found := slices.BinarySearch(p.paths, other)
	return found
}
