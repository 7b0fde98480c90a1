// Package mqtt reads and writes MQTT 5 topics at QoS 1.
package mqtt

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"time"

	"github.com/eclipse/paho.golang/packets"
	"github.com/eclipse/paho.golang/paho"

	"github.com/surmise-spe/surmise/connectors/internal/live"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
)

const (
	atLeastOnce      = 1
	keepAliveSeconds = 15
	dialTimeout      = 5 * time.Second
)

// A broker is where to connect, and as whom.
type broker struct {
	*endpoint.Address
	tls *tls.Config
}

func newBroker(address *endpoint.Address) (*broker, error) {
	config, err := live.TLS(address)
	return &broker{Address: address, tls: config}, err
}

// connect dials the broker and sends hello with the credentials added.
func (b *broker) connect(ctx context.Context, config paho.ClientConfig, hello paho.Connect) (*paho.Client, *paho.Connack, error) {
	dialer := &net.Dialer{Timeout: dialTimeout}
	dial := dialer.DialContext
	if b.tls != nil {
		dial = (&tls.Dialer{NetDialer: dialer, Config: b.tls}).DialContext
	}
	conn, err := dial(ctx, "tcp", b.Hosts[0])
	if err != nil {
		return nil, nil, err
	}
	config.Conn = packets.NewThreadSafeConn(conn)
	hello.KeepAlive, hello.Username, hello.Password = keepAliveSeconds, b.Setting("username"), []byte(b.Setting("password"))
	hello.UsernameFlag, hello.PasswordFlag = hello.Username != "", len(hello.Password) > 0
	client := paho.NewClient(config)
	answer, err := client.Connect(ctx, &hello)
	if err == nil || answer == nil {
		return client, answer, err
	}
	switch answer.ReasonCode {
	case packets.ConnackServerUnavailable, packets.ConnackServerBusy, packets.ConnackQuotaExceeded, packets.ConnackConnectionRateExceeded:
		return nil, nil, err
	case packets.ConnackBadUsernameOrPassword, packets.ConnackNotAuthorized:
		return nil, nil, live.Refuse(fmt.Errorf("the broker refused the username or password: %w", err))
	}
	return nil, nil, live.Refuse(err)
}
