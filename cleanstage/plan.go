package cleanstage

import (
	"github.com/surmise-spe/surmise/internal/core/partition"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// A Plan is a checked clean block.
type Plan struct {
	config Config
	// prototype is a stage that never runs, from which the plan describes itself.
	prototype *stage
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
	p.prototype = newStage(&p.config, tuple.NewDictionary())
	return p, nil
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
		if s.Smooth != nil {
			node.Outputs = append(node.Outputs, s.Smooth.Sensors.ID)
		}
	}
	node.Outputs = append(node.Outputs, p.config.linkOutputs()...)
	return node
}

// Spec implements [runtime.Plan].
func (p *Plan) Spec() runtime.Spec {
	spec := runtime.Spec{Operator: "Clean", Trigger: runtime.OnePeriod(), Ratio: runtime.ManyToMany}
	for _, s := range p.prototype.streams {
		window := runtime.OnePeriod()
		if s.carriesState() {
			window = runtime.Extent{Unit: runtime.Carried}
		}
		spec.Windows = append(spec.Windows, window)
		if s.Track != nil {
			spec.Timeout = max(spec.Timeout, s.Track.Timeout())
		}
		if s.Smooth != nil {
			spec.Timeout = max(spec.Timeout, s.Smooth.timeout())
		}
	}
	for _, r := range p.prototype.rules {
		spec.Timeout = max(spec.Timeout, r.timer.Longest())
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
	start := func() partition.Stage { return newStage(&p.config, env.Dict) }
	return partition.SideBySide(env, p.config.Partition, start)
}
