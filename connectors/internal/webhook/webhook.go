// Package webhook is the source for readers that post their readings over HTTP.
package webhook

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/surmise-spe/surmise/connectors/internal/live"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/loopback"
)

const (
	maxBody = 4 << 20
	// maxWaiting is how many posts may be in hand at once. With maxBody it bounds
	// the memory that senders can take.
	maxWaiting  = 64
	readTimeout = 30 * time.Second
	lastAnswers = 2 * time.Second
)

// Listen serves a source's URL until ctx ends.
func Listen(ctx context.Context, address *endpoint.Address, source endpoint.Source, receiver endpoint.Receiver) error {
	config, err := live.TLS(address)
	if err != nil {
		return err
	}
	h := &handler{path: "/" + address.Path, token: address.Setting("token"), receiver: receiver, waiting: make(chan struct{}, maxWaiting)}
	if h.rows, err = live.NewGatherer(source, receiver); err != nil {
		return err
	}
	listener, err := loopback.Listen(address.Hosts[0])
	if err != nil {
		return fmt.Errorf("this is where Surmise listens for posts: %w", err)
	}
	if h.token == "" && !loopback.Only(listener) {
		return errors.Join(endpoint.ErrNoToken, listener.Close())
	}
	receiver.Say(fmt.Sprintf("listening for posts at %s://%s%s", address.Scheme, listener.Addr(), h.path))
	if config != nil {
		listener = tls.NewListener(listener, config)
	}
	server := &http.Server{Handler: h, ReadTimeout: readTimeout, MaxHeaderBytes: 16 << 10, ErrorLog: log.New(io.Discard, "", 0)}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	receiver.Connected(true)
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	closing, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastAnswers)
	defer cancel()
	if server.Shutdown(closing) != nil {
		return server.Close()
	}
	return nil
}

type handler struct {
	path, token string
	receiver    endpoint.Receiver
	waiting     chan struct{}

	mu   sync.Mutex
	rows *live.Gatherer
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch {
	case h.token != "" && !loopback.Bears(r, h.token):
		w.Header().Set("WWW-Authenticate", `Basic realm="surmise"`)
		http.Error(w, "send the token as a bearer token, or as the password", http.StatusUnauthorized)
	case h.token == "" && r.Header.Get("Origin") != "":
		// Any web page can post to loopback. Readers send no Origin.
		http.Error(w, "posts from web pages need a token", http.StatusForbidden)
	case strings.TrimSuffix(r.URL.Path, "/") != strings.TrimSuffix(h.path, "/"):
		http.Error(w, "post readings to "+h.path, http.StatusNotFound)
	case r.Method != http.MethodPost:
		w.Header().Set("Allow", http.MethodPost)
		http.Error(w, "post readings here", http.StatusMethodNotAllowed)
	default:
		select {
		case h.waiting <- struct{}{}:
			h.take(w, r)
			<-h.waiting
		default:
			w.Header().Set("Retry-After", "1")
			http.Error(w, "the run is behind; post again shortly", http.StatusTooManyRequests)
		}
	}
}

// A receipt is the answer to a post.
type receipt struct {
	Read      int    `json:"read"`
	Malformed int    `json:"malformed"`
	Reason    string `json:"reason,omitempty"`
}

// take answers only once the readings are safe, which is what slows a fast sender.
func (h *handler) take(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		http.Error(w, fmt.Sprintf("the body is over the limit of %d MiB", maxBody>>20), http.StatusRequestEntityTooLarge)
		return
	} else if err != nil {
		http.Error(w, "the body was cut short", http.StatusBadRequest)
		return
	}
	h.mu.Lock()
	h.rows.Add(body)
	delivery := h.rows.Take(nil)
	h.mu.Unlock()
	answer := receipt{Read: delivery.Readings.Len, Malformed: len(delivery.Rejected)}
	if err := h.receiver.Deliver(delivery); err != nil {
		http.Error(w, "the run is stopping; post again later", http.StatusServiceUnavailable)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	if answer.Malformed > 0 {
		if answer.Reason = delivery.Rejected[0].Reason; answer.Read == 0 {
			w.WriteHeader(http.StatusBadRequest)
		}
	}
	_ = json.NewEncoder(w).Encode(answer) // a sender that has gone will post again
}
