package mqtt

import (
	"encoding/binary"
	"encoding/json"
	"hash/fnv"
	"slices"

	"github.com/eclipse/paho.golang/packets"
)

// A position is what a stored run keeps of its session. Its JSON is part of the
// store's format. The first release stored Marks alone, as they are.
type position struct {
	// Filter is what the session is subscribed to.
	Filter string `json:"filter"`
	Marks  []byte `json:"marks"`
}

func readPosition(stored []byte) position {
	var p position
	if json.Unmarshal(stored, &p) != nil {
		return position{Marks: stored}
	}
	return p
}

const markSize = 8

// A mark is a hash of a message and its packet number.
type mark [markSize]byte

func markOf(m *packets.Publish) mark {
	hash := fnv.New64a()
	hash.Write(binary.BigEndian.AppendUint16(nil, m.PacketID))
	hash.Write([]byte(m.Topic))
	hash.Write(m.Payload)
	return mark(hash.Sum(nil))
}

// A ledger recognises the messages that come twice. If a connection or the run dies
// between storing a message and acknowledging it, the broker sends it again, before
// any new one and with the same packet number. So the ledger keeps a mark of each
// message until the broker is known to have its acknowledgement.
type ledger struct {
	// inherited are the marks of earlier connections, until a new message comes.
	inherited map[mark]bool
	// unconfirmed are those of this connection, oldest first.
	unconfirmed []entry
}

type entry struct {
	mark mark
	// ping is the number of the first ping after its acknowledgement, or 0 until that is sent.
	ping int64
}

func newLedger(marks []byte) ledger {
	l := ledger{inherited: map[mark]bool{}}
	for piece := range slices.Chunk(marks, markSize) {
		if len(piece) == markSize {
			l.inherited[mark(piece)] = true
		}
	}
	return l
}

// add records a message, and reports whether it has come before.
func (l *ledger) add(m *packets.Publish) (repeated bool) {
	added := markOf(m)
	l.unconfirmed = append(l.unconfirmed, entry{mark: added})
	if l.inherited[added] {
		delete(l.inherited, added)
		return true
	}
	l.inherited = nil
	return false
}

// acknowledged notes that all messages so far were acknowledged before the given ping.
func (l *ledger) acknowledged(ping int64) {
	for i := len(l.unconfirmed) - 1; i >= 0 && l.unconfirmed[i].ping == 0; i-- {
		l.unconfirmed[i].ping = ping
	}
}

// confirm forgets the messages that were acknowledged before a ping that has been answered.
func (l *ledger) confirm(pongs int64) {
	l.unconfirmed = slices.DeleteFunc(l.unconfirmed, func(e entry) bool { return e.ping != 0 && e.ping <= pongs })
}

func (l *ledger) marks() []byte {
	var all []byte
	for inherited := range l.inherited {
		all = append(all, inherited[:]...)
	}
	for _, e := range l.unconfirmed {
		all = append(all, e.mark[:]...)
	}
	return all
}

// A sequence watches packet numbers for messages that the broker has dropped. MQTT
// has no way to tell a client so, but Mosquitto numbers a message before it finds
// the queue full. Other brokers number as they please, so a gap is believed only
// after a long run without one.
type sequence struct {
	last     uint16
	unbroken int
}

// dropped returns how many messages seem to be missing before the given one.
func (s *sequence) dropped(number uint16) int {
	const numbers = 1<<16 - 1 // there is no packet 0
	const convincing = 100
	gap := (int(number) - int(s.last) - 1 + numbers) % numbers
	s.last = number
	if gap == 0 {
		s.unbroken++
		return 0
	}
	// A broker that reuses numbers steps back to one that it has just given out.
	believed := s.unbroken >= convincing && gap < numbers-min(s.unbroken+1, inFlight)
	s.unbroken = 0
	if !believed {
		return 0
	}
	return gap
}
