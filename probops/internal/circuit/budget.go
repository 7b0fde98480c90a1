package circuit

import "context"

// Work is counted in steps, each a look at one node or argument, and never by a
// clock: a replay must give up exactly where the run did.
const (
	// stepsPerSize is granted to every problem for each of its nodes and
	// arguments. It covers any formula that decomposes, however large.
	stepsPerSize = 64
	// On top of that, a problem may draw problemSteps from its period's periodSteps.
	problemSteps = 10_000_000
	periodSteps  = 30_000_000
	// periodSampling is the steps of sampling in a period, after which estimates
	// are made from the fewest samples.
	periodSampling = 400_000_000
	// stepsPerPoll is how often the context is asked whether the run has ended.
	stepsPerPoll = 1 << 16
)

type budget struct {
	ctx context.Context
	err error
	// left is for the problem in hand, and the reserves are for the period.
	left, exactReserve, samplingReserve int
	untilPoll                           int
}

func newBudget(ctx context.Context) budget {
	return budget{ctx: ctx, exactReserve: periodSteps, samplingReserve: periodSampling}
}

// Err returns the context's error once it has been noticed. Every result from
// then on is meaningless.
func (b *budget) Err() error { return b.err }

func (b *budget) spend(steps int) {
	b.left -= steps
	if b.untilPoll -= steps; b.untilPoll < 0 {
		b.untilPoll, b.err = stepsPerPoll, b.ctx.Err()
	}
}

func (b *budget) exhausted() bool { return b.left < 0 || b.err != nil }

// attempt runs solve on a problem of the given size, and reports whether the
// budget lasted. If not, whatever solve found is meaningless.
func (b *budget) attempt(size int, solve func()) bool {
	drawn := min(problemSteps, b.exactReserve)
	b.left = stepsPerSize*size + drawn
	solve()
	b.exactReserve -= drawn - min(drawn, max(0, b.left))
	return !b.exhausted()
}
