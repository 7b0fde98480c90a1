package embedded

import (
	"errors"

	"github.com/surmise-spe/surmise/diagrams"
)

// Register gathers what the extensions of package surmise add to the language.
func Register[E interface{ inside() *Extension }](extensions []E) (diagrams.Extensions, error) {
	all := diagrams.Extensions{Operators: make(map[string]diagrams.Operator)}
	for _, e := range extensions {
		register := e.inside()
		if register == nil {
			return all, errors.New("an Extension must come from NewFunction or NewOperator")
		}
		if err := (*register)(&all); err != nil {
			return all, err
		}
	}
	return all, nil
}
