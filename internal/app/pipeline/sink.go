package pipeline

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/surmise-spe/surmise/connectors"
	"github.com/surmise-spe/surmise/diagrams"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/tuple"
	"github.com/surmise-spe/surmise/runtime"
)

// A sink is one output, opened.
type sink struct {
	relation runtime.Relation
	// shown is the location as it may be shown, and key the sink's name in a checkpoint.
	shown, key string
	// resumed means that it already has what the checkpoint says was written.
	resumed bool
	// One of these is set.
	writer connectors.Writer
	remote *remote
	// file is set if the sink is a file that can be cut back and appended to.
	file  *os.File
	dirty bool
	// guard is set if the file has rows that the store must account for.
	guard *guard
	// closers run in reverse order, after the writer's.
	closers []func() error
	// A table is written once, not once a period.
	tableShown bool
	failed     bool
}

func isStandard(s endpoint.Sink) bool { return s.Location == "" || s.Location == endpoint.Standard }

func (o *outputs) openSink(output diagrams.Output) (*sink, error) {
	s := &sink{relation: o.graph.Relations[output.Relation], shown: endpoint.Redact(output.Sink.Location)}
	options := connectors.WriteOptions{
		Format: cmp.Or(output.Sink.Format(), o.config.Format), Options: output.Sink.FileOptions(), Zone: o.graph.Clock.Zone,
		IDs: o.config.resumable(),
	}
	location, err := endpoint.Resolve(output.Sink.Base, output.Sink.Location)
	if err != nil {
		return nil, fmt.Errorf("the output %s: %w", s.relation.Name, err)
	}
	var w io.Writer
	switch {
	case isStandard(output.Sink):
		// The same command on the same files prints the same, so only a live run resumes.
		s.shown = "standard output"
		s.key = s.relation.Name
		s.resumed = o.live && o.resumed.Progress.Started
		w, err = o.standardOutput(s, options.Format)
	case endpoint.Scheme(location) != "":
		s.key = s.relation.Name + " " + s.shown
		_, s.resumed = o.saved.Sinks[s.key]
		return s, o.dial(s, output.Sink, endpoint.Scheme(location))
	default:
		if options.Format == endpoint.Table && output.Sink.Format() == "" {
			options.Format = endpoint.CSV
		}
		w, err = o.createFile(s, location, &options)
	}
	if err == nil {
		s.writer, err = connectors.NewWriter(w, s.relation, options)
	}
	return s, s.fault(err)
}

func (s *sink) write(period int64, phase runtime.Phase, batch *tuple.Batch) error {
	if batch.Len == 0 || s.tableShown || phase == runtime.History && s.relation.Kind != runtime.Table {
		return nil
	}
	s.dirty = true
	s.tableShown = s.relation.Kind == runtime.Table
	idPrefix := fmt.Sprintf("%s:%d:", s.relation.Name, period)
	if s.remote != nil {
		return s.remote.write(period, batch, s.relation, idPrefix)
	}
	return s.fault(s.writer.Write(batch, idPrefix))
}

// firstLacking returns the first period that a resumed sink lacks, given the first that it was not sent.
func (s *sink) firstLacking(unwritten int64) int64 {
	if s.remote != nil && s.remote.owed != nil {
		return min(unwritten, s.remote.owed.Period)
	}
	return unwritten
}

func (s *sink) flush() error {
	if s.writer == nil {
		return nil
	}
	return s.fault(s.writer.Flush())
}

// sync makes a file durable, and returns its size.
func (s *sink) sync() (int64, error) {
	if s.file == nil {
		return 0, nil
	}
	if s.dirty {
		if err := s.file.Sync(); err != nil {
			return 0, s.fault(err)
		}
		s.dirty = false
	}
	size, err := s.file.Seek(0, io.SeekCurrent)
	return size, s.fault(err)
}

func (s *sink) close() (err error) {
	if s.writer != nil {
		err = s.writer.Close()
	}
	for _, closer := range slices.Backward(s.closers) {
		err = cmp.Or(err, closer())
	}
	return s.fault(err)
}

// fault names the sink in its first error. Later ones would only repeat it.
func (s *sink) fault(err error) error {
	if err == nil || s.failed {
		return nil
	}
	s.failed = true
	return s.name(err)
}

func (s *sink) name(err error) error {
	return fmt.Errorf("writing %s to %s: %w", s.relation.Name, s.shown, err)
}
