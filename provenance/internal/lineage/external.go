package lineage

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/surmise-spe/surmise/internal/core/external"
	"github.com/surmise-spe/surmise/provenance/internal/inference"
	"github.com/surmise-spe/surmise/provenance/internal/store"
	"github.com/surmise-spe/surmise/runtime"
)

// A bridge carries lineage across the steps that other programs ran.
type bridge struct {
	archive *Archive
	steps   []externalStep

	mu sync.Mutex
	// crossings has a step's crossing by its output, for the store as of status.
	crossings map[runtime.ID]crossing
	status    store.Status
}

// An externalStep is a declared step between Raw relations.
type externalStep struct {
	Output runtime.ID
	Inputs []runtime.ID
	Spec   *external.Spec
}

// A crossing knows the lineage of one step.
type crossing interface {
	// inputs may return a finding together with store.ErrExpired.
	inputs(ctx context.Context, output runtime.Ref) (finding, error)
	outputs(ctx context.Context, input runtime.Ref) ([]runtime.Ref, error)
}

// A finding is the inputs of one output. Of its answer, only the sureness counts.
type finding struct {
	refs   []runtime.Ref
	answer inference.Answer
}

func newBridge(a *Archive) *bridge {
	b := &bridge{archive: a}
	for _, step := range a.Diagram.Externals {
		b.steps = append(b.steps, externalStep(step))
	}
	return b
}

// back returns the links that have a Raw tuple among their outputs.
func (b *bridge) back(ctx context.Context, output runtime.Ref) ([]runtime.Link, error) {
	step, ok := b.maker(output.Relation)
	if !ok {
		return nil, nil
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if err := b.refresh(); err != nil {
		return nil, err
	}
	link, err := b.link(ctx, step, output)
	if !usable(err) {
		return nil, err
	}
	if slices.ContainsFunc(link.Inputs, func(ref runtime.Ref) bool { _, ok := b.maker(ref.Relation); return ok }) {
		whole := inference.Answer{Accuracy: inference.Certain}
		if err := b.weighChain(ctx, output, &whole, map[runtime.Ref]bool{}); err != nil {
			return nil, err
		}
		link.Detail += "; with every step behind it: " + whole.Sureness()
	}
	return []runtime.Link{link}, err
}

// forward returns the links that have a Raw tuple among their inputs.
func (b *bridge) forward(ctx context.Context, input runtime.Ref) ([]runtime.Link, error) {
	var links []runtime.Link
	for _, step := range b.steps {
		if slices.Contains(step.Inputs, input.Relation) {
			more, err := b.forwardThrough(ctx, step, input)
			links = append(links, more...)
			if err != nil {
				return links, err
			}
		}
	}
	return links, nil
}

func (b *bridge) forwardThrough(ctx context.Context, step externalStep, input runtime.Ref) ([]runtime.Link, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if err := b.refresh(); err != nil {
		return nil, err
	}
	c, err := b.crossing(ctx, step)
	if err != nil {
		return nil, err
	}
	outputs, expired := c.outputs(ctx, input)
	if !usable(expired) {
		return nil, expired
	}
	var links []runtime.Link
	for _, output := range outputs {
		link, err := b.link(ctx, step, output)
		if !usable(err) {
			return nil, err
		}
		links = append(links, link)
	}
	return links, expired
}

// usable reports whether an answer that came with err is good as far as it goes.
func usable(err error) bool { return err == nil || errors.Is(err, store.ErrExpired) }

func (b *bridge) link(ctx context.Context, step externalStep, output runtime.Ref) (runtime.Link, error) {
	found, err := b.inputs(ctx, step, output)
	how := fmt.Sprintf("inferred (%s)", step.Spec.Method)
	if step.Spec.Method == external.Explicit {
		how = "as the program recorded"
	}
	if len(found.refs) == 0 {
		how += " to have no inputs"
	}
	return runtime.Link{
		Outputs: []runtime.Ref{output},
		Inputs:  found.refs,
		Role:    runtime.Input,
		Detail:  how + ": " + found.answer.Sureness(),
	}, err
}

func (b *bridge) inputs(ctx context.Context, step externalStep, output runtime.Ref) (finding, error) {
	c, err := b.crossing(ctx, step)
	if err != nil {
		return finding{}, err
	}
	return c.inputs(ctx, output)
}

// weighChain multiplies into whole the accuracy of every inference behind a tuple.
// That errs on the low side, since the mistakes of neighbouring windows can cancel.
func (b *bridge) weighChain(ctx context.Context, ref runtime.Ref, whole *inference.Answer, seen map[runtime.Ref]bool) error {
	step, ok := b.maker(ref.Relation)
	if !ok || seen[ref] {
		return nil
	}
	seen[ref] = true
	found, err := b.inputs(ctx, step, ref)
	if !usable(err) {
		return err
	}
	whole.Accuracy = whole.Accuracy.And(found.answer.Accuracy)
	if found.answer.Assumption != "" {
		whole.Assumption = "what each assumes holds"
	}
	if found.answer.Doubt != "" {
		whole.Doubt = "one of them is"
	}
	for _, input := range found.refs {
		if err := b.weighChain(ctx, input, whole, seen); err != nil {
			return err
		}
	}
	return nil
}

// maker returns the step that wrote a relation, if another program did.
func (b *bridge) maker(id runtime.ID) (externalStep, bool) {
	for _, step := range b.steps {
		if step.Output == id {
			return step, true
		}
	}
	return externalStep{}, false
}

// refresh forgets the crossings if a run has changed the store since they were made.
func (b *bridge) refresh() error {
	status, err := b.archive.Status()
	if b.crossings == nil || status.First != b.status.First || status.Next != b.status.Next {
		b.crossings = map[runtime.ID]crossing{}
		b.status = status
	}
	return err
}

func (b *bridge) crossing(ctx context.Context, step externalStep) (c crossing, err error) {
	if c, ok := b.crossings[step.Output]; ok {
		return c, nil
	}
	if step.Spec.Method == external.Explicit {
		c, err = newRecordedCrossing(ctx, b.archive, step, b.status)
	} else {
		c, err = newInferredCrossing(ctx, b.archive, step, b.status)
	}
	if err == nil {
		b.crossings[step.Output] = c
	}
	return c, err
}
