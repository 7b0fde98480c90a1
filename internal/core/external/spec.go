// Package external declares a step that another program ran: its coarse-grained
// provenance, from which package provenance infers the inputs behind each output.
package external

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/surmise-spe/surmise/runtime"
)

// MaxSize is the largest window or trigger, in periods or rows.
const MaxSize = 1_000_000

// A Method is a way of finding an output's inputs.
type Method string

// The methods.
const (
	// Explicit follows edges that the other program recorded.
	Explicit Method = "explicit"
	// Basic takes the window that ends at the output's own time.
	Basic Method = "basic"
	// Adaptive shifts that window by the best offset for the α, β and δ seen in the logs.
	Adaptive Method = "adaptive"
	// Probabilistic shifts it by the best offset for the declared λ and δ.
	Probabilistic Method = "probabilistic"
	// Aligned recovers the trigger's phase from the output log and snaps to it.
	Aligned Method = "aligned"
)

// A Spec is the coarse-grained provenance of another program's step. Make one
// with NewSpec, give it each option with SetSize or SetText, and call Finish.
type Spec struct {
	Sources []Source
	Trigger runtime.Extent
	Ratio   runtime.Ratio
	Method  Method
	// Delay is δ, if it is known.
	Delay Distribution
	// For Explicit, Edges names the output's column that lists its inputs, and
	// ID the inputs' column whose values it lists.
	Edges, ID string

	shared Source // options given for all sources at once
}

// A Source is one input of a step.
type Source struct {
	Name   string
	Window runtime.Extent
	// Sampling is λ, if it is known.
	Sampling Distribution
}

// NewSpec returns a spec with no options yet, for a step over the named streams.
func NewSpec(sources ...string) *Spec {
	s := &Spec{Ratio: runtime.ManyToOne, Method: Aligned}
	for _, name := range sources {
		s.Sources = append(s.Sources, Source{Name: name})
	}
	return s
}

// SetSize sets an option whose value is a number of periods or rows: window,
// window_SOURCE or trigger.
func (s *Spec) SetSize(option string, size runtime.Extent) error {
	name, source, err := s.resolve(option)
	switch {
	case err != nil:
		return err
	case name != "window" && name != "trigger":
		return fmt.Errorf("%s takes text in quotes", option)
	case size.Size < 1 || size.Size > MaxSize:
		return fmt.Errorf("%s must be from 1 to %d %s", option, MaxSize, size.Unit)
	case name == "window":
		source.Window = size
	default:
		s.Trigger = size
	}
	return nil
}

// SetText sets an option whose value is text: ratio, method, sampling,
// sampling_SOURCE, delay, edges or id.
func (s *Spec) SetText(option, text string) error {
	name, source, err := s.resolve(option)
	if err != nil {
		return err
	}
	switch name {
	case "ratio":
		s.Ratio, err = oneOf(text, runtime.ManyToOne, runtime.OneToOne)
	case "method":
		s.Method, err = oneOf(text, Explicit, Basic, Adaptive, Probabilistic, Aligned)
	case "sampling":
		source.Sampling, err = ParseSampling(text)
	case "delay":
		s.Delay, err = ParseDistribution(text)
	case "edges":
		s.Edges = text
	case "id":
		s.ID = text
	default:
		return fmt.Errorf("%s takes a size, such as 5, 30s or 4 rows", option)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", option, err)
	}
	return nil
}

// ParseSampling reads a distribution of sampling times. Tuples that share a unit
// of time are in a window together or not at all, so gaps of 0 are left out.
func ParseSampling(text string) (Distribution, error) {
	d, err := ParseDistribution(text)
	if err != nil {
		return nil, err
	}
	if d.Max() == 0 {
		return nil, errors.New("some gap between tuples must be 1 or more")
	}
	d[0] = 0
	return Normalise(d), nil
}

// resolve splits an option into its plain name and the source that it is for.
func (s *Spec) resolve(option string) (string, *Source, error) {
	options := []string{"window", "trigger", "ratio", "method", "sampling", "delay", "edges", "id"}
	name, suffix, suffixed := strings.Cut(option, "_")
	name = strings.ToLower(name)
	if !slices.Contains(options, name) || suffixed && name != "window" && name != "sampling" {
		return "", nil, fmt.Errorf("unknown option %s; an external step takes %s", option, strings.Join(options, ", "))
	}
	if !suffixed {
		return name, &s.shared, nil
	}
	for i := range s.Sources {
		if strings.EqualFold(s.Sources[i].Name, suffix) {
			return name, &s.Sources[i], nil
		}
	}
	return "", nil, fmt.Errorf("%s: %s is not a source of this step", option, suffix)
}

func oneOf[T ~string](text string, choices ...T) (T, error) {
	var names []string
	for _, choice := range choices {
		if strings.EqualFold(text, string(choice)) {
			return choice, nil
		}
		names = append(names, string(choice))
	}
	return "", fmt.Errorf("%.40q is not one of %s", text, strings.Join(names, ", "))
}

// Finish fills in the defaults and reports options that are missing or do not
// go together. A trigger that is not given equals the first window.
func (s *Spec) Finish() error {
	if len(s.Sources) == 0 {
		return errors.New("an external step needs a source")
	}
	if s.Ratio == runtime.OneToOne {
		if err := s.finishOneToOne(); err != nil {
			return err
		}
	}
	for i := range s.Sources {
		if err := s.finishSource(&s.Sources[i]); err != nil {
			return err
		}
	}
	if s.Trigger.Size == 0 {
		s.Trigger = s.Sources[0].Window
	}
	switch {
	case s.Method == Explicit && (s.Edges == "" || s.ID == ""):
		return errors.New(
			"the explicit method needs edges, the output's column that lists its inputs, and id, the inputs' column that it lists",
		)
	case s.Method != Explicit && (s.Edges != "" || s.ID != ""):
		return errors.New(`edges and id go with method: "explicit"`)
	case s.Method == Probabilistic && s.Trigger.Unit == runtime.Periods && s.Delay == nil:
		return errors.New(`the probabilistic method needs a delay, such as "poisson:1:2"`)
	}
	return nil
}

// finishOneToOne gives a 1:1 step the only window and trigger it can have.
func (s *Spec) finishOneToOne() error {
	row := runtime.Extent{Unit: runtime.Rows, Size: 1}
	sizes := []runtime.Extent{s.shared.Window, s.Trigger}
	for _, source := range s.Sources {
		sizes = append(sizes, source.Window)
	}
	if slices.ContainsFunc(sizes, func(e runtime.Extent) bool { return e.Size != 0 && e != row }) {
		return errors.New("a 1:1 step pairs outputs with inputs in order, so it takes no window or trigger")
	}
	s.shared.Window = row
	s.Trigger = row
	return nil
}

func (s *Spec) finishSource(source *Source) error {
	if source.Window.Size == 0 {
		source.Window = s.shared.Window
	}
	if source.Sampling == nil {
		source.Sampling = s.shared.Sampling
	}
	switch {
	case source.Window.Size == 0 && s.Method != Explicit:
		return fmt.Errorf("the step needs a window over %s, such as window: 5 or window: 4 rows", source.Name)
	case s.Method == Probabilistic && source.Window.Unit == runtime.Periods && source.Sampling == nil:
		return fmt.Errorf(`the probabilistic method needs the sampling time of %s, such as sampling: "poisson:2:3"`, source.Name)
	}
	return nil
}
