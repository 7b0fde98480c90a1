package cli

import (
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/surmise-spe/surmise/internal/app/intake"
)

// stopOnSignal turns the first Ctrl-C, SIGTERM or SIGHUP into a request to stop. A
// second one ends the process at once, which a stored run survives.
func stopOnSignal(c *console) (stop <-chan intake.Stop, release func()) {
	// A closed pipe is then an error to report, and not a silent death.
	signal.Ignore(syscall.SIGPIPE)
	signals := make(chan os.Signal, 1)
	requests := make(chan intake.Stop, 1)
	released := make(chan struct{})
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	go func() {
		defer signal.Stop(signals)
		select {
		case received := <-signals:
			if received != os.Interrupt {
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
