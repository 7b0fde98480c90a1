package follow

import (
	"bytes"
	"context"
	"errors"
	"io"
	"time"

	"github.com/surmise-spe/surmise/internal/core/endpoint"
)

// A pipe is text that can be read only once.
type pipe struct {
	receiver endpoint.Receiver
	parser   *parser
	pending  []byte
	// skipping means that the rest of a line that is too long is still to come.
	skipping bool
}

type opener func() (io.ReadCloser, error)

// readPipe delivers rows until the pipe or ctx ends.
func readPipe(ctx context.Context, source endpoint.Source, receiver endpoint.Receiver, name string, open opener) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	// Neither opening a pipe nor reading it can be cancelled, so they have a goroutine.
	chunks := make(chan []byte, 16)
	var failure error
	go func() {
		defer close(chunks)
		failure = pump(ctx, open, chunks)
	}()
	p := &pipe{receiver: receiver, parser: newParser(source, receiver, name, nil)}
	p.parser.strict = true
	receiver.Connected(true)
	for more := true; more; {
		var chunk []byte
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(quotePatience):
		case chunk, more = <-chunks:
		}
		for len(chunks) > 0 && len(chunk) < chunkSize {
			chunk = append(chunk, <-chunks...)
		}
		if !more && !errors.Is(failure, io.EOF) {
			return failure
		}
		if err := p.take(chunk, !more); err != nil {
			return err
		}
	}
	return nil
}

func pump(ctx context.Context, open opener, chunks chan<- []byte) error {
	reader, err := open()
	if err != nil {
		return err
	}
	defer reader.Close() //nolint:errcheck // it was only read
	buffer := make([]byte, chunkSize)
	for err == nil {
		var n int
		n, err = reader.Read(buffer)
		select {
		case chunks <- bytes.Clone(buffer[:n]):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return err
}

// take delivers the records that a chunk completes, or all that is left if it is the last.
func (p *pipe) take(chunk []byte, last bool) error {
	if p.skipping {
		var ended bool
		_, chunk, ended = bytes.Cut(chunk, []byte("\n"))
		p.skipping = !ended
	}
	p.pending = append(p.pending, chunk...)
	end := p.parser.cut(p.pending)
	if last {
		end = len(p.pending)
	}
	if end == 0 && len(p.pending) > longestLine {
		rows := p.parser.refuseLine(p.pending, tooLong)
		p.pending = nil
		p.skipping = true
		return p.receiver.Deliver(rows)
	}
	if end == 0 {
		return nil
	}
	rows, err := p.parser.parse(p.pending[:end:end])
	p.pending = p.pending[end:]
	if err != nil {
		return err
	}
	return p.receiver.Deliver(rows)
}
