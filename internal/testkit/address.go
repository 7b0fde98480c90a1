package testkit

import (
	"fmt"
	"math/rand/v2"
	"net"
	"testing"
)

// Ports come from below the range that systems give to outgoing connections, one of
// which could otherwise take a server's port while that is down.
const (
	firstPort = 10000
	ports     = 22000
)

// FreeAddress returns a loopback address on which nothing listens. No other test, in
// any process, is given it before this one ends.
func FreeAddress(t testing.TB) (address string) {
	Eventually(t, "a free port", func() bool {
		address = fmt.Sprint("127.0.0.1:", firstPort+rand.IntN(ports))
		return reserve(t, address) && canListen(address)
	})
	// A process that another test is starting may still hold a copy of the trial's socket.
	Eventually(t, "the release of "+address, func() bool { return !listening(address) })
	return address
}

// AwaitListener waits until something listens at an address.
func AwaitListener(t testing.TB, address string) {
	t.Helper()
	Eventually(t, "a server at "+address, func() bool { return listening(address) })
}

// reserve holds the UDP port of the same number, as a lock that leaves the TCP port free.
func reserve(t testing.TB, address string) bool {
	lock, err := net.ListenPacket("udp", address)
	if err != nil {
		return false
	}
	t.Cleanup(func() { Must(t, lock.Close()) })
	return true
}

func canListen(address string) bool {
	listener, err := net.Listen("tcp", address)
	return err == nil && listener.Close() == nil
}

func listening(address string) bool {
	conn, err := net.Dial("tcp", address)
	return err == nil && conn.Close() == nil
}
