// Package prismtest helps tests to compare runs on Prism with the local engine's.
package prismtest

import (
	"bytes"
	"errors"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/surmise-spe/surmise/beam/internal/isolation"
	"github.com/surmise-spe/surmise/connectors"
	"github.com/surmise-spe/surmise/diagrams"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/runtime"
)

// NeedIsolation ends a test unless Prism's job server would be out of the network's reach.
func NeedIsolation(t *testing.T) {
	t.Helper()
	err := isolation.Check()
	if err == nil {
		return
	}
	stop := t.Skipf
	if os.Getenv("SURMISE_TEST_ALL") == "1" {
		stop = t.Fatalf
	}
	stop("Prism listens on all interfaces, and %v; run .ci/beam, which gives it a network of its own", err)
}

// Compare checks the CSV rows of each output, by name, against a local run's.
func Compare(t *testing.T, d *diagrams.Diagram, local []*runtime.Period, got map[string]string) {
	t.Helper()
	for _, out := range d.Outputs {
		relation := d.Graph.Relations[out.Relation]
		var want bytes.Buffer
		w, err := connectors.NewWriter(&want, relation, connectors.WriteOptions{Format: endpoint.CSV, Append: true})
		if err != nil {
			t.Fatal(err)
		}
		for _, p := range local {
			if p.Phase != runtime.History {
				err = errors.Join(err, w.Write(p.Batches[relation.ID], ""))
			}
		}
		if err := errors.Join(err, w.Close()); err != nil || want.Len() == 0 {
			t.Fatalf("the local run gave %d bytes of %s: %v", want.Len(), relation.Name, err)
		}
		if diff := cmp.Diff(sorted(want.String()), sorted(got[relation.Name]), cmp.Comparer(sameRow)); diff != "" {
			t.Errorf("%s (-local +Beam):\n%s", relation.Name, diff)
		}
	}
}

func sorted(rows string) []string { return slices.Sorted(strings.Lines(rows)) }

// rounding is how far figures may differ for having been summed in another order.
const rounding = 1e-12

func sameRow(a, b string) bool {
	cells := func(row string) []string { return strings.Split(strings.TrimSpace(row), ",") }
	return slices.EqualFunc(cells(a), cells(b), func(a, b string) bool {
		x, errX := strconv.ParseFloat(a, 64)
		y, errY := strconv.ParseFloat(b, 64)
		return a == b || errX == nil && errY == nil && math.Abs(x-y) <= rounding
	})
}
