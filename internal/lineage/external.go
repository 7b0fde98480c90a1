package lineage

import (
	"context"

	"github.com/surmise-spe/surmise/runtime"
)

// A bridge carries lineage across the steps that other programs ran.
type bridge struct{}

func newBridge(*Archive) *bridge { return &bridge{} }

// back returns the links that have a Raw tuple among their outputs.
func (*bridge) back(context.Context, runtime.Ref) ([]runtime.Link, error) { return nil, nil }

// forward returns the links that have a Raw tuple among their inputs.
func (*bridge) forward(context.Context, runtime.Ref) ([]runtime.Link, error) { return nil, nil }
