package runtime

import (
	"context"

	"github.com/reugn/go-streams"
	"github.com/reugn/go-streams/flow"
)

// CleanFlow returns the engine's clean stage as a go-streams Flow of *Parcel.
func (e *Engine) CleanFlow(ctx context.Context) streams.Flow {
	return e.clean.flow(ctx, func(state *State, saved []byte) { state.Clean = saved })
}

// QueryFlow returns the engine's operators as a go-streams Flow of *Parcel. It
// belongs after the CleanFlow.
func (e *Engine) QueryFlow(ctx context.Context) streams.Flow {
	return e.query.flow(ctx, func(state *State, saved []byte) { state.Query = saved })
}

// flow steps through each parcel. A fault cuts its parcel short and travels on
// in it; every later parcel is emptied, so that the source is never blocked.
func (s *stage) flow(ctx context.Context, keep func(*State, []byte)) streams.Flow {
	var fault error
	return flow.NewMap(func(parcel *Parcel) *Parcel {
		for i, p := range parcel.Periods {
			if fault == nil {
				fault = context.Cause(ctx)
			}
			if fault == nil {
				fault = s.step(ctx, p)
			}
			if fault != nil {
				parcel.Periods = parcel.Periods[:i]
				break
			}
		}
		if fault != nil {
			parcel.Err = fault
		} else if parcel.State != nil {
			keep(parcel.State, s.snapshot())
		}
		return parcel
	}, 1)
}
