// Package loopback keeps the product's servers on this machine unless the user
// names another address.
package loopback

import (
	"crypto/subtle"
	"net"
	"net/http"
	"strings"
)

// Listen listens on a TCP address. With no host, as in "8080" or ":8080", it
// listens on loopback; all interfaces must be asked for, as "0.0.0.0:8080".
func Listen(address string) (net.Listener, error) {
	if port := strings.TrimPrefix(address, ":"); !strings.Contains(port, ":") && !strings.Contains(port, ".") {
		address = net.JoinHostPort("127.0.0.1", port)
	}
	return net.Listen("tcp", address)
}

// Only reports whether a listener can be reached from this machine alone.
func Only(listener net.Listener) bool {
	address, ok := listener.Addr().(*net.TCPAddr)
	return ok && address.IP.IsLoopback()
}

// Bears reports whether a request has the token, as a bearer token or as the
// password of basic authentication, which is all that some readers can send.
func Bears(r *http.Request, token string) bool {
	given, isBearer := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	if !isBearer {
		_, given, _ = r.BasicAuth()
	}
	return subtle.ConstantTimeCompare([]byte(given), []byte(token)) == 1
}
