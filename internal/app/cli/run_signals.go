package cli

import (
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/surmise-spe/surmise/internal/app/intake"
)

// stopOnSignal turns the first Ctrl-C or SIGTERM into a request to stop. A second
// one ends the process at once, which a stored run survives.
func stopOnSignal(c *console) (stop <-chan intake.Stop, release func()) {
	// A closed pipe is then an error to report, and not a silent death.
	signal.Ignore(syscall.SIGPIPE)
	signals, requests, released := make(chan os.Signal, 1), make(chan intake.Stop, 1), make(chan struct{})
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		defer signal.Stop(signals)
		select {
		case received := <-signals:
			if received == syscall.SIGTERM {
				requests <- intake.Pause
				return
			}
			fmt.Fprintln(c.err, "\nFinishing. Press Ctrl-C again to quit at once.")
			requests <- intake.Drain
		case <-released:
		}
	}()
	return requests, func() { close(released) }
}
