// Package webhook listens for readings that are posted over HTTP, and posts results.
package webhook

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/surmise-spe/surmise/connectors/internal/live"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/loopback"
)

const (
	headerTimeout = 30 * time.Second
	readTimeout   = 2 * time.Minute
	// lastAnswers is how long the posts in hand have when the run stops.
	lastAnswers = 2 * time.Second
)

// Listener returns the function that reads each of a run's HTTP streams. Streams
// that name one port share it.
func Listener(streams []*endpoint.Address) live.Listen {
	var ports []*port
	routes := map[string]*route{}
	for _, address := range streams {
		i := slices.IndexFunc(ports, func(p *port) bool { return endpoint.SharePort(p.routes[0].address, address) })
		if i < 0 {
			i = len(ports)
			ports = append(ports, newPort())
		}
		r := &route{port: ports[i], address: address}
		r.port.routes = append(r.port.routes, r)
		routes[address.Name] = r
	}
	return func(ctx context.Context, address *endpoint.Address, source endpoint.Source, receiver endpoint.Receiver) error {
		return routes[address.Name].listen(ctx, source, receiver)
	}
}

// A port is one server. It opens with the first of its streams and closes with the
// first to end, since a stream ends only when the run does.
type port struct {
	routes []*route
	open   func() (net.Listener, error)
	close  func()
	server *http.Server
	// failed is closed if the server stops by itself, for the reason in err.
	failed chan struct{}
	err    error
	// posts and bytes are in hand.
	posts, bytes atomic.Int64
}

func newPort() *port {
	p := &port{failed: make(chan struct{})}
	p.open = sync.OnceValues(p.start)
	p.close = sync.OnceFunc(p.stop)
	p.server = &http.Server{
		Handler: p, ReadHeaderTimeout: headerTimeout, ReadTimeout: readTimeout, MaxHeaderBytes: 16 << 10,
		ErrorLog: log.New(io.Discard, "", 0),
	}
	return p
}

func (p *port) start() (net.Listener, error) {
	for i, later := range p.routes {
		for _, earlier := range p.routes[:i] {
			if err := endpoint.ClashOfPorts(earlier.address, later.address); err != nil {
				return nil, err
			}
		}
	}
	first := p.routes[0].address
	config, err := live.TLS(first)
	if err != nil {
		return nil, err
	}
	listener, err := loopback.Listen(first.Hosts[0])
	if err != nil {
		return nil, fmt.Errorf("this is where Surmise listens for posts: %w", err)
	}
	if config != nil {
		listener = tls.NewListener(listener, config)
	}
	go func() {
		p.err = p.server.Serve(listener)
		if !errors.Is(p.err, http.ErrServerClosed) {
			close(p.failed)
		}
	}()
	return listener, nil
}

func (p *port) stop() {
	ctx, cancel := context.WithTimeout(context.Background(), lastAnswers)
	defer cancel()
	if p.server.Shutdown(ctx) != nil {
		_ = p.server.Close() // a sender that got no answer will post again
	}
}

// A route is one stream's path on a port.
type route struct {
	port    *port
	address *endpoint.Address
	// stream is nil until the run is listening to it.
	stream atomic.Pointer[stream]
}

func (r *route) listen(ctx context.Context, source endpoint.Source, receiver endpoint.Receiver) error {
	rows, err := live.NewGatherer(source, receiver)
	if err != nil {
		return err
	}
	listener, err := r.port.open()
	if err != nil {
		return err
	}
	if r.address.Setting("token") == "" && !loopback.Only(listener) {
		r.port.close()
		return endpoint.ErrNoToken
	}
	defer r.port.close()
	r.stream.Store(&stream{port: r.port, receiver: receiver, rows: rows})
	receiver.Say(fmt.Sprintf("listening for posts at %s://%s/%s", r.address.Scheme, listener.Addr(), r.address.Path))
	receiver.Connected(true)
	select {
	case <-r.port.failed:
		return r.port.err
	case <-ctx.Done():
		return nil
	}
}

func (p *port) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	r := p.find(request.URL.Path)
	if r == nil {
		p.notFound(w, request)
		return
	}
	stream := r.stream.Load()
	switch {
	case !r.admits(request):
		r.turnAway(w)
	case request.Method != http.MethodPost:
		w.Header().Set("Allow", http.MethodPost)
		http.Error(w, "post readings here", http.StatusMethodNotAllowed)
	case stream == nil:
		askAgain(w, http.StatusServiceUnavailable, "the run is starting")
	default:
		stream.take(w, request)
	}
}

// find returns the stream with a path, or else the first whose pattern covers it.
func (p *port) find(requested string) *route {
	requested = strings.Trim(requested, "/")
	var covering *route
	for _, r := range p.routes {
		pattern := strings.Trim(r.address.Path, "/")
		if pattern == requested {
			return r
		}
		if covers, _ := path.Match(pattern, requested); covers && covering == nil { // a bad pattern covers nothing
			covering = r
		}
	}
	return covering
}

// notFound names the paths that the sender may post to.
func (p *port) notFound(w http.ResponseWriter, request *http.Request) {
	var paths []string
	for _, r := range p.routes {
		if r.admits(request) {
			paths = append(paths, "/"+r.address.Path)
		}
	}
	if paths == nil {
		p.routes[0].turnAway(w)
		return
	}
	http.Error(w, "post readings to "+strings.Join(paths, " or "), http.StatusNotFound)
}

func (r *route) admits(request *http.Request) bool {
	if token := r.address.Setting("token"); token != "" {
		return loopback.Bears(request, token)
	}
	// Any web page can post to loopback. Readers send no Origin.
	return request.Header.Get("Origin") == ""
}

func (r *route) turnAway(w http.ResponseWriter) {
	if r.address.Setting("token") == "" {
		http.Error(w, "posts from web pages need a token", http.StatusForbidden)
		return
	}
	w.Header().Set("WWW-Authenticate", `Basic realm="surmise"`)
	http.Error(w, "send the token as a bearer token, or as the password", http.StatusUnauthorized)
}

func askAgain(w http.ResponseWriter, status int, why string) {
	w.Header().Set("Retry-After", "1")
	http.Error(w, why+"; post again shortly", status)
}
