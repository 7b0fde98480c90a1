package pipeline

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/surmise-spe/surmise/diagrams"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
)

// standardOutput returns where a sink should write to reach standard output. If
// several share it, the later ones wait in temporary files, so that each comes out
// whole; in a live run, which cannot wait, they take turns.
func (o *outputs) standardOutput(s *sink, format endpoint.Format) (io.Writer, error) {
	sharers := slices.DeleteFunc(slices.Clone(o.config.Outputs), func(output diagrams.Output) bool { return !isStandard(output.Sink) })
	if len(sharers) == 1 {
		return o.config.Stdout, nil
	}
	if o.shared == nil {
		o.shared = &sharedOutput{w: o.config.Stdout}
	}
	w := &outputShare{sharedOutput: o.shared, name: s.relation.Name, titled: format == endpoint.Table}
	if format.IsDocument() || o.live && format == endpoint.CSV {
		return nil, fmt.Errorf("several outputs cannot share it as %s; send them to files with --out, or choose one with --show", format)
	}
	w.spaced = format != endpoint.JSON
	o.shared.sharers++
	if o.live || o.shared.sharers == 1 {
		return w, nil
	}
	spool, err := os.CreateTemp("", "surmise-output-")
	if err != nil {
		return nil, err
	}
	s.closers = append(s.closers, func() error {
		_, err := spool.Seek(0, io.SeekStart)
		if err == nil {
			_, err = io.Copy(w, spool)
		}
		return errors.Join(err, spool.Close(), os.Remove(spool.Name()))
	})
	return spool, nil
}

// A sharedOutput lets several outputs share one writer.
type sharedOutput struct {
	w       io.Writer
	sharers int
	last    *outputShare
}

// An outputShare is one output's way to a shared writer. It marks where it takes over.
type outputShare struct {
	*sharedOutput
	name           string
	titled, spaced bool
}

func (t *outputShare) Write(data []byte) (int, error) {
	var heading string
	if t.last != t && t.last != nil && t.spaced {
		heading = "\n"
	}
	if t.last != t && t.titled {
		heading += t.name + ":\n"
	}
	t.last = t
	if _, err := io.WriteString(t.w, heading); err != nil {
		return 0, err
	}
	return t.w.Write(data)
}
