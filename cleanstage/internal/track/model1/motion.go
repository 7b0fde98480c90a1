package model1

// A tag moves with a small chance each period. It goes back to its home, if it
// has that habit; or by one of its place's exits, which come from the paths and
// from where other tags went; or else anywhere. All this is learned from the
// moves that the filter has become sure of.

const (
	// Until a move has been seen, one odd read should not make one. But tags that
	// every antenna hears are usually beacons on people, who walk about.
	priorMove, priorWalk, priorMoveWeight = 0.002, 0.2, 30

	priorReturn, priorReturnWeight = 0.1, 10
	minMove, maxMove               = 1e-5, 0.5
	moveMemory, returnMemory       = 100_000, 500

	// A tag's own record of moving counts by half once restlessWeight moves were
	// due, and reaches back over restlessMemory.
	restlessWeight, restlessMemory = 3, 30

	// A tag has settled at a place that is this likely, after this many periods,
	// and this many times as likely as the next. Blurred beliefs seldom lead by much.
	settledChance, settledPeriods = 0.4, 1.5
	settledLead, contestedLead    = 9, 2.5

	// offPath is the share of moves that no path explains: a map can be wrong, and
	// a tag can take two steps in one period.
	offPath = 0.01
	// routeWeight is the departures that a place's prior exits are worth.
	routeWeight, routeMemory = 10, 200
	// minExit is the share of departures that makes a route an exit, with no path.
	minExit = 0.08
	// maxExits is the most paths that are followed one by one. From a place with
	// more, a tag may go anywhere.
	maxExits = 16

	// unseenMoves bounds the chance that a tag moves during one silence, however
	// long: one that nobody reads is more likely shadowed than moved.
	unseenMoves = 0.4
)

type motion struct {
	moves   tally // per tag-period
	returns tally // home, per move from anywhere else

	// Fixed for the period in hand:
	rate, homing float64
	lead         float64
	learned      bool
}

// habits is a tag's own record of moving.
type habits struct {
	settled int32 // the last place that was sure, or none
	home    int32
	loyalty int32 // its returns home, less its other moves while away
	// moves counts its moves, and movesDue those of an average tag.
	moves, movesDue float32
}

func (m *motion) prepare(given, contested float64, s *site) {
	m.moves.limit(moveMemory)
	m.returns.limit(returnMemory)
	m.rate = given
	m.learned = given == 0
	if m.learned {
		m.rate = clamp(m.moves.rate(priorMove+contested*(priorWalk-priorMove), priorMoveWeight), minMove, maxMove)
	}
	m.lead = settledLead + contested*(contestedLead-settledLead)
	m.homing = m.returns.rate(priorReturn, priorReturnWeight)
	for i := range s.places {
		s.places[i].findExits()
	}
}

func (p *place) findExits() {
	p.exits = p.exits[:0]
	p.anywhere = 1
	total := p.departures + routeWeight
	if n := len(p.paths); n > 0 && n <= maxExits {
		for _, to := range p.paths {
			p.exits = append(p.exits, chance{to, (1 - offPath) * (p.routes.count(to) + routeWeight/float64(n)) / total})
		}
	} else {
		for _, route := range p.routes {
			if share := (route.count - 1) / total; share >= minExit {
				p.exits = append(p.exits, chance{route.place, share})
			}
		}
	}
	for _, exit := range p.exits {
		p.anywhere -= exit.p
	}
}

// unseen returns the part of a budget of moves that falls in the nth period of
// a silence. The parts sum to the budget.
func unseen(budget float64, n int64) float64 {
	const half = 3 // the periods in which half is spent
	return budget * half / (float64(n+half-1) * float64(n+half))
}

// chance returns the chance that a tag moves in this period. When a silence
// ends, the moves that were held back during it fall due.
func (m *motion) chance(h *habits, heard bool, silent int64) float64 {
	rate := m.rate
	if m.learned {
		rate = clamp(rate*float64((h.moves+restlessWeight)/(h.movesDue+restlessWeight)), 0, maxMove)
	}
	switch {
	case silent == 0:
		return rate
	case !heard:
		return clamp(rate, 0, unseen(unseenMoves, silent))
	default:
		heldBack := clamp(rate-unseen(unseenMoves, silent), 0, 1) * float64(silent)
		return clamp(rate+heldBack, rate, clamp(rate, maxMove, 1))
	}
}

// predict moves the given share of the belief.
func (t *Tracker) predict(g *tag, move float64) {
	b := &t.belief
	if b.places < 2 {
		return
	}
	// Every departure is worked out before any arrival, so nothing moves twice.
	b.arrivals = b.arrivals[:0]
	perPlace := 1 / float64(b.places-1)
	var homing, scattered float64
	for i := range b.at {
		h := &b.at[i]
		from := &t.site.places[h.place]
		leaving := h.p * move
		h.p -= leaving
		if g.home != none && g.home != h.place && (from.paths == nil || from.leadsTo(g.home)) {
			homing += leaving * t.motion.homing
			leaving *= 1 - t.motion.homing
		}
		for _, exit := range from.exits {
			if p := leaving * exit.p; p > negligible*move {
				b.arrivals = append(b.arrivals, chance{exit.place, p})
			}
		}
		each := leaving * from.anywhere * perPlace
		scattered += each
		h.p -= each // it is among those that get a share below
	}
	scattered += b.rest * move * perPlace
	b.rest -= b.rest * move * perPlace * float64(b.places)
	b.rest += scattered * float64(b.places-len(b.at))
	for i := range b.at {
		b.at[i].arrive(scattered)
	}
	for _, arrival := range b.arrivals {
		b.consider(arrival.place).arrive(arrival.p)
	}
	if homing > negligible {
		b.consider(g.home).arrive(homing)
	}
}

// elapse counts a period in which a tag could have moved.
func (m *motion) elapse(h *habits) {
	m.moves.trials++
	h.movesDue += float32(m.rate)
	if h.movesDue > restlessMemory {
		h.moves /= 2
		h.movesDue /= 2
	}
}

// observe learns from a period that ended with the given hypotheses.
func (m *motion) observe(h *habits, at []hypothesis, s *site) {
	best := &at[0]
	second := 0.0
	if len(at) > 1 {
		second = at[1].p
	}
	m.elapse(h)
	if best.place != h.settled && best.p >= settledChance && best.p >= m.lead*second && best.periods >= settledPeriods {
		m.settle(h, best.place, s)
	}
}

// settle records that a tag is now surely at another place.
func (m *motion) settle(h *habits, to int32, s *site) {
	from := h.settled
	h.settled = to
	if from == none {
		h.home = to
		return
	}
	m.moves.hits++
	h.moves++
	const maxLoyalty = 3
	switch h.home {
	case to:
		m.returns.add(1, 1)
		h.loyalty = min(h.loyalty+1, maxLoyalty)
		return
	case from:
	default:
		m.returns.add(0, 1)
		if h.loyalty--; h.loyalty < 0 {
			h.home = from
			h.loyalty = 0
		}
	}
	s.places[from].depart(to)
}

func (p *place) depart(to int32) {
	p.routes.add(to, 1)
	p.departures++
	if p.departures > routeMemory {
		p.departures /= 2
		for i := range p.routes {
			p.routes[i].count /= 2
		}
	}
}
