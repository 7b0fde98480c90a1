package lineage

const shelfPage = 16

// A shelf maps a period and a position to a pointer. Lineage takes long runs of
// neighbouring positions, so it keeps them in pages, and remembers the last page.
// The zero value is empty and ready.
type shelf[T any] struct {
	pages   map[pageKey]*[shelfPage]*T
	lastKey pageKey
	last    *[shelfPage]*T
}

type pageKey struct{ period, page int64 }

// turnTo returns the page for a position, or nil.
func (s *shelf[T]) turnTo(period int64, position int32) *[shelfPage]*T {
	if key := (pageKey{period, int64(position / shelfPage)}); key != s.lastKey {
		s.lastKey, s.last = key, s.pages[key]
	}
	return s.last
}

func (s *shelf[T]) get(period int64, position int32) *T {
	if page := s.turnTo(period, position); page != nil {
		return page[position%shelfPage]
	}
	return nil
}

// at returns the slot for a position, which stays valid.
func (s *shelf[T]) at(period int64, position int32) **T {
	if s.turnTo(period, position) == nil {
		if s.pages == nil {
			s.pages = make(map[pageKey]*[shelfPage]*T)
		}
		s.last = new([shelfPage]*T)
		s.pages[s.lastKey] = s.last
	}
	return &s.last[position%shelfPage]
}
