package webhook

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/surmise-spe/surmise/connectors/internal/input"
	"github.com/surmise-spe/surmise/connectors/internal/live"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
)

// The limits on what a port has in hand, which bound the memory that senders can take.
const (
	mostPosts = 64
	mostBytes = 256 << 20
)

// A stream takes the posts to one path.
type stream struct {
	port     *port
	receiver endpoint.Receiver

	mu   sync.Mutex
	rows *live.Gatherer
}

// A receipt is the answer to a post.
type receipt struct {
	Read      int    `json:"read"`
	Malformed int    `json:"malformed"`
	Reason    string `json:"reason,omitempty"`
}

var (
	errBehind   = errors.New("the run is behind")
	errTooLarge = fmt.Errorf("the body is over the limit of %d MiB", input.MaxMessage>>20)
)

// take answers only once the readings are safe, which is what slows a fast sender.
func (s *stream) take(w http.ResponseWriter, request *http.Request) {
	var body bytes.Buffer
	err := s.readBody(request, &body)
	defer s.release(body.Len())
	switch {
	case errors.Is(err, errBehind):
		askAgain(w, http.StatusTooManyRequests, err.Error())
	case errors.Is(err, errTooLarge):
		// A sender that is cut off while it writes would never see the answer.
		_, _ = io.CopyN(io.Discard, request.Body, 2*input.MaxMessage)
		s.receiver.Warn("a post was refused: " + err.Error())
		http.Error(w, err.Error(), http.StatusRequestEntityTooLarge)
	case err != nil:
		http.Error(w, "the body was cut short", http.StatusBadRequest)
	default:
		s.deliver(w, endpoint.Origin{Path: request.URL.Path, Arrival: time.Now()}, body.Bytes())
	}
}

// readBody counts a post and its bytes as in hand, whether or not it succeeds.
func (s *stream) readBody(request *http.Request, body *bytes.Buffer) error {
	const piece = 256 << 10
	if s.port.posts.Add(1) > mostPosts {
		return errBehind
	}
	if request.ContentLength > input.MaxMessage {
		return errTooLarge
	}
	for {
		n, err := io.CopyN(body, request.Body, piece)
		inHand := s.port.bytes.Add(n)
		switch {
		case body.Len() > input.MaxMessage:
			return errTooLarge
		case inHand > mostBytes:
			return errBehind
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		}
	}
}

func (s *stream) release(size int) {
	s.port.posts.Add(-1)
	s.port.bytes.Add(-int64(size))
}

func (s *stream) deliver(w http.ResponseWriter, origin endpoint.Origin, body []byte) {
	s.mu.Lock()
	s.rows.Add(origin, body)
	delivery := s.rows.Take(nil)
	s.mu.Unlock()
	answer := receipt{Read: delivery.Readings.Len, Malformed: len(delivery.Rejected)}
	if answer.Malformed > 0 {
		answer.Reason = delivery.Rejected[0].Reason
	}
	if err := s.receiver.Deliver(delivery); err != nil {
		askAgain(w, http.StatusServiceUnavailable, "the run is stopping")
		return
	}
	w.Header().Set("Content-Type", "application/json")
	if answer.Malformed > 0 && answer.Read == 0 {
		w.WriteHeader(http.StatusBadRequest)
	}
	_ = json.NewEncoder(w).Encode(answer) // a sender that has gone will post again
}
