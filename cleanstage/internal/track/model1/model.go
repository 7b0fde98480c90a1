package model1

import (
	"github.com/surmise-spe/surmise/cleanstage/internal/prior"
	"github.com/surmise-spe/surmise/runtime"
)

// A Model is a tracker as the clean stage uses it.
type Model struct {
	*Tracker
	// Tables finds the site's tables among the stage's inputs.
	Tables func(prior.Inputs) Tables
}

// Step implements [prior.Model].
func (m Model) Step(step *runtime.Step, in prior.Inputs) (prior.Result, error) {
	return m.Tracker.Step(step, in.Of(m.env.Raw.ID), m.Tables(in))
}

// Due implements [prior.Model]. What this model has learned drifts in every period.
func (Model) Due(from int64) int64 { return from }
