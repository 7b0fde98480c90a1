package cleanstage

import (
	"cmp"

	"github.com/surmise-spe/surmise/cleanstage/internal/prior"
	"github.com/surmise-spe/surmise/cleanstage/internal/smooth"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

type (
	// SmoothOptions are the columns and numbers of a smooth statement.
	SmoothOptions = smooth.Config
	// A Range holds every true value of a smoothed column.
	Range = smooth.Range
)

// MaxMeasurement is the largest size of a number in a smooth statement.
const MaxMeasurement = smooth.MaxValue

// A Smooth is a smooth statement.
type Smooth struct {
	SmoothOptions
	// Sensors is the output with the schema of [SensorsSchema].
	Sensors runtime.Relation
}

// SensorsSchema returns the schema of Sensors(stream).
func SensorsSchema(stream tuple.Schema, options SmoothOptions) tuple.Schema {
	return smooth.HealthSchema(stream, options)
}

// SensorColumns holds the positions of some columns of Sensors(stream). Those between the
// time and Reading name a sensor.
type SensorColumns struct{ Reading, Fault, Status int }

// SensorColumnsOf finds them by their places, since their names give way to the stream's.
func SensorColumnsOf(sensors tuple.Schema) SensorColumns {
	end := len(sensors)
	return SensorColumns{end - smooth.ReadingColumn, end - smooth.FaultColumn, end - smooth.StatusColumn}
}

// Smoothed lists the streams that are smoothed.
func (p *Plan) Smoothed() (streams []Stream) {
	for _, s := range p.config.Streams {
		if s.Smooth != nil {
			streams = append(streams, s)
		}
	}
	return streams
}

// SmoothedColumn returns the name of a smoothed stream's column, as in "temps.c".
func (s *Stream) SmoothedColumn() string {
	return s.Cleaned.Name + "." + s.Cleaned.Schema[s.Smooth.Column].Name
}

// timeout is the periods for which a silent thing is stepped, unless it learns to wait longer.
func (s *Smooth) timeout() int64 {
	return cmp.Or(s.Forget, smooth.DefaultForget)
}

func (s *stream) newSmoother() prior.Model {
	env := &s.stage.env
	return smooth.New(s.Smooth.SmoothOptions, smooth.Env{
		Clock: env.Clock, Dict: env.Dict, Raw: s.Raw, Cleaned: s.Cleaned, Sensors: s.Smooth.Sensors,
	})
}
