package cleanstage

import "github.com/surmise-spe/surmise/runtime"

// A Plan is a checked clean block.
type Plan struct {
	config Config
}

// NewPlan plans every constraint. The plan is nil if there are faults.
func NewPlan(config Config) (*Plan, []Fault) { return &Plan{config: config}, nil }

// Node returns the stage's node, which comes last in [runtime.Graph.Clean].
func (p *Plan) Node() runtime.Node {
	node := runtime.Node{Name: "clean", Plan: p}
	for _, s := range p.config.Streams {
		node.Inputs, node.Outputs = append(node.Inputs, s.Raw.ID), append(node.Outputs, s.Cleaned.ID)
	}
	for _, table := range p.config.Tables {
		node.Inputs = append(node.Inputs, table.ID)
	}
	for _, s := range p.config.Streams {
		if s.Track != nil {
			node.Outputs = append(node.Outputs, s.Track.Antennas)
		}
	}
	return node
}

// Describe returns a description of each constraint, in order.
func (p *Plan) Describe() []Description { return nil }

// Spec implements [runtime.Plan].
func (p *Plan) Spec() runtime.Spec { return runtime.Spec{Operator: "Clean"} }

// Start implements [runtime.Plan].
func (p *Plan) Start(runtime.Env) runtime.Operator { return nil }
