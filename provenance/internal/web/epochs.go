package web

import (
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/provenance/internal/replay"
	"github.com/surmise-spe/surmise/runtime"
)

// An epochAnswer says from where on a diagram ran.
type epochAnswer struct {
	moment
	Number int `json:"number"`
	// Index counts the stored periods before it.
	Index int64 `json:"index"`
}

// epochs lists those that have stored periods.
func (s *scene) epochs(o outline) ([]epochAnswer, error) {
	list := []epochAnswer{}
	whole := o.whole()
	for _, e := range s.archive.Epochs {
		var index int64
		if e.First > whole.first {
			before, err := o.index(e.First - 1)
			if err != nil {
				return nil, err
			}
			index = before + 1
		}
		period, err := o.at(index)
		if err != nil {
			return nil, err
		}
		if index < whole.periods && s.archive.At(period) == e {
			list = append(list, epochAnswer{*s.moment(period), e.Number, index})
		}
	}
	return list, nil
}

// absent returns those of some columns that a relation did not have in the diagram that ran a period.
func (s *scene) absent(id runtime.ID, period int64, columns tuple.Schema) []int {
	had := s.archive.ViewAt(period).Relations[id].Schema
	if len(had) == 0 {
		return nil
	}
	return replay.Lacking(had, columns)
}
