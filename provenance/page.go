package provenance

import (
	"io"
	"net"

	"github.com/surmise-spe/surmise"
	"github.com/surmise-spe/surmise/internal/app/embedded"
	"github.com/surmise-spe/surmise/provenance/internal/web"
)

// PageOptions say how a store's page is served.
type PageOptions struct {
	// Token must come with every request for data. Only on loopback may it be empty.
	Token string
	// Extensions are those that the store's diagrams use.
	Extensions []surmise.Extension
	// Running is set by the program that runs the diagram, and reports whether it still does.
	Running func() bool
	// Down, unless nil, names the sources and outputs of that run which are disconnected.
	Down func() []string
}

// Serve serves the web page of the store in dir, and its JSON API, until the result is
// closed. docs/web.md describes both.
func Serve(listener net.Listener, dir string, options PageOptions) (io.Closer, error) {
	all, err := embedded.Register(options.Extensions)
	if err != nil {
		return nil, err
	}
	config := web.Config{Dir: dir, Token: options.Token, Extensions: all, Running: options.Running, Down: options.Down}
	server, err := web.Serve(listener, config)
	if err != nil {
		return nil, err
	}
	return server, nil
}
