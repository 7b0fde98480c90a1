package solver

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
)

func random(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }

// pick returns k distinct variables out of n.
func pick(r *rand.Rand, n, k int) []int32 {
	var variables []int32
	for len(variables) < min(k, n) {
		v := r.Int32N(int32(n))
		if !slices.Contains(variables, v) {
			variables = append(variables, v)
		}
	}
	return variables
}

// include adds the whole of part to s, over variables of its own.
func include(s, part *System) {
	for i, e := range part.equations {
		variables := slices.Clone(part.Variables(i))
		for k := range variables {
			variables[k] += int32(len(s.Priors))
		}
		s.Add(e.sense, e.bound, variables)
	}
	s.Priors = append(s.Priors, part.Priors...)
}

// exclusions is a system of the paper's section 6.2: readings dealt at random
// to equations. The paper gives no bounds; these are from 1 to half the width.
func exclusions(seed uint64, equations, width, tuples int) *System {
	r := random(seed)
	s := &System{Priors: slices.Repeat([]float64{1}, tuples)}
	for range equations {
		s.Add(AtMost, float64(1+r.IntN(max(1, width/2))), pick(r, tuples, width))
	}
	return s
}

func anyPrior(r *rand.Rand) float64 {
	return []float64{1, 1, 0.5, r.Float64(), r.Float64(), math.Pow(1e-6, r.Float64()), 0}[r.IntN(7)]
}

// loads is a system of sums among counts. A tuple has one amount in all of them, and
// the largest amount can be spread times the smallest. As in the stage, each sum is
// divided by its largest amount.
func loads(seed uint64, size int, spread float64) *System {
	r := random(seed)
	s := new(System)
	amounts := make([]float64, 1+r.IntN(size))
	for v := range amounts {
		amounts[v] = math.Pow(spread, r.Float64())
		s.Priors = append(s.Priors, anyPrior(r))
	}
	for range 1 + r.IntN(size/2) {
		variables := pick(r, len(amounts), 1+r.IntN(6))
		var coefficients []float64
		for _, v := range variables {
			coefficients = append(coefficients, amounts[v])
		}
		floats.Scale(1/floats.Max(coefficients), coefficients)
		bound := floats.Sum(coefficients) * []float64{0, 1, 1.2 * r.Float64(), r.Float64()}[r.IntN(4)]
		switch r.IntN(4) {
		case 0:
			s.Add(AtMost, 1, variables)
		case 1:
			s.AddWeighted(AtMost, bound, variables, coefficients)
		case 2:
			s.AddWeighted(AtLeast, bound, variables, coefficients)
		default:
			s.AddWeighted(AtMost, bound, variables, coefficients)
			s.AddWeighted(AtLeast, bound, variables, coefficients)
		}
	}
	return s
}

// tangle is a small system of every kind of equation. Whole bounds and repeated
// sets of variables make it degenerate; unless it is built around a point that
// meets every equation, it often conflicts too.
func tangle(seed uint64, size int, feasible bool) *System {
	r := random(seed)
	s := new(System)
	n := 1 + r.IntN(size)
	point := make([]float64, n)
	for v := range point {
		s.Priors = append(s.Priors, anyPrior(r))
		point[v] = []float64{0, 1, 0.5, r.Float64()}[r.IntN(4)] * math.Ceil(s.Priors[v])
	}
	var t terms
	for range 1 + r.IntN(size) {
		sense := []Sense{AtMost, AtLeast}[r.IntN(2)]
		if t.variables == nil || t.coefficients != nil || r.IntN(4) > 0 {
			t = terms{variables: pick(r, n, 1+r.IntN(6))}
		}
		bound := []float64{1, 1, 2, 3 * r.Float64(), float64(r.IntN(4))}[r.IntN(5)]
		if sense == AtLeast && r.IntN(3) == 0 {
			t.coefficients = slices.Repeat([]float64{1}, len(t.variables))
			t.coefficients[0] = -[]float64{1, 2, r.Float64(), math.Pow(1e-3, r.Float64())}[r.IntN(4)]
			bound = []float64{0, -r.Float64()}[r.IntN(2)]
		}
		if feasible {
			bound = max(t.sum(point)-float64(sense)*[]float64{0, 0, r.Float64()}[r.IntN(3)], -10)
		}
		if t.coefficients == nil {
			s.Add(sense, bound, t.variables)
		} else {
			s.AddWeighted(sense, bound, t.variables, t.coefficients)
		}
	}
	return s
}

