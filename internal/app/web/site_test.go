package web

import (
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/surmise-spe/surmise/diagrams"
	"github.com/surmise-spe/surmise/internal/app/pipeline"
	"github.com/surmise-spe/surmise/internal/app/summary"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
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

func configure(t *testing.T, path string) pipeline.Config {
	text, err := os.ReadFile(path)
	testkit.Must(t, err)
	d, err := diagrams.Compile(path, text, diagrams.Extensions{})
	testkit.Must(t, err)
	return pipeline.Config{
		Diagram: d, Inputs: d.Inputs, Outputs: d.Outputs, Format: endpoint.CSV, Store: t.TempDir(),
		Stdout: io.Discard, Stderr: io.Discard, Tally: summary.New(d.Graph),
	}
}

func serve(t *testing.T, store, token string, state State) *site {
	listener, err := loopback.Listen("0")
	testkit.Must(t, err)
	server, err := Serve(listener, store, token, state)
	testkit.Must(t, err)
	t.Cleanup(func() { testkit.Must(t, server.Close()) })
	return &site{server, t, "http://" + listener.Addr().String()}
}

// finished runs a diagram to its end, and serves it.
func finished(t *testing.T, path, token string) *site {
	config := configure(t, path)
	testkit.Must(t, pipeline.Run(t.Context(), config))
	return serve(t, config.Store, token, Finished)
}

// running serves a diagram that follows standard input, which is the writer.
func running(t *testing.T, diagram, retain string) (*site, io.Writer) {
	config := configure(t, scratch(t, diagram, ""))
	reader, writer := io.Pipe()
	opened, ended := make(chan struct{}), make(chan error, 1)
	config.Follow, config.Stdin, config.Retain = true, reader, retain
	config.Opened = func() error { close(opened); return nil }
	go func() { ended <- pipeline.Run(t.Context(), config) }()
	select {
	case <-opened:
	case err := <-ended:
		t.Fatal(err)
	}
	t.Cleanup(func() {
		testkit.Must(t, writer.Close())
		<-ended
	})
	return serve(t, config.Store, "", Running), writer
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
