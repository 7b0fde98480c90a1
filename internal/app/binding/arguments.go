package binding

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/surmise-spe/surmise/diagrams"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// Arguments fills a struct from an operator's named arguments, and returns them
// as text. A pointer field is optional, and a slice takes a list.
func Arguments(into reflect.Value, arguments []diagrams.Argument) ([]runtime.Parameter, error) {
	fields, err := Fields(into.Type())
	if err != nil {
		return nil, err
	}
	var parameters []runtime.Parameter
	given := make([]bool, len(fields))
	for _, argument := range arguments {
		i := Index(fields, func(f Field) string { return f.Name }, argument.Name)
		if i < 0 {
			return nil, fmt.Errorf("there is no argument named %s", argument.Name)
		}
		if err := setArgument(into.FieldByIndex(fields[i].Go.Index), argument); err != nil {
			return nil, fmt.Errorf("argument %s: %w", argument.Name, err)
		}
		given[i] = true
		parameters = append(parameters, runtime.Parameter{Name: argument.Name, Value: spelling(argument)})
	}
	for i, f := range fields {
		if !given[i] && f.Go.Type.Kind() != reflect.Pointer {
			return nil, fmt.Errorf("the argument %s is missing", f.Name)
		}
	}
	return parameters, nil
}

func setArgument(field reflect.Value, argument diagrams.Argument) error {
	if field.Kind() != reflect.Slice {
		if argument.IsList {
			return errors.New("it takes one value, not a list")
		}
		return setLiteral(field, argument.Values[0])
	}
	field.Set(reflect.MakeSlice(field.Type(), len(argument.Values), len(argument.Values)))
	for i, literal := range argument.Values {
		if err := setLiteral(field.Index(i), literal); err != nil {
			return err
		}
	}
	return nil
}

func setLiteral(to reflect.Value, literal diagrams.Literal) error {
	dict := tuple.NewDictionary()
	v := literal.Value
	switch {
	case literal.Type == tuple.Unknown && to.Kind() == reflect.Pointer:
		v = tuple.Null
	case literal.Type == tuple.Unknown || !fits(literal.Type, TypeOf(to.Type())):
		return fmt.Errorf("%s is not of type %s", literal.Text, TypeOf(to.Type()))
	case literal.Type == tuple.String:
		v = dict.Intern(literal.Text)
	}
	return Decode(to, v, literal.Type, dict, time.UTC)
}

func spelling(argument diagrams.Argument) string {
	texts := make([]string, len(argument.Values))
	for i, literal := range argument.Values {
		texts[i] = literal.Text
	}
	if argument.IsList {
		return "[" + strings.Join(texts, ", ") + "]"
	}
	return texts[0]
}
