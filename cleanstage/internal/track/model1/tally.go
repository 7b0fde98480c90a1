package model1

// A tally estimates a rate. Its counts are expectations, so they need not be
// whole.
type tally struct {
	hits, trials float64
}

func (t *tally) add(hits, trials float64) {
	t.hits += hits
	t.trials += trials
}

// rate returns the estimate, as if `weight` more trials had gone at the prior rate.
func (t tally) rate(prior, weight float64) float64 {
	return (t.hits + prior*weight) / (t.trials + weight)
}

// limit fades the tally to at most the given trials, so that it follows a site
// that changes. It returns the factor by which it faded.
func (t *tally) limit(trials float64) float64 {
	if t.trials <= trials {
		return 1
	}
	fade := trials / t.trials
	t.hits *= fade
	t.trials = trials
	return fade
}

// A shortlist counts the commonest of many places in bounded memory, after
// Misra and Gries, "Finding repeated elements" (1982).
type shortlist []counted

type counted struct {
	place int32
	count float64
}

const shortlistLength = 8

func (s *shortlist) add(place int32, count float64) {
	list := *s
	rarest := 0
	for i := range list {
		if list[i].place == place {
			list[i].count += count
			return
		}
		if list[i].count < list[rarest].count {
			rarest = i
		}
	}
	switch {
	case len(list) < shortlistLength:
		*s = append(*s, counted{place, count})
	case list[rarest].count > count:
		list[rarest].count -= count
	default:
		list[rarest] = counted{place, count}
	}
}

func (s shortlist) count(place int32) float64 {
	for _, c := range s {
		if c.place == place {
			return c.count
		}
	}
	return 0
}

// A chance belongs to one place.
type chance struct {
	place int32
	p     float64
}

func odds(p float64) float64 { return p / (1 - p) }

// clamp is min and max without their care for NaN, which costs in the inner loop.
func clamp(x, low, high float64) float64 {
	if x < low {
		return low
	}
	if x > high {
		return high
	}
	return x
}
