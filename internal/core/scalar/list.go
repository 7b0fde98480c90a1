package scalar

// A list is a value that no column can hold. It passes from one function to
// another inside a program of expr's, and never reaches a kernel.

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// listBit marks the type of a list. Its other bits are the type of the elements.
const listBit tuple.Type = 1 << 7

// maxWritten is the most elements that are written between brackets.
const maxWritten = 1000

func listOf(t tuple.Type) tuple.Type { return t | listBit }

func isList(t tuple.Type) bool { return t&listBit != 0 }

// IsList reports whether e is a list, which only [Builder.Call] may be given.
func (e *Expr) IsList() bool { return isList(e.Type) }

func typeName(t tuple.Type) string {
	if isList(t) {
		return "list of " + (t &^ listBit).String() + "s"
	}
	return t.String()
}

// List returns the list of those of the elements that are not null.
func (b *Builder) List(elements ...*Expr) (*Expr, error) {
	if len(elements) == 0 || len(elements) > maxWritten {
		return nil, fmt.Errorf("a list has from 1 to %d elements", maxWritten)
	}
	elements, err := b.unify("list", elements)
	if err != nil {
		return nil, err
	}
	t := elements[0].Type
	if t == tuple.Tick {
		t = tuple.Float
	}
	if !slices.Contains(ordered, t) {
		return nil, errors.New("a list holds numbers, strings, times or durations")
	}
	names := make([]string, len(elements))
	for i := range names {
		names[i] = placeholder(i)
	}
	f := &Function{
		Params:     slices.Repeat([]tuple.Type{t}, len(elements)),
		Result:     listOf(t),
		formula:    "filter([" + strings.Join(names, ", ") + "], # != nil)",
		takesNulls: true,
	}
	return b.overload([]*Function{f}, elements)
}
