package simulate

import "fmt"

// acquire makes b a new book, and shelves it.
func (l *Library) acquire(b *book, home int32, atHome float64) {
	l.tags++
	*b = book{name: l.dict.Intern(fmt.Sprint("b", l.tags)), home: home, quality: 1}
	if l.chance(weakTags) {
		b.quality = float32(l.between(0.45, 0.95))
	}
	l.shelve(b, atHome)
}

// handle does whatever patrons and staff do to a book in this period.
func (l *Library) handle(b *book) {
	if b.shelf == nowhere {
		if b.lentUntil == l.period {
			l.add(l.returns, b.home, l.now, b.name)
			l.shelve(b, tidied)
		}
		return
	}
	switch roll := l.Float64(); {
	case roll < l.Move:
		atHome := tidied
		if b.shelf == b.home {
			atHome = replaced
		}
		l.take(b)
		l.shelve(b, atHome)
	case roll < l.Move+l.Lend:
		l.take(b)
		l.add(l.checkouts, b.home, l.now, b.name)
		b.atDeskUntil = l.period + l.spell(atDeskFor)
		b.lentUntil = b.atDeskUntil + l.spell(lentFor)
	case roll < l.Move+l.Lend+l.Churn:
		l.take(b)
		l.acquire(b, b.home, 1)
	}
}

func (l *Library) take(b *book) {
	l.shelves[b.shelf].load--
	b.shelf = nowhere
}

// shelve puts a book down at a random spot of a shelf that has room.
func (l *Library) shelve(b *book, atHome float64) {
	b.shelf = b.home
	if !l.chance(atHome) {
		b.shelf = l.beside(b.home)
		if b.shelf == nowhere || !l.chance(nextDoor) {
			b.shelf = l.anyShelf(b.home)
		}
	}
	for l.shelves[b.shelf].load >= l.capacity {
		b.shelf = l.anyShelf(b.home)
	}
	l.shelves[b.shelf].load++
	towardsEnd := l.Float64()
	b.next = l.beside(b.shelf)
	b.leak = float32(l.Stray * towardsEnd * towardsEnd * towardsEnd)
}

// firstShelf returns the first shelf of the same site as another.
func (l *Library) firstShelf(shelf int32) int32 { return shelf - shelf%int32(l.Shelves) }

func (l *Library) anyShelf(near int32) int32 { return l.firstShelf(near) + l.Int32N(int32(l.Shelves)) }

// beside returns the shelf to the left or the right, or nowhere at a row's end.
func (l *Library) beside(shelf int32) int32 {
	first := l.firstShelf(shelf)
	n := shelf - first
	next := n + 2*l.Int32N(2) - 1
	if next < 0 || next >= int32(l.Shelves) || next/rowLength != n/rowLength {
		return nowhere
	}
	return first + next
}

// behind returns the shelf on the other side of the back panel, or nowhere.
func (l *Library) behind(shelf int32) int32 {
	first := l.firstShelf(shelf)
	n := shelf - first
	if other := (n/rowLength^1)*rowLength + n%rowLength; other < int32(l.Shelves) {
		return first + other
	}
	return nowhere
}

// observe adds the truth about a book, and what the antennas make of it.
func (l *Library) observe(b *book) {
	if b.shelf == nowhere {
		if l.period < b.atDeskUntil && l.chance(deskRate) {
			l.read(b, l.firstShelf(b.home))
		}
		return
	}
	l.add(l.truth, b.shelf, l.now, l.shelves[b.shelf].name, b.name)
	if b.coveredUntil <= l.period && l.chance(covering) {
		b.coveredUntil = l.period + l.spell(coveredFor)
	}
	reach := float64(b.quality)
	if l.period < b.coveredUntil {
		reach *= coveredReach
	}
	if l.chance(reach * l.shelves[b.shelf].rate) {
		l.read(b, b.shelf)
	}
	// One roll serves for the rare reads, of which a book gets one at most.
	switch roll := l.Float64() / reach; {
	case roll < float64(b.leak):
		l.read(b, b.next)
	case roll < float64(b.leak)+l.Stray*throughPanel:
		l.read(b, l.behind(b.shelf))
	case roll < float64(b.leak)+l.Stray*throughPanel+reflection:
		if far := l.anyShelf(b.shelf); far != b.shelf {
			l.read(b, far)
		}
	}
}

func (l *Library) read(b *book, antenna int32) {
	if antenna != nowhere && l.shelves[antenna].darkUntil <= l.period {
		l.add(l.sightings, antenna, l.now, l.shelves[antenna].name, b.name)
	}
}
