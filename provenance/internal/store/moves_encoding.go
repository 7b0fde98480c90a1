package store

import (
	"github.com/surmise-spe/surmise/internal/core/snapshot"
	"github.com/surmise-spe/surmise/provenance/internal/store/block"
)

// textFields are the fields of a move that are text, in the order in which they are stored.
var textFields = []func(*Move) *string{
	func(m *Move) *string { return &m.Stream },
	func(m *Move) *string { return &m.Partition },
	func(m *Move) *string { return &m.Name },
	func(m *Move) *string { return &m.Place },
}

// encodeMoves writes moves field by field, with each period as the step from the one before.
func encodeMoves(moves []Move) []byte {
	e := snapshot.NewEncoder(nil)
	e.Len(len(moves))
	previous := int64(0)
	for _, move := range moves {
		e.Int(move.Period - previous)
		previous = move.Period
	}
	for _, move := range moves {
		e.Int(int64(move.Percent))
	}
	for _, field := range textFields {
		encodeTexts(e, moves, field)
	}
	return block.Compress(e.Data())
}

// encodeTexts writes the different texts of a field, and then each move's number among
// them. That counts from 1, and is 0 for the next that has not appeared yet.
func encodeTexts(e *snapshot.Encoder, moves []Move, field func(*Move) *string) {
	var texts []string
	known := map[string]uint64{}
	numbers := make([]uint64, len(moves))
	for i := range moves {
		text := *field(&moves[i])
		if i > 0 && numbers[i-1] != 0 && text == texts[numbers[i-1]-1] {
			numbers[i] = numbers[i-1]
			continue
		}
		numbers[i] = known[text]
		if numbers[i] == 0 {
			texts = append(texts, text)
			known[text] = uint64(len(texts))
		}
	}
	e.Len(len(texts))
	for _, text := range texts {
		e.Bytes([]byte(text))
	}
	for _, number := range numbers {
		e.Uint(number)
	}
}

func decodeMoves(d *snapshot.Decoder) []Move {
	moves := make([]Move, d.Len())
	period := int64(0)
	for i := range moves {
		period += d.Int()
		moves[i].Period = period
	}
	for i := range moves {
		moves[i].Percent = int8(d.Int())
	}
	for _, field := range textFields {
		decodeTexts(d, moves, field)
	}
	return moves
}

func decodeTexts(d *snapshot.Decoder, moves []Move, field func(*Move) *string) {
	texts := make([]string, d.Len())
	for i := range texts {
		texts[i] = string(d.Bytes())
	}
	appeared := uint64(0)
	for i := range moves {
		number := d.Uint()
		if number == 0 {
			appeared++
			number = appeared
		}
		if number > uint64(len(texts)) {
			d.Fail(block.ErrDamaged)
			return
		}
		*field(&moves[i]) = texts[number-1]
	}
}
