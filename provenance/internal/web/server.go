// Package web serves the page of a run, and the read-only JSON API behind it.
//
// It reads the run's store and shares nothing else with the engine, so a browser
// cannot hold a run up. docs/web.md describes the page and the routes.
package web

import (
	"context"
	"embed"
	"errors"
	"io/fs"
	"net"
	"net/http"
	"path"
	"time"

	"github.com/surmise-spe/surmise/diagrams"
	"github.com/surmise-spe/surmise/internal/core/loopback"
	"github.com/surmise-spe/surmise/provenance/internal/lineage"
	"github.com/surmise-spe/surmise/runtime"
)

//go:embed assets
var assets embed.FS

// A Config says what to serve.
type Config struct {
	// Dir is the store's directory.
	Dir string
	// Token must come with every request for data. Only on loopback may it be empty.
	Token      string
	Extensions diagrams.Extensions
	// Running is nil unless this process runs the diagram, and reports whether it still does.
	Running func() bool
}

// A state says whether this process is running the diagram on show.
type state string

// Another process may be adding to a run that is stored.
const (
	stateStored   state = "stored"
	stateRunning  state = "running"
	stateFinished state = "finished"
)

// A Server serves one store.
type Server struct {
	archive   *lineage.Archive
	graph     *runtime.Graph
	isRunning func() bool
	timeline  *timeline
	http      *http.Server

	// turn is held by the one request that may read tuples, and guards what follows.
	turn   chan struct{}
	charts map[runtime.ID]*chart
	axes   map[runtime.ID]axes
}

// Serve opens a store and serves it until Close.
func Serve(listener net.Listener, config Config) (*Server, error) {
	onLoopback := loopback.Only(listener)
	if !onLoopback && config.Token == "" {
		return nil, errors.New("a page that other machines can reach needs a token")
	}
	archive, err := lineage.Open(config.Dir, config.Extensions)
	if err != nil {
		return nil, err
	}
	s := &Server{
		archive: archive, graph: archive.Graph, isRunning: config.Running, timeline: newTimeline(archive.Archive),
		turn: make(chan struct{}, 1), charts: map[runtime.ID]*chart{}, axes: declaredAxes(archive.Diagram),
	}
	s.http = &http.Server{
		Handler:           guard{token: config.Token, checkHost: onLoopback, next: s.routes()},
		ReadHeaderTimeout: 10 * time.Second, WriteTimeout: longestAnswer + time.Minute, IdleTimeout: time.Minute,
		MaxHeaderBytes: 64 << 10,
	}
	go func() { _ = s.http.Serve(listener) }() // it returns only when closed
	return s, nil
}

func (s *Server) state() state {
	switch {
	case s.isRunning == nil:
		return stateStored
	case s.isRunning():
		return stateRunning
	}
	return stateFinished
}

// Close stops serving and releases the store.
func (s *Server) Close() error {
	err := s.http.Close()
	s.turn <- struct{}{} // closing has cancelled the request that held it
	return errors.Join(err, s.archive.Close())
}

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/api/diagram", answer(s.diagram))
	mux.Handle("/api/drawing", answer(s.drawings))
	mux.Handle("/api/run", answer(s.run))
	mux.Handle("/api/period", answer(s.period))
	mux.Handle("/api/notes", answer(s.notes))
	mux.Handle("/api/tuples", answer(inTurn(s, s.tuples)))
	mux.Handle("/api/results", answer(inTurn(s, s.results)))
	mux.Handle("/api/series", answer(inTurn(s, s.series)))
	mux.Handle("/api/places", answer(inTurn(s, s.places)))
	mux.Handle("/api/why", answer(inTurn(s, s.why)))
	mux.Handle("/api/why-not", answer(inTurn(s, s.whyNot)))
	mux.HandleFunc("/api/", func(w http.ResponseWriter, _ *http.Request) {
		refuse(w, http.StatusNotFound, "there is no such route")
	})
	mux.HandleFunc("/", serveAsset)
	return mux
}

func serveAsset(w http.ResponseWriter, r *http.Request) {
	name := path.Join("assets", r.URL.Path)
	if r.URL.Path == "/" {
		name += "/index.html"
	}
	content, err := fs.ReadFile(assets, name)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	// Package mime would ask the system, and Windows often calls scripts plain text.
	types := map[string]string{".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
	w.Header().Set("Content-Type", types[path.Ext(name)]+"; charset=utf-8")
	_, _ = w.Write(content) // the browser has gone
}

// longestRest keeps the page responsive after one slow question.
const longestRest = 2 * time.Second

// inTurn makes a route wait until no other is reading tuples. While the run goes
// on, each turn is followed by a rest as long as itself, so that all the browsers
// together take about half a core at most. The answer is sent after the turn.
func inTurn[T any](s *Server, next route[T]) route[T] {
	return func(ctx context.Context, q *query) (nothing T, _ error) {
		select {
		case s.turn <- struct{}{}:
		case <-ctx.Done():
			return nothing, ctx.Err()
		}
		defer func(began time.Time) {
			var rest time.Duration
			if s.state() == stateRunning {
				rest = min(time.Since(began), longestRest)
			}
			time.AfterFunc(rest, func() { <-s.turn })
		}(time.Now())
		return next(ctx, q)
	}
}
