package circuit

import "context"

// A Budget limits work. It is counted in steps, each a look at one node or
// argument, and never by a clock: a replay must give up exactly where the run did.
type Budget struct {
	// PerSize is granted to every problem for each of its nodes and arguments.
	PerSize int
	// Problem is the most that one problem may draw, beyond that, from Period.
	Problem, Period int
	// Sampling is for all estimates. Once it is spent they use the fewest samples.
	Sampling int
	// Hasty spends nothing on a statistic of terms that are densely entangled.
	Hasty bool
}

// PeriodBudget returns the budget of one operator in one period. Its PerSize
// covers a formula that decomposes, however large that is.
func PeriodBudget() Budget {
	return Budget{PerSize: 64, Problem: 10_000_000, Period: 30_000_000, Sampling: 400_000_000}
}

// stepsPerPoll is how often the context is asked whether the run has ended.
const stepsPerPoll = 1 << 16

// A meter spends a budget.
type meter struct {
	budget    Budget // what remains of it
	left      int    // for the problem in hand
	ctx       context.Context
	err       error
	untilPoll int
}

// Err returns the context's error once it has been noticed. Every result from
// then on is meaningless.
func (m *meter) Err() error { return m.err }

func (m *meter) spend(steps int) {
	m.left -= steps
	m.untilPoll -= steps
	if m.untilPoll < 0 {
		m.untilPoll = stepsPerPoll
		m.err = m.ctx.Err()
	}
}

func (m *meter) exhausted() bool { return m.left < 0 || m.err != nil }

// allowance returns the steps that a problem of the given size could have now.
func (m *meter) allowance(size int) int {
	return m.budget.PerSize*size + min(m.budget.Problem, m.budget.Period)
}

// attempt runs solve on a problem of the given size, and reports whether the
// budget lasted. If not, whatever solve found is meaningless.
func (m *meter) attempt(size int, solve func()) bool {
	drawn := min(m.budget.Problem, m.budget.Period)
	m.left = m.allowance(size)
	solve()
	m.budget.Period -= drawn - min(drawn, max(0, m.left))
	return !m.exhausted()
}
