package mqtt

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/eclipse/paho.golang/packets"

	"github.com/surmise-spe/surmise/connectors/internal/live"
)

const (
	// inboxSize is how many bytes of messages are taken off the wire while the run is
	// busy. A broker drops what a slow client leaves with it, so this is generous.
	inboxSize = 64 << 20
	// packetOverhead is about what a packet costs in memory, beyond its payload.
	packetOverhead = 400
	// silenceLimit is how long a broker may send nothing, though it is pinged.
	silenceLimit = keepAliveSeconds * time.Second * 3 / 2
	// goodbyeTimeout is how long the broker has to read our last packets.
	goodbyeTimeout = time.Second
)

// A connection reads packets as fast as they come, and keeps itself alive.
type connection struct {
	socket   net.Conn
	reader   *bufio.Reader
	version3 bool
	welcome  *packets.Connack

	writing sync.Mutex
	// pings and pongs are counted. The broker has dealt with all that was sent before
	// a ping once it has answered that.
	pings, pongs atomic.Int64
	// probe is the number of a ping whose answer goes to the inbox.
	probe atomic.Int64

	running sync.WaitGroup
	// dropped is closed when we end the connection, and lost when reading has ended
	// for any reason, which is then in err.
	dropped, lost chan struct{}
	dropOnce      sync.Once
	err           error

	mu    sync.Mutex
	inbox []received
	size  int
	// filled and emptied each wake the other side of the inbox.
	filled, emptied chan struct{}
}

type received struct {
	packet packets.Packet
	at     time.Time
}

func newConnection(socket net.Conn, version3 bool) *connection {
	return &connection{
		socket: socket, reader: bufio.NewReaderSize(impatient{socket}, 64<<10), version3: version3,
		dropped: make(chan struct{}), lost: make(chan struct{}),
		filled: make(chan struct{}, 1), emptied: make(chan struct{}, 1),
	}
}

// An impatient reader fails after a silence.
type impatient struct{ socket net.Conn }

func (i impatient) Read(into []byte) (int, error) {
	if err := i.socket.SetReadDeadline(time.Now().Add(silenceLimit)); err != nil {
		return 0, err
	}
	return i.socket.Read(into)
}

func (c *connection) start() {
	c.running.Go(func() {
		c.err = c.fill()
		close(c.lost)
		c.drop() // which frees any writer
	})
	c.running.Go(c.keepAlive)
}

func (c *connection) keepAlive() {
	seconds := uint16(keepAliveSeconds)
	if asked := c.welcome.Properties.ServerKeepAlive; asked != nil && *asked > 0 {
		seconds = min(seconds, *asked)
	}
	for {
		select {
		case <-c.lost:
			return
		case <-time.After(time.Duration(seconds) * time.Second / 2):
			_ = c.send(context.Background(), new(packets.Pingreq)) // the reader finds out too
		}
	}
}

// send writes packets in one piece. If ctx ends first, the connection does.
func (c *connection) send(ctx context.Context, all ...packets.Packet) error {
	keepOpen := context.AfterFunc(ctx, c.drop)
	defer keepOpen()
	c.writing.Lock()
	defer c.writing.Unlock()
	var wire bytes.Buffer
	for _, packet := range all {
		if _, isPing := packet.(*packets.Pingreq); isPing {
			c.pings.Add(1)
		}
		if err := c.encode(&wire, packet); err != nil {
			return err
		}
	}
	_, err := wire.WriteTo(c.socket)
	return err
}

func (c *connection) encode(wire *bytes.Buffer, packet packets.Packet) error {
	if c.version3 {
		return toVersion3(packet).Write(wire)
	}
	_, err := packet.WriteTo(wire)
	return err
}

func (c *connection) read() (packets.Packet, error) {
	if c.version3 {
		return readVersion3(c.reader)
	}
	packet, err := packets.ReadPacket(c.reader)
	if err != nil {
		return nil, err
	}
	return packet.Content, nil
}

var errHungUp = errors.New("the broker hung up")

// fill moves packets from the wire to the inbox, until the connection ends.
func (c *connection) fill() error {
	for {
		packet, err := c.read()
		if errors.Is(err, io.EOF) {
			return errHungUp
		}
		if err != nil {
			return err
		}
		size := packetOverhead
		switch packet := packet.(type) {
		case *packets.Pingresp:
			pong := c.pongs.Add(1)
			if pong != c.probe.Load() {
				continue
			}
		case *packets.Disconnect:
			return fmt.Errorf("%w: %s", errHungUp, reason(packet.ReasonCode, packet.Properties))
		case *packets.Publish:
			size += len(packet.Payload)
		}
		full := c.put(packet, size)
		if !full {
			continue
		}
		select {
		case <-c.emptied:
		case <-c.dropped:
			return net.ErrClosed
		}
	}
}

func (c *connection) put(packet packets.Packet, size int) (full bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.inbox = append(c.inbox, received{packet, time.Now()})
	c.size += size
	live.Wake(c.filled)
	return c.size > inboxSize
}

// receive returns all the packets that have come, and waits if there are none. The
// connection's end is an error only after the last of them.
func (c *connection) receive(ctx context.Context) ([]received, error) {
	for {
		wasLost := c.isLost()
		if all := c.takeInbox(); len(all) > 0 {
			return all, nil
		}
		if wasLost {
			return nil, c.err
		}
		select {
		case <-c.filled:
		case <-c.lost:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (c *connection) takeInbox() []received {
	c.mu.Lock()
	defer c.mu.Unlock()
	all := c.inbox
	c.inbox = nil
	c.size = 0
	live.Wake(c.emptied)
	return all
}

func (c *connection) isLost() bool {
	select {
	case <-c.lost:
		return true
	default:
		return false
	}
}

// drop ends the connection at once.
func (c *connection) drop() {
	c.dropOnce.Do(func() {
		close(c.dropped)
		_ = c.socket.Close() // it may have failed already
	})
}

// close says goodbye, and lets the broker hang up. Closing a socket that has unread
// data resets it, and our last acknowledgements could then be lost.
func (c *connection) close(goodbye *packets.Disconnect) {
	ctx, cancel := context.WithTimeout(context.Background(), goodbyeTimeout)
	defer cancel()
	err := c.send(ctx, goodbye)
	for err == nil {
		_, err = c.receive(ctx)
		err = errors.Join(err, ctx.Err())
	}
	c.drop()
	c.running.Wait()
}
