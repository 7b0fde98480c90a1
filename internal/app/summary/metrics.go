package summary

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// Handler serves /metrics, for Prometheus, and /healthz. Call it before the run starts.
func (t *Tally) Handler() http.Handler {
	delay := prometheus.NewHistogram(prometheus.HistogramOpts{
		Name: "surmise_result_delay_seconds", Help: "Time from the close of a live period to its results being stored and written.",
		Buckets: prometheus.ExponentialBucketsRange(0.002, 10, 48),
	})
	t.OnDelay(func(d time.Duration) { delay.Observe(d.Seconds()) })
	registry := prometheus.NewRegistry()
	registry.MustRegister(
		delay, prometheus.CollectorFunc(t.collect), collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
	)
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	mux.HandleFunc("GET /healthz", t.serveHealth)
	return mux
}

// Down names the sources and the outputs that are disconnected.
func (t *Tally) Down() (down []string) {
	for stream, connected := range t.Counts().Connected {
		if !connected {
			down = append(down, stream)
		}
	}
	for output, state := range t.outputStates() {
		if !state.Connected {
			down = append(down, fmt.Sprintf("the output %s to %s", output.Node, output.Scheme))
		}
	}
	slices.Sort(down)
	return down
}

func (t *Tally) serveHealth(w http.ResponseWriter, _ *http.Request) {
	down := t.Down()
	if len(down) > 0 {
		http.Error(w, "disconnected: "+strings.Join(down, ", "), http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ok")
}

func (t *Tally) collect(metrics chan<- prometheus.Metric) {
	send := func(kind prometheus.ValueType, name, help string, value float64, labels prometheus.Labels) {
		metrics <- prometheus.MustNewConstMetric(prometheus.NewDesc("surmise_"+name, help, nil, labels), kind, value)
	}
	c := t.Counts()
	send(prometheus.CounterValue, "periods_total", "Periods that have run.", float64(c.Periods), nil)
	if clock := t.Graph.Clock; c.Periods > 0 {
		start := clock.Start(c.Latest).Number(clock.Type)
		if clock.Type == tuple.Timestamp {
			start /= float64(time.Second)
		}
		send(prometheus.GaugeValue, "period_start", "Start of the latest period, in Unix seconds or as a plain number.", start, nil)
	}
	for _, r := range t.Graph.Relations {
		if r.Kind != runtime.Table {
			send(
				prometheus.CounterValue, "tuples_total", "Tuples of each stream and node.", float64(c.Tuples[r.ID]),
				prometheus.Labels{"node": r.Name},
			)
		}
	}
	for _, total := range c.Totals {
		send(prometheus.CounterValue, "notes_total", "Violations, fix-ups, conflicts, late and rejected rows, and the like.",
			float64(total.Count), prometheus.Labels{"kind": string(total.Kind), "subject": total.Subject})
	}
	for output, state := range t.outputStates() {
		labels := prometheus.Labels{"node": output.Node, "scheme": output.Scheme}
		connected := float64(tuple.BoolValue(state.Connected))
		send(prometheus.GaugeValue, "output_connected", "Whether an output's server is taking results.", connected, labels)
		send(prometheus.GaugeValue, "output_waiting", "Results that an output's server does not have yet.", float64(state.Waiting), labels)
	}
	for stream, up := range c.Connected {
		send(
			prometheus.GaugeValue, "source_connected", "Whether a live stream's source is reachable.",
			float64(tuple.BoolValue(up)), prometheus.Labels{"stream": stream},
		)
	}
}
