package cleanstage

import (
	"slices"

	"github.com/surmise-spe/surmise/cleanstage/internal/prior"
	"github.com/surmise-spe/surmise/cleanstage/internal/track"
	"github.com/surmise-spe/surmise/cleanstage/internal/track/model1"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// TrackOptions are the columns and numbers of a track statement.
type TrackOptions = track.Options

// Labels are the stream, as read, or the table of a track statement's known clause.
type Labels = track.Labels

// A Track is a track statement.
type Track struct {
	TrackOptions
	// Paths and Covers are among the Config's tables, or nil.
	Paths, Covers *runtime.Relation
	// Known is among the Config's streams or tables, or nil.
	Known *Labels
	// Antennas is the output with the schema of [AntennasSchema]. Watched means that
	// the diagram reads it, so that it must have rows in every period.
	Antennas runtime.ID
	Watched  bool
}

// AntennasSchema returns the schema of Antennas(s), for a stream that is tracked
// at the given column.
func AntennasSchema(stream tuple.Schema, at int, arithmetic runtime.Arithmetic) tuple.Schema {
	if arithmetic.Tracker == 1 {
		return model1.HealthSchema(stream, at)
	}
	return track.HealthSchema(stream, at)
}

func (s *stream) newTracker() prior.Model {
	env := &s.stage.env
	if s.stage.config.Arithmetic.Tracker == 1 {
		first := model1.New(model1.Config(s.Track.TrackOptions), model1.Env{
			Clock: env.Clock, Dict: env.Dict, Raw: s.Raw, Cleaned: s.Cleaned, Antennas: s.Track.Antennas,
		})
		tables := func(in prior.Inputs) model1.Tables { return model1.Tables(s.site(in)) }
		return model1.Model{Tracker: first, Tables: tables}
	}
	return track.New(track.Config{
		Options:     s.Track.TrackOptions,
		Clock:       env.Clock,
		Dict:        env.Dict,
		Raw:         s.Raw,
		Cleaned:     s.Cleaned,
		Known:       s.Track.Known,
		Tables:      s.site,
		Antennas:    s.Track.Antennas,
		Watched:     s.Track.Watched,
		Constrained: len(s.stage.config.Constraints) > 0,
	})
}

// site returns the tables that the tracker reads.
func (s *stream) site(in prior.Inputs) (tables track.Tables) {
	table, column := s.declaredDomain(s.Track.At)
	if table != nil {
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

// reportFixUps tells a tracker of the tuples that constraints have added to its stream.
func (s *stream) reportFixUps() {
	tracker, ok := s.model.(*track.Tracker)
	if !ok || len(s.fixUps) == 0 {
		return
	}
	added := &tuple.Batch{Len: len(s.fixUps), Cols: slices.Clone(s.Cols)}
	for c := range added.Cols {
		added.Cols[c] = added.Cols[c][s.readings:]
	}
	rows := make([]int32, added.Len)
	for i := range rows {
		rows[i] = s.outRow(s.readings + int32(i))
	}
	tracker.Insert(added, s.P[s.readings:], rows)
}
