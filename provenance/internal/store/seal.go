package store

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"

	"github.com/surmise-spe/surmise/provenance/internal/store/block"
)

// SQLite does not notice a flipped bit in a key or a value. So every value is
// checked, and every frame is tied to the keys under which it was filed.

// seal returns a frame followed by its keys.
func seal(frame []byte, keys ...int64) []byte {
	frame = frame[:len(frame):len(frame)]
	for _, key := range keys {
		frame = binary.AppendVarint(frame, key)
	}
	return frame
}

// unseal undoes seal. It gives nil, which no decoder accepts, for other keys.
func unseal(data []byte, keys ...int64) []byte {
	if frame, ok := bytes.CutSuffix(data, seal(nil, keys...)); ok {
		return frame
	}
	return nil
}

// loadFrame returns the sealed frame that a query finds by its keys.
func (d database) loadFrame(query string, keys ...int64) ([]byte, error) {
	args := make([]any, len(keys))
	for i, key := range keys {
		args[i] = key
	}
	var data []byte
	err := d.db.QueryRow(query, args...).Scan(&data)
	return unseal(data, keys...), err
}

func checksum(text string) uint32 { return crc32.ChecksumIEEE([]byte(text)) }

func verify(what, text string, sum uint32) error {
	if checksum(text) != sum {
		return fmt.Errorf("%w: the %s fails its checksum", block.ErrDamaged, what)
	}
	return nil
}
