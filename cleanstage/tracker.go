package cleanstage

import (
	"github.com/surmise-spe/surmise/cleanstage/internal/prior"
	"github.com/surmise-spe/surmise/cleanstage/internal/track"
	"github.com/surmise-spe/surmise/cleanstage/internal/track/model1"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// TrackOptions are the columns and numbers of a track statement.
type TrackOptions = model1.Config

// A Track is a track statement.
type Track struct {
	TrackOptions
	// Paths and Covers are among the Config's tables, or nil.
	Paths, Covers *runtime.Relation
	// Antennas is the output with the schema of [AntennasSchema].
	Antennas runtime.ID
}

// AntennasSchema returns the schema of Antennas(s), for a stream that is tracked
// at the given column.
func AntennasSchema(stream tuple.Schema, at int) tuple.Schema { return model1.HealthSchema(stream, at) }

func (s *stream) newTracker() prior.Model {
	env := model1.Env{Clock: s.stage.env.Clock, Dict: s.stage.env.Dict, Raw: s.Raw, Cleaned: s.Cleaned, Antennas: s.Track.Antennas}
	model := model1.Model{Tracker: model1.New(s.Track.TrackOptions, env), Tables: s.site}
	if s.Cleaned.Chain == nil {
		return model
	}
	return track.Coupled(model, s.Cleaned, s.stage.env.Dict)
}

// site returns the tables that the tracker reads.
func (s *stream) site(in prior.Inputs) (tables model1.Tables) {
	if table, column := s.declaredDomain(s.Track.At); table != nil {
		tables.Domain = table.Batch
		tables.DomainColumn = column
	}
	if s.Track.Paths != nil {
		tables.Paths = in.Of(s.Track.Paths.ID)
	}
	if s.Track.Covers != nil {
		tables.Covers = in.Of(s.Track.Covers.ID)
	}
	return tables
}
