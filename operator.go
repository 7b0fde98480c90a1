package surmise

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/surmise-spe/surmise/diagrams"
	"github.com/surmise-spe/surmise/internal/app/binding"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// A Spec says how an operator's results depend on its input. The engine keeps
// the window by it, and lineage finds a result's inputs by it.
type Spec struct {
	// Window is how many periods, ending with the current one, a call is given.
	Window int
	// Every is how many periods pass between calls. If it is 0, it is Window.
	Every int
	Ratio Ratio
}

// A Ratio says how many input tuples make how many results.
type Ratio string

// The ratios.
const (
	OneToOne  Ratio = Ratio(runtime.OneToOne)
	ManyToOne Ratio = Ratio(runtime.ManyToOne)
	// ManyToMany is a join's ratio. With a window that slides by one period, the
	// operator is called, as a join is, only when a tuple has just arrived.
	ManyToMany Ratio = Ratio(runtime.ManyToMany)
)

// maxWindow is far more periods than a run has, and far from overflow.
const maxWindow = 1 << 30

// NewOperator adds an operator to the language, to be used as
//
//	node = Name(input, argument: value, ...)
//
// The fields of In are the columns that the input must have, and those of Out
// are the columns of the result. The fields of Args, which may be struct{}, are
// the arguments: a pointer is optional, and a slice is a list.
//
// apply is given the window's tuples, oldest period first. It must keep no
// state, read no clock and return its results in a repeatable order. It gives
// each result the event under which that exists, which also tells lineage what
// the result came from; a result with the zero Event came from the whole window.
// A result's time is the period's start, unless Out has the time column.
func NewOperator[In, Args, Out any](
	name string, spec Spec, apply func(in []Tuple[In], args Args) ([]Tuple[Out], error),
) Extension {
	return newOperator(name, spec, []reflect.Type{reflect.TypeFor[In]()}, func(f *firing, args Args) ([]Tuple[Out], error) {
		in, err := tuplesOf[In](f, 0)
		if err != nil {
			return nil, err
		}
		return apply(in, args)
	})
}

// NewOperator2 is [NewOperator] for two inputs, of which one may be a table.
func NewOperator2[Left, Right, Args, Out any](
	name string, spec Spec, apply func(left []Tuple[Left], right []Tuple[Right], args Args) ([]Tuple[Out], error),
) Extension {
	rowTypes := []reflect.Type{reflect.TypeFor[Left](), reflect.TypeFor[Right]()}
	return newOperator(name, spec, rowTypes, func(f *firing, args Args) ([]Tuple[Out], error) {
		left, leftErr := tuplesOf[Left](f, 0)
		right, rightErr := tuplesOf[Right](f, 1)
		if err := cmp.Or(leftErr, rightErr); err != nil {
			return nil, err
		}
		return apply(left, right, args)
	})
}

func newOperator[Args, Out any](
	name string, spec Spec, rowTypes []reflect.Type, apply func(*firing, Args) ([]Tuple[Out], error),
) Extension {
	check := func(inputs []runtime.Relation, arguments []diagrams.Argument) (runtime.Plan, tuple.Schema, error) {
		plan := &customPlan{spec: spec.lower(name, inputs)}
		var args Args
		var err error
		plan.spec.Parameters, err = binding.Arguments(reflect.ValueOf(&args).Elem(), arguments)
		if err != nil {
			return nil, nil, err
		}
		plan.apply = func(f *firing) error {
			results, err := apply(f, args)
			if err != nil {
				return err
			}
			return emit(f, results)
		}
		schema, err := plan.bind(inputs, rowTypes, reflect.TypeFor[Out]())
		return plan, schema, err
	}
	return newExtension(func(all *diagrams.Extensions) error {
		if all.Operators[name] != nil {
			return fmt.Errorf("there are two operators named %s", name)
		}
		if err := spec.check(); err != nil {
			return fmt.Errorf("the spec of %s: %w", name, err)
		}
		all.Operators[name] = check
		return nil
	})
}

func (s Spec) check() error {
	switch {
	case s.Window < 1 || s.Window > maxWindow:
		return fmt.Errorf("the Window must be from 1 to %d periods", maxWindow)
	case s.Every < 0 || s.Every > maxWindow:
		return fmt.Errorf("the Every must be from 0 to %d periods", maxWindow)
	case !slices.Contains([]Ratio{OneToOne, ManyToOne, ManyToMany}, s.Ratio):
		return errors.New("the Ratio must be OneToOne, ManyToOne or ManyToMany")
	}
	return nil
}

func (s Spec) lower(name string, inputs []runtime.Relation) runtime.Spec {
	spec := runtime.Spec{
		Operator: name,
		Trigger:  runtime.Extent{Unit: runtime.Periods, Size: int64(cmp.Or(s.Every, s.Window))},
		Ratio:    runtime.Ratio(s.Ratio),
	}
	for _, input := range inputs {
		window := runtime.Extent{Unit: runtime.WholeTable}
		if isStream(input) {
			window = runtime.Extent{Unit: runtime.Periods, Size: int64(s.Window)}
		}
		spec.Windows = append(spec.Windows, window)
	}
	return spec
}

func isStream(r runtime.Relation) bool { return r.Kind != runtime.Table }
