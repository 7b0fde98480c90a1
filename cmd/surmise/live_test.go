package main

// What the tests of live runs share. They drive the real process, as a user would.

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/surmise-spe/surmise/internal/testkit"
)

// A site is a folder with the diagram d.qd.
type site struct {
	t   *testing.T
	dir string
}

func newSite(t *testing.T, diagram string, arguments ...any) site {
	s := site{t, t.TempDir()}
	s.write("d.qd", fmt.Sprintf(diagram, arguments...))
	return s
}

// copying is a diagram that copies a stream to an output. The stream never counts as
// quiet, so a period closes only when a later reading comes.
const copying = `period 1
stream reads(t time, tag string) from %q with (idle: 1h)
output reads to %q
`

// readings returns the rows of t and tag from first up to end, one to a period.
func readings(first, end int) string {
	text := "t,tag\n"
	for n := first; n < end; n++ {
		text += fmt.Sprintf("%d,tag%[1]d\n", n)
	}
	return text
}

func reading(n int) string { return fmt.Sprintf(`{"t": %d, "tag": "tag%[1]d"}`, n) }

func (s site) write(name, text string) {
	testkit.Must(s.t, os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o666))
}

// read returns a file's text, which is empty if there is no such file yet.
func (s site) read(name string) string {
	text, err := os.ReadFile(filepath.Join(s.dir, name))
	if !errors.Is(err, os.ErrNotExist) {
		testkit.Must(s.t, err)
	}
	return string(text)
}

// column returns one column of a CSV file that has no quotes, joined by spaces.
func (s site) column(file string, index int) string {
	var cells []string
	for line := range strings.Lines(s.read(file)) {
		if all := strings.Split(strings.TrimSpace(line), ","); strings.HasSuffix(line, "\n") {
			cells = append(cells, all[index])
		}
	}
	return strings.Join(cells[min(1, len(cells)):], " ")
}

// wantTimes checks that out.csv has the readings from first up to end, each once.
func (s site) wantTimes(first, end int) {
	s.t.Helper()
	var want []string
	for n := first; n < end; n++ {
		want = append(want, fmt.Sprint(n))
	}
	if got := strings.Fields(s.column("out.csv", 0)); !slices.Equal(got, want) {
		s.t.Errorf("got %d readings, want those from %d up to %d: %.500s", len(got), first, end, fmt.Sprint(got))
	}
}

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
	return t.text.String()
}

// A running is `surmise run d.qd` in the background.
type running struct {
	site
	process *exec.Cmd
	said    transcript
	metrics string
	done    chan struct{}
}

func (s site) start(flags ...string) *running {
	r := &running{site: s, metrics: testkit.FreeAddress(s.t), done: make(chan struct{})}
	r.process = surmise(s.t, s.dir, append([]string{"run", "d.qd", "--metrics", r.metrics}, flags...)...)
	r.process.Stderr = &r.said
	testkit.Must(s.t, r.process.Start())
	go func() {
		defer close(r.done)
		_ = r.process.Wait() // status reads the outcome
	}()
	s.t.Cleanup(func() {
		<-r.done
		if strings.Contains(r.said.String(), testkit.Password) || strings.Contains(r.said.String(), "DATA RACE") {
			s.t.Errorf("the run showed a password or a race:\n%s", &r.said)
		} else if s.t.Failed() {
			s.t.Logf("%v said:\n%s", r.process.Args, &r.said)
		}
	})
	return r
}

func (r *running) hasEnded() bool {
	select {
	case <-r.done:
		return true
	default:
		return false
	}
}

func (r *running) await(what string, holds func() bool) {
	r.t.Helper()
	testkit.Eventually(r.t, what, func() bool {
		ended := r.hasEnded()
		if ok := holds(); ok || !ended {
			return ok
		}
		r.t.Fatalf("the run ended before %s", what)
		return false
	})
}

func (r *running) awaitSaying(text string) {
	r.t.Helper()
	r.await(fmt.Sprintf("it said %q", text), func() bool { return strings.Contains(r.said.String(), text) })
}

// awaitTime waits until out.csv has a row with the given time.
func (r *running) awaitTime(n int) {
	r.t.Helper()
	r.await(fmt.Sprint("the reading at ", n), func() bool { return strings.Contains(r.read("out.csv"), fmt.Sprintf("\n%d,", n)) })
}

func (r *running) get(path string) (status int, body string) {
	response, err := http.Get("http://" + r.metrics + path)
	if err != nil {
		return 0, ""
	}
	text, _ := io.ReadAll(response.Body) // the caller asks again
	testkit.Must(r.t, response.Body.Close())
	return response.StatusCode, string(text)
}

// awaitHealth waits until the run has live streams, and all its servers are reachable.
func (r *running) awaitHealth() *running {
	r.t.Helper()
	r.await("its being healthy", func() bool {
		_, metrics := r.get("/metrics")
		status, _ := r.get("/healthz")
		return status == http.StatusOK && strings.Contains(metrics, "surmise_source_connected{")
	})
	return r
}

func (r *running) awaitIllness(naming string) {
	r.t.Helper()
	r.await("its being unhealthy", func() bool {
		status, body := r.get("/healthz")
		return status == http.StatusServiceUnavailable && strings.Contains(body, naming)
	})
}

func (r *running) status() int {
	r.t.Helper()
	testkit.Eventually(r.t, "the end of the run", r.hasEnded)
	return r.process.ProcessState.ExitCode()
}

func (r *running) signal(signal os.Signal) { testkit.Must(r.t, r.process.Process.Signal(signal)) }

func (r *running) wantSuccess() {
	r.t.Helper()
	if status := r.status(); status != 0 {
		r.t.Fatalf("the run ended with the status %d", status)
	}
}

func (r *running) wantFailure(saying string) {
	r.t.Helper()
	if status := r.status(); status != 1 || !strings.Contains(r.said.String(), saying) {
		r.t.Errorf("the run ended with the status %d, want 1 and %q", status, saying)
	}
}

// finish is Ctrl-C, which closes the open periods.
func (r *running) finish() {
	r.t.Helper()
	r.signal(os.Interrupt)
	r.wantSuccess()
}

// pause is SIGTERM, which leaves them in the store.
func (r *running) pause() {
	r.t.Helper()
	r.signal(syscall.SIGTERM)
	r.wantSuccess()
}

func (r *running) kill() {
	r.signal(os.Kill)
	<-r.done
}

// send runs a diagram that writes the readings from first up to end to a location.
func send(t *testing.T, location string, first, end int, flags ...string) *running {
	s := newSite(t, copying, "in.csv", location)
	s.write("in.csv", readings(first, end))
	return s.start(flags...)
}

// post returns the status of a post.
func post(t *testing.T, url, body string) int {
	t.Helper()
	response, err := http.Post(url, "application/json", strings.NewReader(body))
	testkit.Must(t, err)
	testkit.Must(t, response.Body.Close())
	return response.StatusCode
}

func wantText(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestAFollowedPatternDoesNotMatchTheRunsOwnOutput(t *testing.T) {
	t.Parallel()
	s := newSite(t, copying, "*.csv", "out.csv")
	s.write("1.csv", readings(0, 5))
	r := s.start("--follow")
	r.awaitTime(3)
	s.write("2.csv", readings(5, 10))
	r.awaitTime(8)
	r.finish()
	s.wantTimes(0, 10)
	if strings.Contains(r.said.String(), "late") {
		t.Error("it read its own rows")
	}
}
