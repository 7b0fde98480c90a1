package partition

import (
	"slices"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// previews holds each partition's share of the periods ahead. A period is dealt
// out once, when it comes into sight, and perhaps before its partition has begun.
type previews struct {
	// last is the latest that has been dealt.
	last   runtime.Preview
	shares map[tuple.Value]*share
}

// A share is one partition's previews, in order.
type share struct {
	previews []runtime.Preview
	// rows has, by preview and input, each tuple's row in the whole batch.
	rows [][][]int32
}

// dealAhead deals out the previews that are new.
func (s *sideBySide) dealAhead(ahead []runtime.Preview) {
	known := slices.IndexFunc(ahead, func(p runtime.Preview) bool { return p.Period == s.ahead.last.Period })
	// The engine makes its previews again when a table changes.
	if known < 0 || !slices.Equal(ahead[known].Batches, s.ahead.last.Batches) {
		known = -1
		s.ahead = previews{}
	}
	for _, preview := range ahead[known+1:] {
		s.dealPreview(preview)
		s.ahead.last = preview
	}
}

func (s *sideBySide) dealPreview(whole runtime.Preview) {
	if s.ahead.shares == nil {
		s.ahead.shares = map[tuple.Value]*share{}
	}
	var splitter Splitter
	for input, batch := range whole.Batches {
		if s.env.Inputs[input].Kind == runtime.Table {
			continue
		}
		for group, value := range splitter.Split(batch, s.cols[input]) {
			if s.ahead.shares[value] == nil {
				s.ahead.shares[value] = new(share)
			}
			own := s.ahead.shares[value]
			if len(own.previews) == 0 || own.previews[len(own.previews)-1].Period != whole.Period {
				own.previews = append(own.previews, runtime.Preview{Period: whole.Period, Batches: slices.Clone(s.empty)})
				own.rows = append(own.rows, make([][]int32, len(s.empty)))
			}
			last := len(own.previews) - 1
			own.rows[last][input] = slices.Clone(splitter.Of(int32(group)))
			own.previews[last].Batches[input] = gather(batch, own.rows[last][input])
		}
	}
}

// after returns the previews of the periods after the given one, and forgets the others.
func (s *share) after(period int64) []runtime.Preview {
	if s == nil {
		return nil
	}
	for len(s.previews) > 0 && s.previews[0].Period <= period {
		s.previews[0] = runtime.Preview{}
		s.previews = s.previews[1:]
		s.rows = s.rows[1:]
	}
	return s.previews
}

// wholeRow returns the row in the whole batch of a previewed tuple.
func (s *share) wholeRow(input int, ref runtime.Ref) int32 {
	i := slices.IndexFunc(s.previews, func(p runtime.Preview) bool { return p.Period == ref.Period })
	return s.rows[i][input][ref.Row]
}
