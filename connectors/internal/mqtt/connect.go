// Package mqtt reads and writes MQTT topics at QoS 1, in version 5 or 3.1.1, over
// TCP or a WebSocket.
//
// Paho has a client for each version, and the two have nothing in common. So only
// their packets are used here: those of version 5 throughout, translated at the
// wire for a broker that speaks 3.1.1.
package mqtt

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/coder/websocket"
	"github.com/eclipse/paho.golang/packets"

	"github.com/surmise-spe/surmise/connectors/internal/live"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
)

const (
	atLeastOnce      = 1
	keepAliveSeconds = 15
	// handshakeTimeout covers one attempt, from dialling to the broker's answer.
	handshakeTimeout = 10 * time.Second
	// firstFailure is the lowest reason code that means no.
	firstFailure = 0x80
)

// A broker is where to connect, and as whom.
type broker struct {
	*endpoint.Address
	tls *tls.Config
	// spokeVersion5 means that it has done so once.
	spokeVersion5 bool
}

func newBroker(address *endpoint.Address) (*broker, error) {
	config, err := live.TLS(address)
	return &broker{Address: address, tls: config}, err
}

var (
	errOtherVersion = errors.New("the broker does not speak this version of MQTT")
	errNoAnswer     = errors.New("the broker did not answer")
)

// connect opens a session, in version 5 if it can. A broker of 3.1.1 should answer
// that it does not know version 5, but some just hang up.
func (b *broker) connect(ctx context.Context, hello packets.Connect) (*connection, error) {
	version := b.Setting("version")
	c, err := b.handshake(ctx, hello, version == "3.1.1")
	isOlder := errors.Is(err, errOtherVersion) || errors.Is(err, errNoAnswer) && !b.spokeVersion5
	if version == "" && isOlder {
		return b.handshake(ctx, hello, true)
	}
	b.spokeVersion5 = b.spokeVersion5 || err == nil
	return c, err
}

func (b *broker) handshake(ctx context.Context, hello packets.Connect, version3 bool) (*connection, error) {
	ctx, cancel := context.WithTimeout(ctx, handshakeTimeout)
	defer cancel()
	socket, err := b.dial(ctx)
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("could not connect within %v", handshakeTimeout)
	}
	if err != nil {
		return nil, err
	}
	c := newConnection(socket, version3)
	keepOpen := context.AfterFunc(ctx, c.drop)
	defer keepOpen()

	hello.ProtocolName = "MQTT"
	hello.ProtocolVersion = 5
	hello.KeepAlive = keepAliveSeconds
	hello.Username = b.Setting("username")
	hello.UsernameFlag = hello.Username != ""
	hello.Password = []byte(b.Setting("password"))
	hello.PasswordFlag = len(hello.Password) > 0
	err = c.send(ctx, &hello)
	if err == nil {
		c.welcome, err = readWelcome(c)
	}
	if err != nil {
		c.drop()
		return nil, err
	}
	c.start()
	return c, nil
}

func (b *broker) dial(ctx context.Context) (net.Conn, error) {
	switch {
	case strings.HasPrefix(b.Scheme, "ws"):
		return b.dialWebSocket(ctx)
	case b.Secure:
		return (&tls.Dialer{Config: b.tls}).DialContext(ctx, "tcp", b.Hosts[0])
	}
	return new(net.Dialer).DialContext(ctx, "tcp", b.Hosts[0])
}

func (b *broker) dialWebSocket(ctx context.Context) (net.Conn, error) {
	path := strings.TrimPrefix(cmp.Or(b.Setting("ws_path"), "/mqtt"), "/")
	transport := &http.Transport{TLSClientConfig: b.tls, Proxy: http.ProxyFromEnvironment}
	defer transport.CloseIdleConnections()
	options := &websocket.DialOptions{Subprotocols: []string{"mqtt"}, HTTPClient: &http.Client{Transport: transport}}
	//nolint:bodyclose // the library closes it
	socket, _, err := websocket.Dial(ctx, b.Scheme+"://"+b.Hosts[0]+"/"+path, options)
	if err != nil {
		return nil, live.WithoutURL(err)
	}
	stream := websocket.NetConn(context.WithoutCancel(ctx), socket, websocket.MessageBinary)
	return webSocket{Conn: stream, socket: socket}, nil
}

// A webSocket closes without waiting for a peer that may be gone.
type webSocket struct {
	net.Conn
	socket *websocket.Conn
}

func (w webSocket) Close() error { return errors.Join(w.socket.CloseNow(), w.Conn.Close()) }

// readWelcome returns the broker's CONNACK, if that accepts us.
func readWelcome(c *connection) (*packets.Connack, error) {
	if err := expectConnack(c.reader, c.version3); err != nil {
		return nil, err
	}
	packet, err := c.read()
	if err != nil {
		return nil, err
	}
	welcome := packet.(*packets.Connack) // its first byte said so
	switch welcome.ReasonCode {
	case packets.ConnackSuccess:
		return welcome, nil
	case packets.ConnackUnsupportedProtocolVersion:
		return nil, live.Refuse(errOtherVersion)
	case packets.ConnackBadUsernameOrPassword, packets.ConnackNotAuthorized:
		return nil, live.Refuse(errors.New("the broker refused the username or password"))
	case packets.ConnackServerUnavailable, packets.ConnackServerBusy,
		packets.ConnackQuotaExceeded, packets.ConnackConnectionRateExceeded:
		return nil, fmt.Errorf("the broker is busy: %s", reason(welcome.ReasonCode, welcome.Properties))
	}
	return nil, live.Refuse(fmt.Errorf("the broker refused us: %s", reason(welcome.ReasonCode, welcome.Properties)))
}

// expectConnack looks at the first bytes of the answer, which must be told apart
// before the packets of one version can read them.
func expectConnack(reader *bufio.Reader, version3 bool) error {
	const lengthInVersion3 = 2
	start, err := reader.Peek(2)
	switch {
	case err != nil:
		return fmt.Errorf("%w: %w", errNoAnswer, err)
	case start[0]>>4 != packets.CONNACK:
		return fmt.Errorf("%w in MQTT", errNoAnswer)
	case (start[1] == lengthInVersion3) != version3:
		return live.Refuse(errOtherVersion)
	}
	return nil
}

// reason words a reason code of version 5, with anything that the broker adds.
func reason(code byte, properties *packets.Properties) string {
	text := cmp.Or(map[byte]string{
		0x82: "protocol error", 0x83: "it is over a limit, or against a rule, of the broker",
		0x85: "the client_id is not valid", 0x87: "not authorized", 0x88: "unavailable", 0x89: "busy", 0x8a: "banned",
		0x8b: "shutting down", 0x8e: "another client has taken the same client_id", 0x8f: "the topic is not valid",
		0x90: "the topic is not valid", 0x95: "the packet is too large", 0x97: "over quota",
		0x99: "the payload is not valid", 0x9e: "no shared subscriptions", 0xa2: "no wildcards",
	}[code], "no reason given")
	if properties != nil && properties.ReasonString != "" {
		text += ": " + properties.ReasonString
	}
	return fmt.Sprintf("%s (code %#x)", text, code)
}
