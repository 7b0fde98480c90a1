package web

import (
	"net"
	"net/http"
	"testing"
)

func TestTheGuard(t *testing.T) {
	s := finished(t, figure2, "open sesame")
	for _, c := range []struct {
		method, path, host, token, from string
		want                            int
	}{
		{"GET", "/api/run", "", "open sesame", "same-origin", 200},
		{"GET", "/api/run", "localhost:1", "open sesame", "", 200},
		{"GET", "/api/run", "[::1]:1", "open sesame", "", 200},
		{"GET", "/", "", "", "cross-site", 200},
		{"GET", "/api/run", "", "", "", 401},
		{"GET", "/api/drawing", "", "open", "", 401},
		{"GET", "/main.js/../api/run", "", "", "", 401},
		{"GET", "/", "example.com", "", "", 403},
		{"GET", "/api/run", "127.0.0.1.example.com", "open sesame", "", 403},
		{"GET", "/api/run", "", "open sesame", "cross-site", 403},
		{"POST", "/api/run", "", "open sesame", "", 405},
		{"GET", "/server.go", "", "", "", 404},
	} {
		status, body := s.request(c.path, func(r *http.Request) {
			r.Method, r.Host = c.method, c.host
			r.Header.Set("Authorization", "Bearer "+c.token)
			r.Header.Set("Sec-Fetch-Site", c.from)
		})
		if status != c.want {
			t.Errorf("%+v: got %d %.80s", c, status, body)
		}
	}
}

// everywhere claims to listen on every interface.
type everywhere struct{ net.Listener }

func (everywhere) Addr() net.Addr { return &net.TCPAddr{IP: net.IPv4zero, Port: 8080} }

func TestNothingIsServedOffLoopbackWithoutAToken(t *testing.T) {
	if _, err := Serve(everywhere{}, Config{Dir: t.TempDir()}); err == nil || err.Error() != "a page that other machines can reach needs a token" {
		t.Errorf("got %v", err)
	}
}
