package track

// A memory is what the filter carries of a tag, beside its belief.
type memory struct {
	// seenAt is the period of its last read or label.
	seenAt int64
	// trail is nil until signals say something.
	trail *trail
	// settled is the last place that was sure, or none. Stay counts the periods in which the
	// tag has been seen since it settled.
	settled int32
	stay    float32
	// home is where it has spent the most time lately, or none, and tenure by how many periods.
	home   int32
	tenure float32
	// moves counts its moves, and movesDue those of an ordinary tag in as long.
	moves, movesDue float32
	// age counts the periods in which it has been seen, until it is no longer new.
	age int32
}

// isNew reports whether the tag has only just appeared, and so may well be on its way somewhere.
func (m *memory) isNew() bool { return m.age < newFor }

// remember adds a period in which the tag was seen.
func (m *memory) remember(reads []read, sc *scale) {
	m.stay++
	if m.isNew() {
		m.age++
	}
	m.vote()
	if sc.spread > 0 && len(reads) > 0 {
		if m.trail == nil {
			m.trail = &trail{activity: 1}
		}
		m.trail.extend(reads, sc)
	}
}

// vote counts a period for the settled place to be home, after Boyer and Moore's majority vote.
func (m *memory) vote() {
	switch {
	case m.settled != m.home && m.tenure < 1:
		m.home = m.settled
	case m.settled != m.home:
		m.tenure -= float32(tenureLoss)
	case m.tenure < float32(maxTenure):
		m.tenure++
	}
}

// settle begins a stay at another place.
func (m *memory) settle(place int32) {
	m.settled = place
	m.stay = 0
	if m.trail != nil {
		m.trail.excuse = 0
	}
}

// elapse counts the moves that an ordinary tag would have made.
func (m *memory) elapse(moves float64) {
	m.movesDue += float32(moves)
	if m.movesDue > float32(restlessMemory) {
		m.moves /= 2
		m.movesDue /= 2
	}
}
