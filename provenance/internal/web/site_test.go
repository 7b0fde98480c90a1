package web

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/surmise-spe/surmise/diagrams"
	"github.com/surmise-spe/surmise/internal/core/loopback"
	"github.com/surmise-spe/surmise/internal/testkit"
)

const (
	figure2 = "../../../examples/library/misshelved.qd"
	fridges = "../../../examples/fridges/fridges.qd"
	tracked = "../../../examples/library/tracked.qd"
)

// A site is a server under test.
type site struct {
	*Server
	t   *testing.T
	url string
}

// scratch writes a diagram beside the file in.csv, and returns its path.
func scratch(t *testing.T, diagram, input string) string {
	dir := t.TempDir()
	testkit.Must(t, os.WriteFile(filepath.Join(dir, "in.csv"), []byte(input), 0o666))
	testkit.Must(t, os.WriteFile(filepath.Join(dir, "d.qd"), []byte(diagram), 0o666))
	return filepath.Join(dir, "d.qd")
}

// A Job is a run of the diagram at Path. If it has a Stdin, it follows that.
type Job struct {
	Path, Store, Retain string
	Extensions          diagrams.Extensions
	Stdin               io.Reader
	Opened              func() error
}

// RunJob is set in pipeline_test.go.
var RunJob func(context.Context, Job) error

func serve(t *testing.T, config Config) *site {
	s := &site{t: t}
	s.listen("0", config)
	t.Cleanup(func() { testkit.Must(t, s.Close()) })
	return s
}

func (s *site) listen(address string, config Config) {
	listener, err := loopback.Listen(address)
	testkit.Must(s.t, err)
	s.Server, err = Serve(listener, config)
	testkit.Must(s.t, err)
	s.url = "http://" + listener.Addr().String()
}

// restart serves something else at the same address.
func (s *site) restart(config Config) {
	testkit.Must(s.t, s.Close())
	s.listen(strings.TrimPrefix(s.url, "http://"), config)
}

func always(is bool) func() bool { return func() bool { return is } }

// stored runs a diagram to its end, and returns its store.
func stored(t *testing.T, path string) string {
	job := Job{Path: path, Store: t.TempDir()}
	testkit.Must(t, RunJob(t.Context(), job))
	return job.Store
}

func finished(t *testing.T, path, token string) *site {
	return serve(t, Config{Dir: stored(t, path), Token: token, Running: always(false)})
}

// running serves a diagram that follows standard input, which is the writer.
func running(t *testing.T, diagram, retain string) (*site, io.Writer) {
	reader, writer := io.Pipe()
	opened, ended := make(chan struct{}), make(chan error, 1)
	job := Job{Path: scratch(t, diagram, ""), Store: t.TempDir(), Retain: retain, Stdin: reader}
	job.Opened = func() error { close(opened); return nil }
	go func() { ended <- RunJob(t.Context(), job) }()
	select {
	case <-opened:
	case err := <-ended:
		t.Fatal(err)
	}
	t.Cleanup(func() {
		testkit.Must(t, writer.Close())
		<-ended
	})
	return serve(t, Config{Dir: job.Store, Running: always(true)}), writer
}

// request returns the status and the body of a request, which change may alter.
func (s *site) request(path string, change func(*http.Request)) (int, []byte) {
	s.t.Helper()
	request, err := http.NewRequestWithContext(s.t.Context(), http.MethodGet, s.url+path, nil)
	testkit.Must(s.t, err)
	if change != nil {
		change(request)
	}
	response, err := http.DefaultClient.Do(request)
	testkit.Must(s.t, err)
	body, err := io.ReadAll(response.Body)
	testkit.Must(s.t, err)
	testkit.Must(s.t, response.Body.Close())
	if response.Header.Get("Content-Security-Policy") != policy {
		s.t.Errorf("%s came without the policy", path)
	}
	return response.StatusCode, body
}

func get[T any](s *site, route string) (answer T) {
	s.t.Helper()
	status, body := s.request("/api/"+route, nil)
	if status != http.StatusOK {
		s.t.Fatalf("%s: %d %s", route, status, body)
	}
	testkit.Must(s.t, json.Unmarshal(body, &answer))
	return answer
}
