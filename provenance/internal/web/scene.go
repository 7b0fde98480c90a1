package web

import (
	"context"
	"crypto/rand"
	"net/http"
	"sync"
	"time"

	"github.com/surmise-spe/surmise/provenance/internal/lineage"
	"github.com/surmise-spe/surmise/runtime"
)

// A scene is a store as one opening of it sees it, with all that has been worked out
// from that. It lasts while the run only adds periods.
type scene struct {
	// edition tells it from every other, so that a page knows when to start again.
	edition  string
	config   Config
	archive  *lineage.Archive
	graph    *runtime.Graph
	axes     map[runtime.ID]axes
	gauges   map[runtime.ID]gauge
	rewinds  int
	timeline *timeline
	routes   http.Handler
	// requests are those that are being answered from it.
	requests sync.WaitGroup
	// stopPreparing ends the work that was begun before any request.
	stopPreparing context.CancelFunc

	// turn is held by the one request that may read tuples, and guards what follows.
	turn   chan struct{}
	charts map[string]*chart
}

func openScene(config Config) (*scene, error) {
	archive, err := lineage.Open(config.Dir, config.Extensions)
	if err != nil {
		return nil, err
	}
	status, _ := archive.Status() // each request reads it again, and reports any fault
	s := &scene{
		edition: rand.Text(), config: config, archive: archive, graph: archive.Graph, rewinds: status.Rewinds,
		timeline: newTimeline(archive.Archive), gauges: gauges(archive.Graph),
		turn: make(chan struct{}, 1), charts: map[string]*chart{}, axes: declaredAxes(archive.Diagram),
	}
	s.routes = s.newRoutes()
	ctx, cancel := context.WithCancel(context.Background())
	s.stopPreparing = cancel
	s.requests.Go(func() { s.prepare(ctx) })
	return s, nil
}

// prepare replays the latest period, which a page asks for first, while its user is still
// opening the browser. It waits for any run to end, so as to take nothing from that.
func (s *scene) prepare(ctx context.Context) {
	for s.state() == stateRunning {
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Second):
		}
	}
	_, _ = inTurn(s, s.replayLatest)(ctx, new(query)) // a request would meet any fault again
}

func (s *scene) replayLatest(ctx context.Context, q *query) (slice, error) {
	o, err := s.timeline.now(ctx)
	cleaned := s.graph.OfKind(runtime.Cleaned)
	if err != nil || len(cleaned) == 0 {
		return slice{}, err
	}
	return s.slice(ctx, q, cleaned[0], o.latest())
}

// isOutdated reports whether the store has since been given another diagram, rewound or made anew.
func (s *scene) isOutdated() bool {
	if s.archive.Store.IsReplaced() {
		return true
	}
	status, err := s.archive.Status()
	return err == nil && (status.Stale || status.Rewinds != s.rewinds)
}

func (s *scene) close() error {
	s.stopPreparing()
	s.requests.Wait()
	return s.archive.Close()
}

func (s *scene) newRoutes() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/api/diagram", answer(s.diagram))
	mux.Handle("/api/drawing", answer(s.drawings))
	mux.Handle("/api/run", answer(s.run))
	mux.Handle("/api/period", answer(s.period))
	mux.Handle("/api/notes", answer(s.notes))
	mux.Handle("/api/refusals", answer(s.refusals))
	mux.Handle("/api/antennas", answer(inTurn(s, s.antennas)))
	mux.Handle("/api/tuples", answer(inTurn(s, s.tuples)))
	mux.Handle("/api/tuples.csv", answerAs(inTurn(s, s.download), s.sendCSV))
	mux.Handle("/api/results", answer(inTurn(s, s.results)))
	mux.Handle("/api/series", answer(inTurn(s, s.series)))
	mux.Handle("/api/places", answer(inTurn(s, s.places)))
	mux.Handle("/api/where", answer(inTurn(s, s.where)))
	mux.Handle("/api/history", answer(inTurn(s, s.history)))
	mux.Handle("/api/readings", answer(inTurn(s, s.readings)))
	mux.Handle("/api/sensors", answer(inTurn(s, s.sensors)))
	mux.Handle("/api/measurements", answer(inTurn(s, s.measurements)))
	mux.Handle("/api/why", answer(inTurn(s, s.why)))
	mux.Handle("/api/why-not", answer(inTurn(s, s.whyNot)))
	mux.HandleFunc("/api/", func(w http.ResponseWriter, _ *http.Request) {
		refuse(w, http.StatusNotFound, "there is no such route")
	})
	return mux
}

// longestRest keeps the page responsive after one slow question.
const longestRest = 2 * time.Second

// inTurn makes a route wait until no other is reading tuples. While the run goes
// on, each turn is followed by a rest as long as itself, so that all the browsers
// together take about half a core at most. The answer is sent after the turn.
func inTurn[T any](s *scene, next route[T]) route[T] {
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
