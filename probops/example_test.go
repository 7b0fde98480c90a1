package probops_test

import (
	"context"
	"fmt"

	"github.com/surmise-spe/surmise/probops"
)

// Ann is in the lab or the office, and Bob may be in the lab.
func ExampleSolver() {
	var mint probops.Mint
	seen := mint.Events([]float64{0.6, 0.3, 0.5}, []int32{0, 0, -1})
	annInLab := seen.At(0)
	annInOffice := seen.At(1)
	bobInLab := seen.At(2)

	s := probops.NewSolver(context.Background())
	labUsed := s.Or(seen, []int32{0, 2})
	fmt.Printf("Ann is in both: %.2f\n", s.And(annInLab, annInOffice).P())
	fmt.Printf("the lab is used: %.2f\n", labUsed.P())
	fmt.Printf("but not by Bob: %.2f\n", s.And(labUsed, probops.Not(bobInLab)).P())
	// Output:
	// Ann is in both: 0.00
	// the lab is used: 0.80
	// but not by Bob: 0.30
}
