package cleanstage

import (
	"fmt"
	"slices"

	"github.com/surmise-spe/surmise/internal/core/partition"
	"github.com/surmise-spe/surmise/internal/core/scalar"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// A Plan is a checked clean block.
type Plan struct {
	config Config
	// model is a stage that never runs, from which the plan describes itself.
	model *stage
}

// NewPlan plans every constraint. The plan is nil if there are faults.
func NewPlan(config Config) (*Plan, []Fault) {
	var faults []Fault
	for i := range config.Constraints {
		for _, message := range config.check(&config.Constraints[i]) {
			faults = append(faults, Fault{i, message})
		}
	}
	if faults != nil {
		return nil, faults
	}
	p := &Plan{config: config}
	p.model = newStage(&p.config, tuple.NewDictionary())
	return p, nil
}

func (config *Config) check(c *Constraint) (messages []string) {
	require := func(holds bool, message string) {
		if !holds {
			messages = append(messages, message)
		}
	}
	streams := 0
	for _, alias := range c.Count.From {
		if slices.ContainsFunc(config.Streams, func(s Stream) bool { return s.Raw.ID == c.sources[alias].relation }) {
			streams++
		}
	}
	require(streams == 1, fmt.Sprintf("COUNT must select from one stream, with any tables, but it has %s", plural(streams, "stream")))
	require(c.Count.Where == nil || isSubset(c.Count.Where.Sources(), slices.Concat(c.ForAll.From, c.Count.From)),
		"EXISTS may stand only in the WHERE of FORALL")
	require(c.Op.IsComparison() && c.Op != scalar.Ne, "a count is compared with <, <=, >, >= or =")
	require(c.K.Type.IsNumber(), fmt.Sprintf("a count is compared with a number, not with a value of type %s", c.K.Type))
	require(isSubset(c.K.Sources(), c.ForAll.From), "the bound of a count may use only the columns of FORALL")
	require(c.Confidence > 0 && c.Confidence <= 1, "CONFIDENCE must be above 0 and at most 1")
	require(!c.ElseInsert || c.Op != scalar.Lt && c.Op != scalar.Le, "ELSE INSERT needs a lower bound: >, >= or =")
	return append(messages, config.checkPartition(c)...)
}

// Node returns the stage's node, which comes last in [runtime.Graph.Clean].
func (p *Plan) Node() runtime.Node {
	node := runtime.Node{Name: "clean", Plan: p, Inputs: p.config.inputs()}
	for _, s := range p.config.Streams {
		node.Outputs = append(node.Outputs, s.Cleaned.ID)
	}
	for _, s := range p.config.Streams {
		if s.Track != nil {
			node.Outputs = append(node.Outputs, s.Track.Antennas)
		}
	}
	node.Outputs = append(node.Outputs, p.config.linkOutputs()...)
	return node
}

// inputs lists what the stage reads: the streams, and then the tables.
func (config *Config) inputs() (ids []runtime.ID) {
	for _, s := range config.Streams {
		ids = append(ids, s.Raw.ID)
	}
	for _, table := range config.Tables {
		ids = append(ids, table.ID)
	}
	return ids
}

// Spec implements [runtime.Plan].
func (p *Plan) Spec() runtime.Spec {
	spec := runtime.Spec{Operator: "Clean", Trigger: runtime.OnePeriod(), Ratio: runtime.ManyToMany}
	for _, s := range p.model.streams {
		window := runtime.OnePeriod()
		// History holds solved probabilities, so even a short reach depends on all before it.
		if s.model != nil ||
			slices.ContainsFunc(p.model.memories, func(v *view) bool { return v.stream == s }) ||
			slices.ContainsFunc(s.domains, func(d *domain) bool { return d.table == nil }) {
			window = runtime.Extent{Unit: runtime.Carried}
		}
		spec.Windows = append(spec.Windows, window)
		if s.Track != nil {
			spec.Timeout = max(spec.Timeout, s.Track.Forget)
		}
	}
	for range p.config.Tables {
		spec.Windows = append(spec.Windows, runtime.Extent{Unit: runtime.WholeTable})
	}
	for _, d := range p.Describe() {
		spec.Parameters = append(spec.Parameters, runtime.Parameter{Name: d.Name, Value: d.Class})
	}
	return spec
}

// Start implements [runtime.Plan].
func (p *Plan) Start(env runtime.Env) runtime.Operator {
	if p.config.Partition == "" {
		return newStage(&p.config, env.Dict)
	}
	return partition.SideBySide(env, p.config.Partition, func() partition.Stage { return newStage(&p.config, env.Dict) })
}
