package backlog

import (
	"errors"
	"fmt"
	"os"

	"github.com/surmise-spe/surmise/internal/core/snapshot"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// spillRows is about the size of a block on disk. Reading back a shuffled file
// holds one block for each spill.
const spillRows = 1 << 14

// spill merges the runs in memory into one run on disk.
func (b *Backlog) spill() error {
	if b.file == nil {
		file, err := os.CreateTemp("", "surmise-spill-")
		if err != nil {
			return spillError(err)
		}
		// Where an open file can be removed, not even kill -9 leaves it behind.
		b.file = &spillFile{file: file, removed: os.Remove(file.Name()) == nil}
	}
	// Blocks that have other strings than the resident ones carry their text.
	carriesText := len(b.lexicons) > 0
	rows := tuple.NewBatch(b.schema, b.resident.dict)
	merged := &run{next: b.runs[0].next}
	for len(b.runs) > 0 {
		words := b.resident
		if carriesText {
			words = &lexicon{dict: tuple.NewDictionary()}
		}
		rows.Reset(words.dict)
		for len(b.runs) > 0 && rows.Len < spillRows {
			if err := b.takePiece(rows); err != nil {
				return err
			}
		}
		written, err := b.file.write(packBlock(rows, b.clock, words), carriesText)
		if err != nil {
			return err
		}
		merged.rest = append(merged.rest, written)
	}
	b.spilled = append(b.spilled, merged)
	b.memory = 0
	clear(b.lexicons)
	return nil
}

func spillError(err error) error {
	return fmt.Errorf("the input does not fit in memory, nor in a temporary file (set TMPDIR to a folder with room): %w", err)
}

type spillFile struct {
	file    *os.File
	removed bool
	size    int64
}

// An extent is the place of a block in the file.
type extent struct {
	firstPeriod int64
	offset      int64
	size        int
}

func (f *spillFile) write(b *block, withText bool) (extent, error) {
	out := snapshot.NewEncoder(nil)
	out.Len(len(b.periods))
	for i, period := range b.periods {
		out.Int(period)
		out.Int(int64(b.starts[i+1]))
	}
	for _, column := range b.cols {
		out.Int(int64(column.least))
		out.Int(int64(column.width))
		out.Bytes(column.data)
	}
	out.Bool(withText)
	if withText {
		out.Len(b.words.dict.Len())
		for v := range tuple.Value(b.words.dict.Len()) {
			out.Bytes([]byte(b.words.dict.Text(v)))
		}
	}
	written := extent{firstPeriod: b.periods[0], offset: f.size, size: len(out.Data())}
	if _, err := f.file.Write(out.Data()); err != nil {
		return extent{}, spillError(err)
	}
	f.size += int64(written.size)
	return written, nil
}

func (f *spillFile) read(at extent, schema tuple.Schema, resident *lexicon) (*block, error) {
	data := make([]byte, at.size)
	if _, err := f.file.ReadAt(data, at.offset); err != nil {
		return nil, fmt.Errorf("reading back a temporary file: %w", err)
	}
	in := snapshot.NewDecoder(data, nil)
	b := &block{starts: []int32{0}, words: resident}
	for range in.Len() {
		b.periods = append(b.periods, in.Int())
		b.starts = append(b.starts, int32(in.Int()))
	}
	for range schema {
		b.cols = append(b.cols, packed{least: tuple.Value(in.Int()), width: int(in.Int()), data: in.Bytes()})
	}
	if in.Bool() {
		b.words = &lexicon{dict: tuple.NewDictionary()}
		for range in.Len() {
			b.words.dict.InternBytes(in.Bytes())
		}
	}
	return b, in.Err()
}

func (f *spillFile) close() error {
	err := f.file.Close()
	if !f.removed {
		err = errors.Join(err, os.Remove(f.file.Name()))
	}
	return err
}
