package mqtt

import (
	"encoding/binary"
	"hash/fnv"
	"slices"

	"github.com/eclipse/paho.golang/paho"
)

const markSize = 8

// recent holds a mark of each of the last messages delivered. If a connection or
// the run dies between storing a message and acknowledging it, the broker sends
// it again, first and with the same packet number; this is how it is known.
type recent []byte

func mark(m *paho.Publish) [markSize]byte {
	hash := fnv.New64a()
	hash.Write(binary.BigEndian.AppendUint16(nil, m.PacketID))
	hash.Write([]byte(m.Topic))
	hash.Write(m.Payload)
	return [markSize]byte(hash.Sum(nil))
}

func (r *recent) has(m *paho.Publish) bool {
	wanted := mark(m)
	for held := range slices.Chunk(*r, markSize) {
		if slices.Equal(held, wanted[:]) {
			return true
		}
	}
	return false
}

func (r *recent) add(m *paho.Publish) {
	added := mark(m)
	*r = append(*r, added[:]...)
	*r = (*r)[max(0, len(*r)-inFlight*markSize):]
}

// position is never nil, which tells a resumed run that it has had a session.
func (r *recent) position() []byte { return append([]byte{}, *r...) }
