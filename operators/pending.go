package operators

import "github.com/surmise-spe/surmise/runtime"

// Start implements [runtime.Plan].
func (Read) Start(runtime.Env) runtime.Operator { panic("Read is not implemented yet") }

// Start implements [runtime.Plan].
func (Filter) Start(runtime.Env) runtime.Operator { panic("Filter is not implemented yet") }

// Start implements [runtime.Plan].
func (Map) Start(runtime.Env) runtime.Operator { panic("Map is not implemented yet") }

// Start implements [runtime.Plan].
func (Union) Start(runtime.Env) runtime.Operator { panic("Union is not implemented yet") }

// Start implements [runtime.Plan].
func (Join) Start(runtime.Env) runtime.Operator { panic("Join is not implemented yet") }

// Start implements [runtime.Plan].
func (Distinct) Start(runtime.Env) runtime.Operator { panic("Distinct is not implemented yet") }

// Start implements [runtime.Plan].
func (Except) Start(runtime.Env) runtime.Operator { panic("Except is not implemented yet") }

// Start implements [runtime.Plan].
func (Likeliest) Start(runtime.Env) runtime.Operator { panic("Likeliest is not implemented yet") }

// Start implements [runtime.Plan].
func (Changes) Start(runtime.Env) runtime.Operator { panic("Changes is not implemented yet") }

// Start implements [runtime.Plan].
func (CountDistinct) Start(runtime.Env) runtime.Operator {
	panic("CountDistinct is not implemented yet")
}

// Start implements [runtime.Plan].
func (Aggregate) Start(runtime.Env) runtime.Operator { panic("Aggregate is not implemented yet") }
