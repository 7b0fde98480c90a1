package model1

// A spot records who else has read a tag during its stay at a place. A book at
// the end of a shelf is read by the next antenna for as long as it stays there,
// and one in the middle never is. So the place's rates are only a prior for the
// spot's own.
type spot struct {
	periods float32 // of the stay, in which the tag could be read
	// antenna is the outside antenna that reads the tag most, usual is its rate
	// for the place as a whole, and reads is how often it has read the tag.
	antenna      int32
	usual, reads float32
	others       float32 // reads by any other outside antenna
}

const (
	// spotWeight is how many periods of a stay count as much as the place's rate.
	spotWeight = 20
	// spotMemory is the most periods of a stay that count: things get nudged.
	spotMemory = 200
	// spotCeiling bounds a spot's rate, as a share of the antenna's rate for its
	// own place. Without it, a tag could as well be next door.
	spotCeiling = 0.4
)

// rate returns the chance that the spot's antenna reads the tag.
func (s *spot) rate(a *antenna, stray float64) float64 {
	usual := float64(s.usual)
	rate := (spotWeight*usual + float64(s.reads)) / (spotWeight + float64(s.periods))
	return clamp(rate, stray, clamp(usual, spotCeiling*a.rate, 1))
}

// quiet returns what the spot does to its place's chance of no read.
func (s *spot) quiet(in *site) float64 {
	if s.antenna == none {
		return 1
	}
	a := &in.antennas[s.antenna]
	return (1 - (1-a.dark)*s.rate(a, in.stray)) / (1 - (1-a.dark)*float64(s.usual))
}

// damping returns the share of a place's rate that is left for an antenna that
// is not the spot's.
func (s *spot) damping(usual float64) float64 {
	prior := spotWeight * usual
	return clamp((prior+float64(s.others))/(prior+usual*float64(s.periods)), 0, 1)
}

// heardBy records a read by an outside antenna.
func (s *spot) heardBy(antenna int32, usual, weight float64) {
	switch {
	case antenna == s.antenna:
		s.reads += float32(weight)
		s.usual = float32(usual)
	case s.reads <= 1 || s.others > 2*s.reads:
		s.others += s.reads
		s.antenna = antenna
		s.usual = float32(usual)
		s.reads = float32(weight)
	default:
		s.others += float32(weight)
	}
}

// age adds a period in which the tag could be read with the given chance.
func (s *spot) age(open float64) {
	s.periods += float32(open)
	if s.periods > spotMemory {
		s.dilute(0.75)
	}
}

// dilute keeps a share of the record.
func (s *spot) dilute(share float32) {
	s.periods *= share
	s.reads *= share
	s.others *= share
	// A record that fades for ever would reach the slow, subnormal numbers.
	const faded = 1e-3
	if s.reads < faded {
		s.antenna = none
		s.reads = 0
	}
	if s.others < faded {
		s.others = 0
	}
}
