package summary

import "slices"

// An Output names a node's outputs to one kind of server. It has no more of the
// location, since anyone who can reach the metrics may read it.
type Output struct{ Node, Scheme string }

// An OutputState says whether a server is taking results, and how many wait for it.
type OutputState struct {
	Connected bool
	Waiting   int
}

type watchedOutput struct {
	Output
	state func() OutputState
}

// WatchOutput adds an output to the run's health and metrics.
func (t *Tally) WatchOutput(output Output, state func() OutputState) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.outputs = append(t.outputs, watchedOutput{output, state})
}

func (t *Tally) outputStates() map[Output]OutputState {
	t.mu.Lock()
	outputs := slices.Clone(t.outputs)
	t.mu.Unlock()
	states := map[Output]OutputState{}
	for _, output := range outputs {
		state := output.state()
		if other, shared := states[output.Output]; shared {
			state.Connected = state.Connected && other.Connected
			state.Waiting += other.Waiting
		}
		states[output.Output] = state
	}
	return states
}