// library is a period under the paper's Examples 1 to 3: every book is in
// exactly one place, a tenth were missed and may be on any of 20 shelves, and
// the shelves have room for the given share of the books.
func library(seed uint64, books, shelves int, room float64) *System {
	r := random(seed)
	s := new(System)
	onShelf := make([][]int32, shelves)
	for book := range books {
		places := []int32{int32(book % shelves)}
		prior := 1.0
		switch r.IntN(10) {
		case 0:
			places = append(places, pick(r, shelves, 19)...)
			slices.Sort(places)
			places = slices.Compact(places)
			prior = 1 / float64(len(places))
		case 1, 2:
			places = append(places, int32((book+1)%shelves))
		}
		variables := span(int32(len(s.Priors)), int32(len(s.Priors)+len(places)))
		for k, shelf := range places {
			onShelf[shelf] = append(onShelf[shelf], variables[k])
			s.Priors = append(s.Priors, prior)
		}
		s.Add(AtMost, 1, variables)
		s.Add(AtLeast, 1, variables)
	}
	for _, variables := range onShelf {
		s.Add(AtMost, room*float64(books/shelves), variables)
	}
	return s
}

// usualPeriod has an at-most-one equation for each book, read by one to three
// antennas, and a slack capacity for each shelf of 100 books.
func usualPeriod(books int) *System {
	r := random(1)
	s := new(System)
	onShelf := make([][]int32, books/100)
	for book := range books {
		first := int32(len(s.Priors))
		for k := range []int{1, 1, 1, 2, 3}[r.IntN(5)] {
			shelf := (book + k) % len(onShelf)
			onShelf[shelf] = append(onShelf[shelf], int32(len(s.Priors)))
			s.Priors = append(s.Priors, 1)
		}
		s.Add(AtMost, 1, span(first, int32(len(s.Priors))))
	}
	for _, variables := range onShelf {
		s.Add(AtMost, 150, variables)
	}
	return s
}

// parking is a lot of rows by spots, with a car for each spot. A car is read by its own
// spot, by the next few in its row, and by the one in the next row. Each car is in at
// most one place, or in exactly one, and each spot holds at most one car.
func parking(rows, spots, readers int, exactlyOne bool) *System {
	s := new(System)
	inSpot := make([][]int32, rows*spots)
	for car := range inSpot {
		var places []int32
		read := func(spot int) {
			variable := int32(len(s.Priors))
			s.Priors = append(s.Priors, 1)
			places = append(places, variable)
			inSpot[spot] = append(inSpot[spot], variable)
		}
		for next := range min(readers, spots-car%spots) {
			read(car + next)
		}
		if car+spots < len(inSpot) {
			read(car + spots)
		}
		s.Add(AtMost, 1, places)
		if exactlyOne {
			s.Add(AtLeast, 1, places)
		}
	}
	for _, variables := range inSpot {
		s.Add(AtMost, 1, variables)
	}
	return s
}

// leaning is a chain of premises that each lean on the next. The last has little support.
func leaning(links int32) *System {
	s := &System{Priors: slices.Repeat([]float64{1}, int(links)+1)}
	for v := range links {
		s.AddWeighted(AtLeast, 0, []int32{v, v + 1}, []float64{-1, 1})
	}
	s.Add(AtMost, 0.25, []int32{links})
	return s
}
