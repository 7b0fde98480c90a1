package solver

import (
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A sparse matrix is eliminated whole, so the factors must solve it exactly.
func TestFactorsSolveSparseSystems(t *testing.T) {
	const variables = 60
	for seed := range uint64(50) {
		r := random(seed)
		rows := make([]row, 5+r.IntN(40))
		n := &newton{}
		for range variables {
			n.curvature = append(n.curvature, r.Float64())
		}
		// The oracle is the dense matrix, with an identity for the rows that are not free.
		a := mat.NewDense(len(rows), variables, nil)
		for i := range rows {
			rows[i].variables = pick(r, variables, 1+r.IntN(4))
			isFree := r.IntN(5) > 0
			for _, v := range rows[i].variables {
				coefficient := r.NormFloat64()
				rows[i].coefficients = append(rows[i].coefficients, coefficient)
				if isFree {
					a.Set(i, int(v), coefficient)
				}
			}
			if isFree {
				n.free = append(n.free, int32(i))
				n.ridge = append(n.ridge, 1e-3)
			} else {
				n.ridge = append(n.ridge, 1)
			}
		}
		var matrix mat.Dense
		matrix.Product(a, mat.NewDiagDense(variables, n.curvature), a.T())
		matrix.Add(&matrix, mat.NewDiagDense(len(rows), n.ridge))
		x := make([]float64, len(rows))
		for i := range rows {
			n.diagonal = append(n.diagonal, matrix.At(i, i))
			x[i] = r.NormFloat64()
		}
		var want mat.VecDense
		if err := want.SolveVec(&matrix, mat.NewVecDense(len(x), x)); err != nil {
			t.Fatal(err)
		}

		factors := newCholesky(rows, variables)
		factors.factorise(n)
		factors.solve(x)
		if !floats.EqualApprox(x, want.RawVector().Data, 1e-8) {
			t.Errorf("seed %d: got %v, want %v", seed, x, want.RawVector().Data)
		}
	}
}

// What makes a chain cost linear time is that its factors are no larger than itself.
func TestAChainIsFactorisedWithoutFill(t *testing.T) {
	var solver Solver
	if _, err := solver.Solve(t.Context(), parking(1, 2000, 2, false)); err != nil {
		t.Fatal(err)
	}
	d := solver.duals[0]
	if d.factors == nil || len(d.factors.pivots) != len(d.rows) || len(d.factors.entries) >= len(d.rows) {
		t.Errorf("a chain of %d rows was not eliminated whole and without fill", len(d.rows))
	}
}
