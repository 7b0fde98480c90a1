package webhook

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/surmise-spe/surmise/connectors/internal/live"
	"github.com/surmise-spe/surmise/connectors/internal/output"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

const (
	defaultTimeout = 10 * time.Second
	// longestQuoted is the most of a server's answer that an error repeats, in bytes.
	longestQuoted = 200
)

// The statuses that refuse one result, and those below 500 that will pass by themselves.
var (
	aboutTheResult = []int{http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity}
	passing        = []int{http.StatusRequestTimeout, http.StatusConflict, http.StatusTooEarly, http.StatusTooManyRequests}
)

// A sink posts each result by itself, and only after the one before was taken. So
// the order holds, and a post that is repeated has the same key and the same body.
type sink struct {
	encode      func(*tuple.Batch, string) ([]live.Message, error)
	contentType string
	address     *endpoint.Address
	client      *http.Client
}

// Dial returns the target of an output.
func Dial(address *endpoint.Address, relation runtime.Relation, zone *time.Location) (live.Target, error) {
	config, err := live.TLS(address)
	if err != nil {
		return nil, err
	}
	client := &http.Client{
		Transport: &http.Transport{TLSClientConfig: config, Proxy: http.ProxyFromEnvironment, IdleConnTimeout: time.Minute},
		Timeout:   address.Options.Duration("timeout", defaultTimeout),
		// Most redirects would turn the post into a GET, and any could lead the token astray.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	s := &sink{address: address, client: client}
	if strings.EqualFold(address.Setting("format"), string(endpoint.EPCIS)) {
		s.encode = epcis{relation, zone}.encode
		s.contentType = "application/ld+json"
		return s, endpoint.CheckEPCIS(relation.Schema)
	}
	encoder, err := live.NewJSONEncoder(relation, zone)
	s.encode = encoder.Encode
	s.contentType = "application/json"
	return s, err
}

func (s *sink) Encode(batch *tuple.Batch, idPrefix string) ([]live.Message, error) {
	return s.encode(batch, idPrefix)
}

// epcis makes each tuple a document of one event, as a capture interface takes it.
type epcis struct {
	relation runtime.Relation
	zone     *time.Location
}

func (e epcis) encode(batch *tuple.Batch, idPrefix string) ([]live.Message, error) {
	messages := make([]live.Message, batch.Len)
	for row := range messages {
		var document bytes.Buffer
		writer, err := output.NewWriter(&document, e.relation, output.Options{Format: endpoint.EPCIS, IDs: true, Zone: e.zone})
		if err != nil {
			return nil, err
		}
		if err := errors.Join(writer.WriteRows(batch, idPrefix, row, row+1), writer.Close()); err != nil {
			return nil, err
		}
		messages[row] = live.Message{ID: idPrefix + strconv.Itoa(row), Payload: document.Bytes()}
	}
	return messages, nil
}

// Connect does nothing: any request might be taken for a result.
func (*sink) Connect(context.Context) error { return nil }

func (s *sink) Send(ctx context.Context, messages []live.Message) ([]error, error) {
	request, err := s.request(ctx, messages[0])
	if err != nil {
		return nil, live.Refuse(endpoint.ErrNotURL)
	}
	response, err := s.client.Do(request)
	if err != nil {
		return nil, live.WithoutURL(err)
	}
	defer response.Body.Close() //nolint:errcheck // it was only read
	// The status decides. The body is read for its words, and so that the connection can be used again.
	body, _ := io.ReadAll(io.LimitReader(response.Body, 64<<10))
	status := response.StatusCode
	if status/100 == 2 {
		return []error{nil}, nil
	}
	answer := s.quote(status, body)
	switch {
	case slices.Contains(aboutTheResult, status):
		return []error{answer}, nil
	case slices.Contains(passing, status) || status >= http.StatusInternalServerError:
		return nil, live.ComeBackIn(retryAfter(response.Header.Get("Retry-After")), answer)
	}
	return nil, live.Refuse(answer)
}

func (s *sink) request(ctx context.Context, m live.Message) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.address.Expanded, bytes.NewReader(m.Payload))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", s.contentType)
	request.Header.Set("User-Agent", "surmise")
	request.Header.Set("Idempotency-Key", url.PathEscape(m.ID)) // a node's name may be any text
	if token := s.address.Setting("token"); token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	} else if user := s.address.Setting("username"); user != "" {
		request.SetBasicAuth(user, s.address.Setting("password"))
	}
	return request, nil
}

// quote words an answer. Only a refusal of the result itself is given with its body,
// since others tend to repeat the URL or the token.
func (s *sink) quote(status int, body []byte) error {
	answer := fmt.Sprintf("the server answered %d %s", status, http.StatusText(status))
	text := strings.Join(strings.Fields(string(body)), " ")
	if text == "" || !slices.Contains(aboutTheResult, status) || s.revealsSecret(text) {
		return errors.New(answer)
	}
	return fmt.Errorf("%s: %q", answer, text[:min(len(text), longestQuoted)])
}

// revealsSecret reports whether text has the token, the password, or a part of the
// URL that the diagram does not show.
func (s *sink) revealsSecret(text string) bool {
	secrets := strings.FieldsFunc(s.address.Expanded, func(r rune) bool { return strings.ContainsRune("/?&=:@", r) })
	secrets = append(secrets, s.address.Setting("token"), s.address.Setting("password"))
	for _, secret := range secrets {
		if strings.Contains(text, secret) && !strings.Contains(s.address.Shown(), secret) {
			return true
		}
	}
	return false
}

// retryAfter reads that header, which is a number of seconds or a date.
func retryAfter(value string) time.Duration {
	if seconds, err := strconv.ParseUint(value, 10, 31); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if date, err := http.ParseTime(value); err == nil {
		return time.Until(date)
	}
	return 0
}

func (s *sink) Close() { s.client.CloseIdleConnections() }
