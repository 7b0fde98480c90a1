package provenance

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/surmise-spe/surmise/internal/core/external"
	"github.com/surmise-spe/surmise/provenance/internal/inference"
	"github.com/surmise-spe/surmise/provenance/internal/paper"
	"github.com/surmise-spe/surmise/provenance/internal/report"
	"github.com/surmise-spe/surmise/runtime"
)

// A Step is a windowed step that another program runs. docs/external-steps.md describes
// how the lineage of its outputs is inferred.
type Step struct {
	// Window is its size, and Trigger the time from one firing to the next, in periods.
	Window, Trigger int64
	// Delay is the distribution of the periods from a firing to its output:
	// "VALUE:WEIGHT,..." or "poisson:MEAN:MAX".
	Delay string
}

// A Chain is some steps, each of which reads the one before it.
type Chain struct {
	specs []*external.Spec
}

// NewChain checks a chain. For each source of its first step, sampling has the
// distribution of the periods between tuples.
func NewChain(sampling []string, steps ...Step) (*Chain, error) {
	if min(len(steps), len(sampling)) == 0 || max(len(steps), len(sampling)) > inference.MaxChain {
		return nil, fmt.Errorf("window and sampling must be given from 1 to %d times each", inference.MaxChain)
	}
	chain := new(Chain)
	sources := len(sampling)
	for _, step := range steps {
		spec, err := step.spec(sources)
		if err != nil {
			return nil, err
		}
		chain.specs = append(chain.specs, spec)
		sources = 1
	}
	for i, text := range sampling {
		distribution, err := external.ParseSampling(text)
		if err != nil {
			return nil, fmt.Errorf("sampling: %w", err)
		}
		chain.specs[0].Sources[i].Sampling = distribution
	}
	return chain, nil
}

func (s Step) spec(sources int) (*external.Spec, error) {
	spec := external.NewSpec(make([]string, sources)...)
	err := cmp.Or(
		spec.SetSize("window", runtime.Extent{Unit: runtime.Periods, Size: s.Window}),
		spec.SetSize("trigger", runtime.Extent{Unit: runtime.Periods, Size: s.Trigger}),
		spec.SetText("delay", s.Delay),
	)
	if err != nil {
		return nil, err
	}
	return spec, spec.Finish()
}

// WriteEstimate predicts how accurately each method will infer the chain's lineage, and
// writes that as "text" or "json".
func (c *Chain) WriteEstimate(w io.Writer, format string) error {
	if len(c.specs) == 0 {
		return errors.New("a Chain must come from NewChain")
	}
	estimate, err := inference.EstimateChain(c.specs)
	switch {
	case err != nil:
		return err
	case format == "text":
		return report.WriteEstimate(w, estimate)
	case format == "json":
		return json.NewEncoder(w).Encode(estimate)
	}
	return errFormat(format)
}

// Reproduce writes the tables of Huq, Apers and Wombacher's "Probabilistic Inference of
// Fine-Grained Data Provenance", with the figures of seeded simulations beside theirs.
func Reproduce(ctx context.Context, w io.Writer, seed uint64) error { return paper.Write(ctx, w, seed) }
