package web

import (
	"time"

	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// A state says whether this process is running the diagram on show.
type state string

// Another process may be adding to a run that is stored.
const (
	stateStored   state = "stored"
	stateRunning  state = "running"
	stateFinished state = "finished"
)

// A pulse says whether a run is alive and well.
type pulse struct {
	State state `json:"state"`
	// Down names the sources and outputs that are disconnected. Only the process that runs them knows.
	Down []string `json:"down"`
	// Quiet is the seconds since a period was last stored. Overdue means that a live run would have stored another.
	Quiet   float64 `json:"quiet"`
	Overdue bool    `json:"overdue"`
}

func (s *scene) state() state {
	switch {
	case s.config.Running == nil:
		return stateStored
	case s.config.Running():
		return stateRunning
	}
	return stateFinished
}

func (s *scene) pulse() pulse {
	p := pulse{State: s.state(), Down: []string{}}
	if p.State == stateRunning && s.config.Down != nil {
		p.Down = append(p.Down, s.config.Down()...)
	}
	return p
}

// longestLull is how long a live run with readings may take from one period to the next.
func (s *scene) longestLull() time.Duration {
	const slack = 10 * time.Second
	period := time.Duration(s.graph.Clock.Length)
	if s.graph.Clock.Type == tuple.Tick {
		period = time.Duration(float64(period) / tuple.TicksPerUnit * float64(time.Second))
	}
	return 2*period + s.archive.Diagram.Lateness + slack
}
