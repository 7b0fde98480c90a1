package model1

const (
	// negligible is the probability below which a hypothesis joins the remainder.
	negligible = 2e-5
	// maxHypotheses bounds what a tag carries from one period to the next.
	maxHypotheses = 12
)

// A hypothesis is that a tag is at one place.
type hypothesis struct {
	p     float64
	place int32
	row   int32 // of its tuple in the cleaned batch, or none
	spot
}

// A belief is the hypotheses of the tag in hand, while they are being changed.
type belief struct {
	at     []hypothesis
	rest   float64 // shared evenly by the places with no hypothesis
	places int

	// Memory for predict and weighRead:
	arrivals []chance
	odds     []float64
}

func (b *belief) load(at []hypothesis, rest float64, places int) {
	b.at = b.at[:0]
	b.rest = rest
	b.places = places
	for i := range at {
		if at[i].p > 0 { // or else a constraint has ruled it out
			b.at = append(b.at, at[i])
		}
	}
}

// share returns the probability of each place that has no hypothesis.
func (b *belief) share() float64 {
	if len(b.at) == b.places {
		return 0
	}
	return b.rest / float64(b.places-len(b.at))
}

// consider returns the hypothesis for a place, which it takes out of the
// remainder if need be. The pointer is good until the next call.
func (b *belief) consider(place int32) *hypothesis {
	for i := range b.at {
		if b.at[i].place == place {
			return &b.at[i]
		}
	}
	p := b.share()
	b.rest -= p
	b.at = append(b.at, hypothesis{p: p, place: place, spot: spot{antenna: none}})
	return &b.at[len(b.at)-1]
}

// arrive adds the chance that the tag has just come to the place, and so lies
// at a spot of which nothing is known.
func (h *hypothesis) arrive(p float64) {
	if p > negligible*h.p {
		h.dilute(float32(h.p / (h.p + p)))
	}
	h.p += p
}

func (b *belief) scale(factor float64) {
	b.rest *= factor
	for i := range b.at {
		b.at[i].p *= factor
	}
}

// conclude makes the probabilities sum to 1, and keeps the hypotheses that
// matter, likeliest first.
func (b *belief) conclude() {
	if len(b.at) == b.places {
		b.rest = 0
	}
	total := b.rest
	for i := range b.at {
		total += b.at[i].p
	}
	if total == 0 { // constraints have ruled out every place
		b.at = b.at[:0]
		b.rest = 1
		return
	}
	b.scale(1 / total)
	at := b.at
	for i := 1; i < len(at); i++ { // an insertion sort: they are few, and nearly in order
		for j := i; j > 0 && at[j].p > at[j-1].p; j-- {
			at[j], at[j-1] = at[j-1], at[j]
		}
	}
	for n := len(at); n > maxHypotheses || n > 0 && at[n-1].p < negligible; n-- {
		b.rest += at[n-1].p
		b.at = at[:n-1]
	}
}
