package cli

import (
	"fmt"
	"net/http"
	"time"

	"github.com/surmise-spe/surmise/internal/app/summary"
	"github.com/surmise-spe/surmise/internal/core/loopback"
)

func serveMetrics(c *console, address string, counts *summary.Tally) (stop func(), err error) {
	listener, err := loopback.Listen(address)
	if err != nil {
		return nil, fmt.Errorf("--metrics: %w", err)
	}
	server := &http.Server{Handler: counts.Handler(), ReadHeaderTimeout: 10 * time.Second, WriteTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }() // it returns only when closed
	fmt.Fprintf(c.err, "Metrics are at http://%s/metrics\n", listener.Addr())
	return func() { _ = server.Close() }, nil
}
