package track

// A tag moves with a small chance each period. It goes by one of its place's exits,
// which come from the paths and from where other tags went, or else anywhere. All
// this is learned from the moves that the filter has become sure of.

import (
	"math"
	"slices"
)

type motion struct {
	// moves counts them against the chances that tags had.
	moves tally
	// early is the same for tags that are new.
	early tally
	// offPath counts the moves that no path allows.
	offPath tally
	// returns counts the moves that habit took home, of those that it could have.
	returns tally
	// nearby counts those of the others that went next door for being near, where there are no paths.
	nearby tally
}

// A route counts the tags that went to one place.
type route struct {
	to    int32
	count float64
}

// An exit is a place to which a tag that leaves is likely to go.
type exit struct {
	to int32
	p  float64
}

// departure is the part of a place's view that concerns leaving it.
type departure struct {
	// transience is how readily tags leave, beside an ordinary place.
	transience float64
	exits      []exit
	// anywhere is the chance that a tag that leaves goes to some place at random.
	anywhere float64
}

// leaving returns the chance of leaving here, given that of leaving an ordinary place.
func (d *departure) leaving(chance float64) float64 {
	return clamp(chance*d.transience, 0, clamp(chance, maxMove, 1))
}

// chanceOf returns the chance that a tag that leaves goes to one of a number of other places.
func (d *departure) chanceOf(to int32, others int) float64 {
	p := d.anywhere / float64(others)
	for _, e := range d.exits {
		if e.to == to {
			p += e.p
		}
	}
	return p
}

func (t *Tracker) prepareMotion() {
	now := &t.now
	now.move = t.config.Move
	if now.move == 0 {
		// Where errors last, the filter must forget faster than tags move.
		moves := t.motion.moves
		moves.hits *= now.lasting
		now.move = clamp(moves.rate(priorMove, priorMoveWeight), minMove, maxMove)
	}
	now.earlyMove = t.motion.early.rate(priorEarly, earlyWeight)
	now.usualMove = now.move / now.lasting
	now.nearby = t.motion.nearby.rate(priorNearby, shareWeight)
	now.homing = t.motion.returns.rate(priorReturn, shareWeight)
	assumed := priorOffPath
	if now.portal {
		assumed = priorSkip
	}
	now.offPath = t.motion.offPath.rate(assumed, shareWeight)
}

// homing returns the chance that a tag that leaves a place goes home out of habit.
func (t *Tracker) homing(from, home int32) float64 {
	if home == none || home == from {
		return 0
	}
	if p := &t.site.places[from]; p.paths != nil && !p.leadsTo(home) {
		return 0
	}
	return t.now.homing
}

func (t *Tracker) prepareDeparture(p *place) {
	d := &p.view.departure
	usual := t.motion.moves.rate(priorMove, priorMoveWeight)
	d.transience = (p.leaves.hits + dwellWeight) / (p.leaves.trials*usual + dwellWeight)

	d.exits = d.exits[:0]
	total := p.departures + routeWeight
	followed := p.paths != nil && len(p.paths) <= maxExits
	if followed {
		assumed := routeWeight * (1 - t.now.offPath) / float64(len(p.paths))
		for _, to := range p.paths {
			d.exits = append(d.exits, exit{to, (assumed + p.routeCount(to)) / total})
		}
	}
	for _, r := range p.routes {
		share := (r.count - 1) / total // one tag may have gone anywhere
		// At portals, a step off the paths is a missed read and no route.
		isCovered := followed && (t.now.portal || p.leadsTo(r.to))
		if share >= minExit && !isCovered {
			d.exits = append(d.exits, exit{r.to, share})
		}
	}
	d.anywhere = 1
	for _, e := range d.exits {
		d.anywhere -= e.p
	}
	if p.paths == nil && t.now.nearby >= minNearby {
		nearby := d.anywhere * t.now.nearby
		t.eachNeighbour(p, func(to int32, share float64) {
			d.exits = append(d.exits, exit{to, nearby * share})
			d.anywhere -= nearby * share
		})
	}
}

// eachNeighbour visits the places whose antennas read a few of a place's tags, with their shares
// of those reads. On a site with no paths, they are the ones next door.
func (t *Tracker) eachNeighbour(p *place, visit func(to int32, share float64)) {
	isNextDoor := func(c *cell) bool { return c.usual && t.now.leaks(c) && c.rate > 2*t.now.outside }
	total := 0.0
	for i := range p.cells {
		if isNextDoor(&p.cells[i]) {
			total += p.cells[i].rate
		}
	}
	for i := range p.cells {
		if c := &p.cells[i]; isNextDoor(c) {
			visit(t.site.antennas[c.antenna].places[0], c.rate/total)
		}
	}
}

func (p *place) routeCount(to int32) float64 {
	for _, r := range p.routes {
		if r.to == to {
			return r.count
		}
	}
	return 0
}

// depart counts a move. Only the commonest routes are kept.
func (p *place) depart(to int32) {
	p.departures++
	if i := slices.IndexFunc(p.routes, func(r route) bool { return r.to == to }); i >= 0 {
		p.routes[i].count++
	} else if len(p.routes) < maxExits {
		p.routes = append(p.routes, route{to, 1})
	} else {
		// Misra and Gries, "Finding repeated elements" (1982).
		for i := range p.routes {
			p.routes[i].count--
		}
		p.routes = slices.DeleteFunc(p.routes, func(r route) bool { return r.count <= 0 })
	}
	if p.departures > routeMemory {
		p.departures /= 2
		for i := range p.routes {
			p.routes[i].count /= 2
		}
	}
}

// unseen returns the part of a budget of moves that falls in the periods of a silence after
// the first few, up to the last. The parts of an endless silence sum to the budget.
func unseen(budget float64, first, last int64) float64 {
	const half = 3 // the periods in which half is spent
	return budget * half * float64(last-first) / (float64(first+half) * float64(last+half))
}

// opportunity returns how many ordinary periods' chances to move a tag has had,
// when it is heard after some silent periods.
func (m *memory) opportunity(silent int64) float64 {
	return m.trail.news() + min(float64(silent), gapWorth)
}

// moveRate returns the chance that a tag moves in an ordinary period.
func (t *Tracker) moveRate(m *memory) float64 {
	if t.config.Move > 0 {
		return t.config.Move
	}
	if m.isNew() {
		return max(t.now.earlyMove, t.now.move)
	}
	restlessness := (float64(m.moves) + restlessWeight) / (float64(m.movesDue) + restlessWeight)
	if m.trail != nil {
		restlessness *= math.Exp(-m.trail.stillness())
	}
	return t.now.move * restlessness
}

// heardMove returns the chance that a tag has moved, when it is heard after some silent periods.
// The moves that were held back during the silence now fall due.
func (t *Tracker) heardMove(m *memory, silent int64) float64 {
	rate := t.moveRate(m)
	chance := rate * m.trail.news()
	if silent > 0 {
		heldBack := rate - unseen(unseenMoves, silent-1, silent)
		chance += clamp(heldBack, 0, 1) * float64(silent)
	}
	return clamp(chance, 0, clamp(t.config.Move, maxMove, 1))
}

// silentMoves returns the chance that a tag moves in the periods of a silence after the first
// few, up to the last. One that nobody reads has more likely been shadowed than moved, however long it is.
func (t *Tracker) silentMoves(m *memory, first, last int64) float64 {
	if t.now.portal {
		return unseen(min(t.now.offPath, unseenMoves), first, last)
	}
	return clamp(t.moveRate(m)*float64(last-first), 0, unseen(unseenMoves, first, last))
}
