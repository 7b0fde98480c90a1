package lineage

import (
	"context"
	"fmt"
	"slices"
	"sort"
	"strings"
	"unicode"

	"github.com/surmise-spe/surmise/provenance/internal/inference"
	"github.com/surmise-spe/surmise/provenance/internal/store"
	"github.com/surmise-spe/surmise/runtime"
)

// A recordedCrossing follows the edges that a step wrote into its own output:
// the explicit method.
type recordedCrossing struct {
	findings map[runtime.Ref]finding
	readers  map[runtime.Ref][]runtime.Ref
	expired  bool
}

func newRecordedCrossing(ctx context.Context, a *Archive, step externalStep, status store.Status) (*recordedCrossing, error) {
	eachValue := func(id runtime.ID, column string, visit func(runtime.Ref, string)) error {
		c := a.Graph.Relations[id].Schema.Index(column)
		for slice, err := range a.Slices(ctx, a.Graph.Relations[id], status.First, status.Next, nil) {
			if err != nil {
				return err
			}
			for row := range slice.Len {
				visit(runtime.Ref{Relation: id, Period: slice.Period, Row: int32(row)}, slice.Text(row, c, a.Graph.Clock.Zone))
			}
		}
		return nil
	}

	named := map[string][]runtime.Ref{}
	for _, id := range step.Inputs {
		if err := eachValue(id, step.Spec.ID, func(ref runtime.Ref, name string) { named[name] = append(named[name], ref) }); err != nil {
			return nil, err
		}
	}
	for _, refs := range named {
		sort.SliceStable(refs, func(i, j int) bool { return refs[i].Period < refs[j].Period })
	}
	c := &recordedCrossing{map[runtime.Ref]finding{}, map[runtime.Ref][]runtime.Ref{}, status.Expired}
	return c, eachValue(step.Output, step.Spec.Edges, func(output runtime.Ref, list string) { c.record(output, list, named) })
}

// record resolves an output's list of names. A name that is used again means its
// latest bearer that is not after the output.
func (c *recordedCrossing) record(output runtime.Ref, list string, named map[string][]runtime.Ref) {
	found := finding{answer: inference.Answer{Accuracy: inference.Certain}}
	names := strings.FieldsFunc(list, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`,;|[]"`, r) })
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		refs := named[name]
		n := sort.Search(len(refs), func(i int) bool { return refs[i].Period > output.Period })
		if n == 0 {
			found.answer.Doubt = fmt.Sprintf("it lists %.40q, which no earlier input has", name)
			continue
		}
		if n > 1 && refs[n-2].Period == refs[n-1].Period {
			found.answer.Doubt = fmt.Sprintf("it lists %.40q, which several inputs of one period have", name)
		}
		found.refs = append(found.refs, refs[n-1])
		c.readers[refs[n-1]] = append(c.readers[refs[n-1]], output)
	}
	sort.SliceStable(found.refs, func(i, j int) bool { return found.refs[i].Period < found.refs[j].Period })
	c.findings[output] = found
}

func (c *recordedCrossing) inputs(_ context.Context, output runtime.Ref) (finding, error) {
	found := c.findings[output]
	if c.expired && found.answer.Doubt != "" {
		return found, store.ErrExpired
	}
	return found, nil
}

func (c *recordedCrossing) outputs(_ context.Context, input runtime.Ref) ([]runtime.Ref, error) {
	return c.readers[input], nil
}
