package cleanstage

import (
	"slices"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// Linkable returns the columns by which [Plan.Link] would link a stream, or nil.
func (p *Plan) Linkable(cleaned runtime.ID) *runtime.Chain {
	for _, s := range p.config.Streams {
		if s.Cleaned.ID == cleaned {
			return s.chain(p.config.Arithmetic)
		}
	}
	return nil
}

// Link makes the stage tie a cleaned stream's periods together, and returns how.
// It adds the relation of links to the graph, which must still be being built, and
// the stage's node must then be made again. It returns nil if no model can give links.
func (p *Plan) Link(g *runtime.Graph, cleaned runtime.ID) *runtime.Chain {
	i := slices.IndexFunc(p.config.Streams, func(s Stream) bool { return s.Cleaned.ID == cleaned })
	if i < 0 {
		return nil
	}
	s := &p.config.Streams[i]
	if s.Cleaned.Chain != nil {
		return s.Cleaned.Chain
	}
	chain := s.chain(p.config.Arithmetic)
	if chain == nil {
		return nil
	}
	chain.Links = g.Add(runtime.Relation{
		Name:   "Links(" + s.Cleaned.Name + ")",
		Kind:   runtime.Cleaned,
		Schema: chain.Schema(s.Cleaned.Schema),
	})
	s.Cleaned.Chain = chain
	g.Relations[cleaned].Chain = chain
	return chain
}

// chain returns the columns by which the stream's model links its periods, or nil.
func (s *Stream) chain(arithmetic runtime.Arithmetic) *runtime.Chain {
	if s.Track != nil && arithmetic.Tracker >= 2 {
		return &runtime.Chain{By: s.Track.By, State: s.Track.At}
	}
	if s.Smooth != nil {
		return &runtime.Chain{By: s.Smooth.By, State: s.Smooth.Column}
	}
	return nil
}

// linkOutputs lists the relations of links, which come last among the stage's outputs.
func (config *Config) linkOutputs() (ids []runtime.ID) {
	for _, s := range config.Streams {
		if s.Cleaned.Chain != nil {
			ids = append(ids, s.Cleaned.Chain.Links)
		}
	}
	return ids
}

// links returns the period's batch for each of the relations of links.
func (st *stage) links() (batches []*tuple.Batch) {
	for _, s := range st.streams {
		if s.Cleaned.Chain == nil {
			continue
		}
		links := s.modelled.Links
		if st.env.Step.Phase == runtime.History {
			links = tuple.NewBatch(links.Schema, st.env.Dict)
		}
		if st.env.Step.Trace != nil && links.Len > 0 {
			st.env.Step.Trace.Add(explainLinks(s.Cleaned, st.env.Step.Period, links.Len))
		}
		batches = append(batches, links)
	}
	return batches
}

func explainLinks(stream runtime.Relation, period int64, n int) runtime.Link {
	link := runtime.Link{Role: runtime.Earlier, Detail: "from what the model of " + stream.Name + " believed a period earlier"}
	for row := range int32(n) {
		link.Outputs = append(link.Outputs, runtime.Ref{Relation: stream.Chain.Links, Period: period, Row: row})
	}
	return link
}
