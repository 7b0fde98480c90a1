package replay

// The tuples that a warm-up made of new or changed nodes were never part of the run,
// and have no _id. A window that was warmed up names them all the same. So in a trace
// each is replaced by the real tuples that it was made from.

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/surmise-spe/surmise/provenance/internal/store"
	"github.com/surmise-spe/surmise/runtime"
)

// maxWarmUpTuples is the most whose lineage is kept.
const maxWarmUpTuples = 4_000_000

// A warmUpLineage has the inputs of each tuple that an epoch's warm-up made.
type warmUpLineage struct {
	mu     sync.Mutex
	inputs map[runtime.Ref][][]runtime.Ref
}

// isWarmUp reports whether a tuple, in the epoch's own numbers, existed only in its warm-up.
func (e *Epoch) isWarmUp(a *Archive, ref runtime.Ref) bool {
	if ref.Period < e.WarmUp.From || ref.Period >= e.WarmUp.Progress.Next || e.First == store.Dawn {
		return false
	}
	then := a.Epochs[min(a.At(ref.Period).Number, e.Number-1)]
	return then.Fault != nil || !unchanged(then.Graph, e.Graph.Relations[ref.Relation])
}

// madeInWarmUp returns the epoch whose warm-up a tuple belongs to, or nil if it is a
// real one. State that is kept can carry such a tuple through later epochs.
func (e *Epoch) madeInWarmUp(a *Archive, ref runtime.Ref) *Epoch {
	r := e.Graph.Relations[ref.Relation]
	for _, earlier := range slices.Backward(a.Epochs[:e.Number+1]) {
		if earlier.Fault != nil || !unchanged(earlier.Graph, r) || ref.Period >= earlier.WarmUp.Progress.Next {
			return nil
		}
		if earlier.isWarmUp(a, earlier.ownRef(e, ref)) {
			return earlier
		}
	}
	return nil
}

// ownRef returns a tuple of another epoch's in this one's numbers.
func (e *Epoch) ownRef(other *Epoch, ref runtime.Ref) runtime.Ref {
	ref.Relation = e.own[other.listed[ref.Relation]]
	return ref
}

// bridgeWarmUp rewrites the links of a traced period so that they name only real tuples.
func (e *Epoch) bridgeWarmUp(ctx context.Context, a *Archive, p *runtime.Period) error {
	if e.Number == 0 {
		return nil
	}
	for i := range p.Trace.Links {
		link := &p.Trace.Links[i]
		unreal := func(ref runtime.Ref) bool { return ref.Period < p.Number && e.madeInWarmUp(a, ref) != nil }
		if !slices.ContainsFunc(link.Inputs, unreal) {
			continue
		}
		inputs, whole, err := e.realTuples(ctx, a, link.Inputs, p.Number)
		if err != nil {
			return err
		}
		link.Inputs = inputs
		if !whole {
			detail := "part of its window was warmed up when the diagram was edited, and that cannot be traced"
			p.Trace.Add(runtime.Link{Outputs: link.Outputs, Role: runtime.Input, Detail: detail})
		}
	}
	return nil
}

// realTuples follows tuples back out of warm-ups, and reports whether it could for all.
func (e *Epoch) realTuples(ctx context.Context, a *Archive, refs []runtime.Ref, now int64) (found []runtime.Ref, whole bool, err error) {
	whole = true
	seen := map[runtime.Ref]bool{}
	for queue := slices.Clone(refs); len(queue) > 0; queue = queue[1:] {
		ref := queue[0]
		maker := e.madeInWarmUp(a, ref)
		switch {
		case seen[ref]:
		case maker == nil:
			found = append(found, ref)
		case e.Graph.Relations[ref.Relation].Kind == runtime.Table:
			queue = append(queue, runtime.Ref{Relation: ref.Relation, Period: now, Row: ref.Row})
		default:
			lists, err := maker.inputsInWarmUp(ctx, a, maker.ownRef(e, ref))
			if err != nil {
				return nil, false, err
			}
			whole = whole && lists != nil
			for _, input := range slices.Concat(lists...) {
				queue = append(queue, e.ownRef(maker, input))
			}
		}
		seen[ref] = true
	}
	return found, whole, nil
}

// inputsInWarmUp returns the inputs of the links that made a tuple, or nil if they are not known.
func (e *Epoch) inputsInWarmUp(ctx context.Context, a *Archive, ref runtime.Ref) ([][]runtime.Ref, error) {
	w := &e.warmUp
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.inputs != nil {
		return w.inputs[ref], nil
	}
	inputs := map[runtime.Ref][][]runtime.Ref{}
	h := handover{archive: a, epoch: e.Epoch, traced: true, since: e.WarmUp.From}
	h.observe = func(p *runtime.Period) error {
		for _, link := range p.Trace.Links {
			for _, output := range link.Outputs {
				if len(inputs) < maxWarmUpTuples && e.isWarmUp(a, output) {
					inputs[output] = append(inputs[output], link.Inputs)
				}
			}
		}
		return nil
	}
	if err := h.run(ctx); err != nil && !errors.Is(err, store.ErrExpired) {
		return nil, err
	}
	w.inputs = inputs
	return inputs[ref], nil
}
