package block

import (
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/probops"
)

// An extra is a figure that a batch may hold for each tuple, beside its columns.
type extra struct {
	// usual is the figure of every tuple in a batch for which get returns nil.
	usual float64
	get   func(*tuple.Batch) []float64
	set   func(*tuple.Batch, []float64)
}

// extras lists probabilities, margins and fix-up marks, in the order written.
func extras() [3]extra {
	return [...]extra{
		{
			usual: 1,
			get:   func(b *tuple.Batch) []float64 { return b.Events.Probabilities() },
			set:   func(b *tuple.Batch, p []float64) { b.Events = new(probops.Mint).Events(p, nil) },
		},
		{
			get: func(b *tuple.Batch) []float64 { return b.Margins },
			set: func(b *tuple.Batch, margins []float64) { b.Margins = margins },
		},
		{get: fixUpMarks, set: markFixUps},
	}
}

func fixUpMarks(b *tuple.Batch) []float64 {
	if b.FixUps == nil {
		return nil
	}
	marks := make([]float64, b.Len)
	for row, added := range b.FixUps {
		if added {
			marks[row] = 1
		}
	}
	return marks
}

func markFixUps(b *tuple.Batch, marks []float64) {
	b.FixUps = make([]bool, b.Len)
	for row, mark := range marks {
		b.FixUps[row] = mark != 0
	}
}
