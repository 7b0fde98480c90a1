package lineage

const pageSize = 16

// A sparse maps a period and a position to a pointer. Lineage takes long runs of
// neighbouring positions, so it keeps them in pages, and remembers the last page.
// The zero value is empty and ready.
type sparse[T any] struct {
	pages   map[pageKey]*[pageSize]*T
	lastKey pageKey
	last    *[pageSize]*T
}

type pageKey struct{ period, page int64 }

// turnTo returns the page for a position, or nil.
func (s *sparse[T]) turnTo(period int64, position int32) *[pageSize]*T {
	if key := (pageKey{period, int64(position / pageSize)}); key != s.lastKey {
		s.lastKey = key
		s.last = s.pages[key]
	}
	return s.last
}

func (s *sparse[T]) get(period int64, position int32) *T {
	if page := s.turnTo(period, position); page != nil {
		return page[position%pageSize]
	}
	return nil
}

// at returns the slot for a position, which stays valid.
func (s *sparse[T]) at(period int64, position int32) **T {
	if s.turnTo(period, position) == nil {
		if s.pages == nil {
			s.pages = make(map[pageKey]*[pageSize]*T)
		}
		s.last = new([pageSize]*T)
		s.pages[s.lastKey] = s.last
	}
	return &s.last[position%pageSize]
}
