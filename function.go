package surmise

import (
	"fmt"
	"reflect"
	"time"

	"github.com/surmise-spe/surmise/diagrams"
	"github.com/surmise-spe/surmise/internal/app/binding"
	"github.com/surmise-spe/surmise/internal/core/scalar"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// Scalar is the types that a function may take and return. A time.Time argument is in UTC.
type Scalar interface {
	~bool | ~int | ~int64 | ~float64 | ~string | time.Time
}

// NewFunction makes f available to expressions. Its result must depend on its
// argument alone, and several goroutines may call it at once. A null argument
// gives null without a call, and an error ends the run.
func NewFunction[A, R Scalar](name string, f func(A) (R, error)) Extension {
	return newFunction(name, reflect.ValueOf(f))
}

// NewFunction2 is [NewFunction] for two arguments.
func NewFunction2[A, B, R Scalar](name string, f func(A, B) (R, error)) Extension {
	return newFunction(name, reflect.ValueOf(f))
}

// NewFunction3 is [NewFunction] for three arguments.
func NewFunction3[A, B, C, R Scalar](name string, f func(A, B, C) (R, error)) Extension {
	return newFunction(name, reflect.ValueOf(f))
}

func newFunction(name string, f reflect.Value) Extension {
	function := &scalar.Function{Name: name, Result: binding.TypeOf(f.Type().Out(0))}
	for param := range f.Type().Ins() {
		function.Params = append(function.Params, binding.TypeOf(param))
	}
	function.Apply = func(args []tuple.Value, dict *tuple.Dictionary) (tuple.Value, error) {
		in := make([]reflect.Value, len(args))
		for i, v := range args {
			in[i] = reflect.New(f.Type().In(i)).Elem()
			if err := binding.Decode(in[i], v, function.Params[i], dict, time.UTC); err != nil {
				return tuple.Null, err
			}
		}
		out := f.Call(in)
		if err, failed := reflect.TypeAssert[error](out[1]); failed {
			return tuple.Null, err
		}
		return binding.Encode(out[0], function.Result, dict)
	}
	return newExtension(func(all *diagrams.Extensions) error {
		if f.IsNil() {
			return fmt.Errorf("the function %s is nil", name)
		}
		all.Functions = append(all.Functions, function)
		return nil
	})
}
