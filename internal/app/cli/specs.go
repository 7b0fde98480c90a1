package cli

import (
	"context"
	"io"

	"github.com/surmise-spe/surmise/provenance"
)

type specsCommand struct {
	storeFlag
	Format  string `enum:"text,json" default:"text" help:"Either text or json."`
	Diagram bool   `help:"Print the stored diagram instead."`
	At      string `placeholder:"TIME" help:"With --diagram: print the one that was running at this time."`
}

func (*specsCommand) Help() string { return "Example:\n\n\tsurmise specs --store run1" }

func (s *specsCommand) Run(c *console) error {
	return s.ask(func(_ context.Context, store *provenance.Store) error {
		if !s.Diagram {
			return store.WriteSpecs(c.out, s.Format)
		}
		text, err := store.Diagram(s.At)
		if err == nil {
			_, err = io.WriteString(c.out, text)
		}
		return err
	})
}
