package block

import (
	"errors"
	"fmt"
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/surmise-spe/surmise/internal/core/snapshot"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// ErrDamaged means that bytes are not what this package wrote.
var ErrDamaged = errors.New("a block is damaged")

const (
	window = 1 << 20
	// maxExpanded keeps a damaged length from exhausting memory.
	maxExpanded = 1 << 32
)

// The constructors fail only on bad options, and these are constant.
var (
	compressor = sync.OnceValue(func() *zstd.Encoder {
		encoder, _ := zstd.NewWriter(
			nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(window),
			zstd.WithZeroFrames(true),
		)
		return encoder
	})
	expander = sync.OnceValue(func() *zstd.Decoder {
		decoder, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(maxExpanded))
		return decoder
	})
)

// Compress returns data as one Zstandard frame, with a checksum.
func Compress(data []byte) []byte { return compressor().EncodeAll(data, nil) }

// Read expands a frame and has read decode it. Strings go into dict.
func Read(frame []byte, dict *tuple.Dictionary, read func(*snapshot.Decoder)) error {
	if len(frame) == 0 {
		return fmt.Errorf("%w: it is missing or misfiled", ErrDamaged)
	}
	data, err := expander().DecodeAll(frame, nil)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	decoder := snapshot.NewDecoder(data, dict)
	read(decoder)
	if decoder.Err() != nil {
		return ErrDamaged
	}
	return nil
}

// Pack returns a batch as a frame that depends on no other. Equal batches give
// equal frames.
func Pack(b *tuple.Batch) []byte {
	encoder := snapshot.NewEncoder(b.Dict)
	encoder.Batch(b)
	return Compress(encoder.Data())
}

// Unpack undoes [Pack].
func Unpack(frame []byte, schema tuple.Schema, dict *tuple.Dictionary) (b *tuple.Batch, err error) {
	err = Read(frame, dict, func(d *snapshot.Decoder) { b = d.Batch(schema) })
	return b, err
}
