package web

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/surmise-spe/surmise/internal/core/loopback"
	"github.com/surmise-spe/surmise/internal/testkit"
)

const (
	figure2 = "../../../examples/library/misshelved.qd"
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
	Stdin               io.Reader
	Opened              func() error
}

// RunJob is set in pipeline_test.go.
var RunJob func(context.Context, Job) error

func serve(t *testing.T, store, token string, running bool) *site {
	listener, err := loopback.Listen("0")
	testkit.Must(t, err)
	server, err := Serve(listener, Config{Dir: store, Token: token, Running: func() bool { return running }})
	testkit.Must(t, err)
	t.Cleanup(func() { testkit.Must(t, server.Close()) })
	return &site{server, t, "http://" + listener.Addr().String()}
}

// finished runs a diagram to its end, and serves it.
func finished(t *testing.T, path, token string) *site {
	job := Job{Path: path, Store: t.TempDir()}
	testkit.Must(t, RunJob(t.Context(), job))
	return serve(t, job.Store, token, false)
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
	return serve(t, job.Store, "", true), writer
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
