// Package web serves the page of a run, and the read-only JSON API behind it.
//
// It reads the run's store and shares nothing else with the engine, so a browser
// cannot hold a run up. docs/web.md describes the page and the routes.
package web

import (
	"embed"
	"errors"
	"io/fs"
	"net"
	"net/http"
	"path"
	"sync"
	"time"

	"github.com/surmise-spe/surmise/diagrams"
	"github.com/surmise-spe/surmise/internal/core/loopback"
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
	// Down, unless nil, names the run's sources and outputs that are disconnected.
	Down func() []string

	// since is time.Since, but for a test.
	since func(time.Time) time.Duration
}

// editionHeader names the scene that an answer comes from.
const editionHeader = "Surmise-Edition"

// A Server serves one store.
type Server struct {
	config Config
	http   *http.Server

	mu sync.Mutex
	// scene is nil once the server has been closed.
	scene *scene
	// retiring are the earlier scenes that requests still read.
	retiring sync.WaitGroup
}

// Serve opens a store and serves it until Close.
func Serve(listener net.Listener, config Config) (*Server, error) {
	onLoopback := loopback.Only(listener)
	if !onLoopback && config.Token == "" {
		return nil, errors.New("a page that other machines can reach needs a token")
	}
	if config.since == nil {
		config.since = time.Since
	}
	first, err := openScene(config)
	if err != nil {
		return nil, err
	}
	s := &Server{config: config, scene: first}
	mux := http.NewServeMux()
	mux.HandleFunc("/api/", s.serveData)
	mux.HandleFunc("/", serveAsset)
	s.http = &http.Server{
		Handler:           guard{token: config.Token, checkHost: onLoopback, next: mux},
		ReadHeaderTimeout: 10 * time.Second, WriteTimeout: longestAnswer + time.Minute, IdleTimeout: time.Minute,
		MaxHeaderBytes: 64 << 10,
	}
	go func() { _ = s.http.Serve(listener) }() // it returns only when closed
	return s, nil
}

// Close stops serving and releases the store.
func (s *Server) Close() error {
	err := s.http.Close() // which cancels the requests
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.scene != nil {
		err = errors.Join(err, s.scene.close())
	}
	s.scene = nil
	s.retiring.Wait()
	return err
}

func (s *Server) serveData(w http.ResponseWriter, r *http.Request) {
	current, err := s.enter()
	if err != nil {
		refuse(w, http.StatusInternalServerError, withoutFolder(err).Error())
		return
	}
	defer current.requests.Done()
	w.Header().Set(editionHeader, current.edition)
	current.routes.ServeHTTP(w, r)
}

// enter adds a request to a scene that shows the store as it now is.
func (s *Server) enter() (*scene, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	old := s.scene
	if old == nil {
		return nil, http.ErrServerClosed
	}
	if old.isOutdated() {
		fresh, err := openScene(s.config)
		if err != nil {
			return nil, err
		}
		s.scene = fresh
		s.retiring.Go(func() { _ = old.close() }) // it has only been read
	}
	s.scene.requests.Add(1)
	return s.scene, nil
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
