package cli

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/surmise-spe/surmise/internal/app/intake"
	"github.com/surmise-spe/surmise/internal/app/pipeline"
	"github.com/surmise-spe/surmise/internal/core/loopback"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/provenance"
)

// tokenVariable is not a flag, because any user of a machine can read those.
const tokenVariable = "SURMISE_UI_TOKEN"

// A view is the web page of a command. It takes its port first, so that a clash
// stops a run before it has written anything.
type view struct {
	listener net.Listener
	server   io.Closer
}

// listenForView takes an address, or else port 8080 if that is free, or else any.
func listenForView(address string) (*view, error) {
	if address == "" {
		if v, err := listenForView("8080"); err == nil {
			return v, nil
		}
		address = "0"
	}
	listener, err := loopback.Listen(address)
	if err != nil {
		return nil, fmt.Errorf("cannot serve the page at %s: %w", address, err)
	}
	return &view{listener: listener}, nil
}

// serve takes empty options for a store that this process only reads.
func (v *view) serve(c *console, store string, options provenance.PageOptions) (err error) {
	token := os.Getenv(tokenVariable)
	link := "http://" + reachable(v.listener) + "/"
	if token == "" && !loopback.Only(v.listener) {
		token = rand.Text()
		link += "#token=" + token
	} else if token != "" {
		link += " (it asks for the token in " + tokenVariable + ")"
	}
	options.Token = token
	v.server, err = provenance.Serve(v.listener, store, options)
	if err == nil {
		fmt.Fprintln(c.err, "The page is at", link)
	}
	return err
}

// reachable returns a listener's address as a browser needs it.
func reachable(listener net.Listener) string {
	address := listener.Addr().(*net.TCPAddr)
	if name, err := os.Hostname(); err == nil && address.IP.IsUnspecified() {
		return net.JoinHostPort(name, strconv.Itoa(address.Port))
	}
	return address.String()
}

func (v *view) close() error {
	if v.server == nil {
		return v.listener.Close()
	}
	return v.server.Close()
}

// runInView runs a diagram with its page, and serves that until asked to stop.
func (r *runCommand) runInView(c *console, config pipeline.Config) (err error) {
	config.Temporary = config.Store == ""
	if config.Temporary {
		config.Store, err = os.MkdirTemp("", "surmise-store-")
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, os.RemoveAll(config.Store)) }()
		config.Retain = temporaryRetention(config)
	}
	v, err := listenForView(*r.UI)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, v.close()) }()
	var ended atomic.Bool
	options := provenance.PageOptions{Running: func() bool { return !ended.Load() }, Down: config.Tally.Down}
	config.Opened = func() error { return v.serve(c, config.Store, options) }

	signalled := config.Stop
	stop := make(chan intake.Stop, 1)
	stopped := make(chan struct{})
	config.Stop = stop
	go func() {
		request := <-signalled
		close(stopped)
		stop <- request
	}()
	if err := r.report(c, config, pipeline.Run(context.Background(), config)); err != nil {
		return err
	}
	select {
	case <-stopped:
	default:
		ended.Store(true)
		fmt.Fprintln(c.err, "\nThe run has ended. The page stays up until Ctrl-C.")
		<-stopped
	}
	return nil
}

// temporaryRetention keeps a live run's temporary store from filling the disk.
func temporaryRetention(config pipeline.Config) string {
	const periods = 3600
	if config.Retain != "" || !config.IsLive() {
		return config.Retain
	}
	clock := config.Diagram.Graph.Clock
	span := periods * float64(clock.Length)
	if clock.Type == tuple.Tick {
		return fmt.Sprint(span / tuple.TicksPerUnit)
	}
	return fmt.Sprint(span/float64(24*time.Hour), "d")
}
