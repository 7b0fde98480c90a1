package inference

import (
	"strings"
	"testing"

	"github.com/surmise-spe/surmise/runtime"

	"github.com/surmise-spe/surmise/internal/core/external"
)

func periods(n int64) runtime.Extent { return runtime.Extent{Unit: runtime.Periods, Size: n} }
func rows(n int64) runtime.Extent    { return runtime.Extent{Unit: runtime.Rows, Size: n} }

// declare makes the spec of a step over sources a, b..., one for each window.
func declare(t *testing.T, trigger runtime.Extent, windows []runtime.Extent, options ...string) *external.Spec {
	t.Helper()
	names := []string{"a", "b", "c"}[:len(windows)]
	spec := external.NewSpec(names...)
	errs := []error{spec.SetSize("trigger", trigger)}
	for i, window := range windows {
		errs = append(errs, spec.SetSize("window_"+names[i], window))
	}
	for _, option := range options {
		name, text, _ := strings.Cut(option, "=")
		errs = append(errs, spec.SetText(name, text))
	}
	for _, err := range append(errs, spec.Finish()) {
		if err != nil {
			t.Fatal(err)
		}
	}
	return spec
}
