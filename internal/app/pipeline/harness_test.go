package pipeline

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"go.uber.org/goleak"

	"github.com/surmise-spe/surmise/diagrams"
	"github.com/surmise-spe/surmise/internal/app/intake"
	"github.com/surmise-spe/surmise/internal/app/summary"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/testkit"
)

// No run may leave a goroutine behind, however it ends.
func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var idColumn = regexp.MustCompile(`(?m),(_id|n:\d+:0)$`)

// A transcript is a buffer that a test reads while a run writes. It leaves out the
// _id of a stored run, so that all runs can be checked alike.
type transcript struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (t *transcript) Write(data []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(data)
}

func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return idColumn.ReplaceAllString(t.text.String(), "")
}

// A running is a diagram being run in the background.
type running struct {
	t              *testing.T
	stdout, stderr transcript
	tally          *summary.Tally
	stop           chan intake.Stop
	cancel         context.CancelFunc
	done           chan struct{}
	err            error
}

func start(t *testing.T, dir, text string, adjust ...func(*Config)) *running {
	t.Helper()
	diagram, err := diagrams.Compile(filepath.Join(dir, "d.qd"), []byte(text), diagrams.Extensions{})
	testkit.Must(t, err)
	r := &running{t: t, tally: summary.New(diagram.Graph), stop: make(chan intake.Stop, 1), done: make(chan struct{})}
	config := Config{
		Diagram: diagram, Inputs: diagram.Inputs, Outputs: diagram.Outputs, Format: endpoint.CSV,
		Stdout: &r.stdout, Stderr: &r.stderr, Tally: r.tally, Stop: r.stop,
	}
	for _, change := range adjust {
		change(&config)
	}
	var ctx context.Context
	ctx, r.cancel = context.WithCancel(t.Context())
	go func() {
		defer close(r.done)
		r.err = Run(ctx, config)
	}()
	t.Cleanup(func() { <-r.done })
	return r
}

func stored(dir string) func(*Config) {
	return func(c *Config) { c.Store = filepath.Join(dir, "store") }
}

func following(c *Config) { c.Follow = true }

func (r *running) await(what string, holds func() bool) {
	r.t.Helper()
	testkit.Eventually(r.t, what, func() bool {
		select {
		case <-r.done:
			r.t.Fatalf("the run ended before %s: %v\n%s", what, r.err, &r.stderr)
		default:
		}
		return holds()
	})
}

func (r *running) awaitOutput(text string) {
	r.t.Helper()
	r.await(fmt.Sprintf("the output %q", text), func() bool { return strings.Contains(r.stdout.String(), text) })
}

func (r *running) awaitConnection() {
	r.t.Helper()
	r.await("a connection", func() bool { return r.tally.Counts().Connected["reads"] })
}

// end stops the run, which must succeed, and returns its output.
func (r *running) end(how intake.Stop) string {
	r.t.Helper()
	r.stop <- how
	return r.output()
}

func (r *running) output() string {
	r.t.Helper()
	if <-r.done; r.err != nil {
		r.t.Fatalf("%v\n%s", r.err, &r.stderr)
	}
	return r.stdout.String()
}

func (r *running) wantFailure(text string) {
	r.t.Helper()
	if <-r.done; r.err == nil || !strings.Contains(r.err.Error(), text) || strings.Contains(r.err.Error(), testkit.Password) {
		r.t.Errorf("the run ended with %v, want %q and no password", r.err, text)
	}
}

func wantText(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func appendTo(t *testing.T, dir, name, text string) {
	file, err := os.OpenFile(filepath.Join(dir, name), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	testkit.Must(t, err)
	_, err = file.WriteString(text)
	testkit.Must(t, err)
	testkit.Must(t, file.Close())
}

// post returns the status of a post with the given header names and values.
func post(t *testing.T, url, body string, header ...string) int {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, url, strings.NewReader(body))
	testkit.Must(t, err)
	for i := 0; i < len(header); i += 2 {
		request.Header.Set(header[i], header[i+1])
	}
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	testkit.Must(t, err)
	testkit.Must(t, response.Body.Close())
	return response.StatusCode
}

// counting is a diagram that counts the readings of each period of 1. Its source
// never counts as quiet, so what it prints does not depend on timing.
func counting(location, options string) string {
	return fmt.Sprintf(`period 1
		stream reads(t time, tag string) from %q with (idle: 1h%s)
		n = Aggregate(reads, n: count())
		output n`, location, options)
}
