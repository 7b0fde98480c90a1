package track

// none stands for no place, antenna or row.
const none = -1

// A tally estimates a rate. Its counts are expectations, so they need not be whole.
type tally struct {
	hits, trials float64
}

func (t *tally) add(hits, trials float64) {
	t.hits += hits
	t.trials += trials
}

// rate returns the estimate, as if weight more trials had gone at the prior rate.
func (t tally) rate(prior, weight float64) float64 {
	return (t.hits + prior*weight) / (t.trials + weight)
}

// limit fades the tally to at most the given trials, so that it follows a site that changes.
func (t *tally) limit(trials float64) {
	if t.trials > trials {
		t.hits *= trials / t.trials
		t.trials = trials
	}
}

// moments holds a weighted mean and the sum of squares about it.
type moments struct {
	weight, mean, squares float64
}

// add is Welford's update.
func (m *moments) add(x, weight float64) {
	if weight <= 0 {
		return
	}
	m.weight += weight
	step := x - m.mean
	m.mean += step * weight / m.weight
	m.squares += weight * step * (x - m.mean)
}

func (m *moments) limit(weight float64) {
	if m.weight > weight {
		m.squares *= weight / m.weight
		m.weight = weight
	}
}

// saturation rises from 0 towards 1 with n, and is a half at the given n.
func saturation(n, half float64) float64 { return n / (n + half) }

// blend goes from a to b as share goes from 0 to 1.
func blend(a, b, share float64) float64 { return a + share*(b-a) }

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

func square(x float64) float64 { return x * x }
