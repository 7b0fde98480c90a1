package operators

import (
	"github.com/surmise-spe/surmise/internal/core/snapshot"
	"github.com/surmise-spe/surmise/probops"
)

// A matrix takes the weights of some states to those of the states a moment later.
// It has a row for each later state. With no columns it takes anything to zeros.
type matrix struct {
	rows, cols int
	p          []float64
	// events is nil until some cell has one, so that plain numbers cost the collector nothing.
	events []*probops.Event
}

func newMatrix(rows, cols int) matrix {
	return matrix{rows: rows, cols: cols, p: make([]float64, rows*cols)}
}

func diagonal(weights []weight) matrix {
	m := newMatrix(len(weights), len(weights))
	for i, w := range weights {
		m.add(i, i, w)
	}
	return m
}

// cell returns a weight by its position, row after row.
func (m *matrix) cell(i int) weight {
	if m.events == nil {
		return weight{p: m.p[i]}
	}
	return weight{m.p[i], m.events[i]}
}

func (m *matrix) set(i int, w weight) {
	m.p[i] = w.p
	if m.events == nil && w.event != nil {
		m.events = make([]*probops.Event, len(m.p))
	}
	if m.events != nil {
		m.events[i] = w.event
	}
}

// add adds another way from one state to another. The ways exclude each other.
func (m *matrix) add(to, from int, w weight) {
	i := to*m.cols + from
	m.set(i, m.cell(i).or(w))
}

// then returns the matrix that applies m and then later. With no solver they must be independent.
func (m *matrix) then(later *matrix, s *probops.Solver) matrix {
	product := newMatrix(later.rows, m.cols)
	plain := m.events == nil && later.events == nil
	for to := range later.rows {
		sums := product.p[to*m.cols:][:m.cols]
		for via, second := range later.p[to*later.cols:][:later.cols] {
			if second == 0 {
				continue
			}
			for from, first := range m.p[via*m.cols:][:m.cols] {
				if plain {
					sums[from] += float64(first * second) // the conversion rules out a fused multiply-add
				} else if first > 0 {
					product.add(to, from, m.cell(via*m.cols+from).and(later.cell(to*later.cols+via), s))
				}
			}
		}
	}
	return product
}

// widestMargin returns the largest of a cell, which a product with a chain's links would lose.
func (m *matrix) widestMargin() (margin float64) {
	for _, event := range m.events {
		if event != nil {
			margin = max(margin, event.Margin())
		}
	}
	return margin
}

func (m *matrix) encode(e *snapshot.Encoder) {
	e.Uint(uint64(m.rows))
	e.Len(len(m.p))
	for i := range m.p {
		m.cell(i).encode(e)
	}
}

func decodeMatrix(d *snapshot.Decoder) matrix {
	m := matrix{rows: int(d.Uint()), p: make([]float64, d.Len())}
	m.cols = len(m.p) / max(1, m.rows)
	for i := range m.p {
		m.set(i, decodeWeight(d))
	}
	return m
}
