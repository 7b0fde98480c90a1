// Package follow reads a file as it grows, or standard input as it comes.
package follow

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/surmise-spe/surmise/connectors/internal/live"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
)

const (
	chunkSize    = 256 << 10
	pollInterval = 25 * time.Millisecond
)

// A position is how much of which file has been delivered.
type position struct {
	Path   string `json:"path"`
	Offset int64  `json:"offset"`
	// Sum tells that file from another that has taken its name.
	Sum uint32 `json:"sum"`
}

type follower struct {
	source   endpoint.Source
	receiver endpoint.Receiver
	rows     *live.Gatherer
	records  records
	at       position
}

// Listen delivers a source's rows until ctx ends, or standard input does. Of a
// glob it reads the files in order of name, and follows the last.
func Listen(ctx context.Context, _ *endpoint.Address, source endpoint.Source, receiver endpoint.Receiver) error {
	f := &follower{source: source, receiver: receiver}
	pattern, err := endpoint.Resolve(source.Base, source.Location)
	if err != nil {
		return err
	}
	if pattern == endpoint.Standard {
		return f.readPipe(ctx, pattern, cmp.Or(receiver.Stdin, io.Reader(os.Stdin)))
	}
	var resume position
	if receiver.Position != nil && json.Unmarshal(receiver.Position, &resume) != nil {
		return errors.New("the store's position is not that of a followed file; resume it with the source that it had")
	}
	paths := matches(pattern)
	if len(paths) == 0 {
		return fmt.Errorf("there is no file %s to follow", source.Location)
	}
	i, _ := slices.BinarySearch(paths, resume.Path)
	for path := paths[min(i, len(paths)-1)]; err == nil; resume = (position{}) {
		path, err = f.readFile(ctx, pattern, path, resume)
	}
	if errors.Is(err, errPipeEnded) {
		return nil
	}
	return err
}

var errPipeEnded = errors.New("the named pipe has ended")

func matches(pattern string) []string {
	if absolute, err := filepath.Abs(pattern); err == nil {
		pattern = absolute
	}
	if _, err := os.Stat(pattern); err == nil {
		return []string{pattern}
	}
	paths, _ := filepath.Glob(pattern) // a bad pattern matches nothing
	slices.Sort(paths)
	return paths
}

// begin starts on a new file, which has a header and line numbers of its own.
func (f *follower) begin(path string) (err error) {
	source := f.source
	source.Location = path
	f.records, f.at = records{}, position{Path: path}
	f.rows, err = live.NewGatherer(source, f.receiver)
	return err
}

// readFile follows one file, and returns the next once this one has been replaced
// or has a successor.
func (f *follower) readFile(ctx context.Context, pattern, path string, resume position) (next string, err error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { err = cmp.Or(err, file.Close()) }()
	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	if !info.Mode().IsRegular() {
		return "", cmp.Or(f.readPipe(ctx, path, file), errPipeEnded)
	}
	if err := errors.Join(f.begin(path), f.skip(file, resume)); err != nil {
		return "", err
	}
	f.receiver.Connected(true)
	chunk := make([]byte, chunkSize)
	for ctx.Err() == nil {
		n, err := file.Read(chunk)
		if err != nil && !errors.Is(err, io.EOF) {
			return "", err
		}
		// The file is read to its end once more after its successor is seen.
		last := n == 0 && next != ""
		if err := f.take(chunk[:n], last, true); err != nil || last {
			return next, err
		}
		if n == 0 {
			if next = f.successor(pattern, info); next == "" {
				_ = live.Sleep(ctx, pollInterval) // the loop checks ctx
			}
		}
	}
	return "", ctx.Err()
}

func (f *follower) successor(pattern string, opened os.FileInfo) string {
	path := f.at.Path
	if now, err := os.Stat(path); err == nil && (!os.SameFile(now, opened) || now.Size() < f.at.Offset) {
		f.receiver.Say(filepath.Base(path) + " was rotated; reading it from its start")
		return path
	}
	paths := matches(pattern)
	if i := slices.IndexFunc(paths, func(other string) bool { return other > path }); i >= 0 {
		return paths[i]
	}
	return ""
}

// skip passes over what an earlier run delivered. It decodes that again, for the
// sake of the header and the line numbers.
func (f *follower) skip(file *os.File, resume position) error {
	if resume.Offset == 0 {
		return nil
	}
	sum := crc32.NewIEEE()
	if _, err := io.Copy(sum, io.NewSectionReader(file, 0, resume.Offset)); err != nil {
		return err
	}
	if resume.Path != f.at.Path || sum.Sum32() != resume.Sum {
		f.receiver.Warn(filepath.Base(resume.Path) + " was replaced while the run was stopped; any rows added to it before that are lost")
		return nil
	}
	delivered, chunk := io.LimitReader(file, resume.Offset), make([]byte, chunkSize)
	for {
		n, err := delivered.Read(chunk)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if err := f.take(chunk[:n], n == 0, false); err != nil || n == 0 {
			return err
		}
	}
}

// take decodes the records that a chunk completes, or all that is left if it is the last.
func (f *follower) take(chunk []byte, last, deliver bool) error {
	whole, err := f.records.add(chunk, last)
	if err != nil {
		return fmt.Errorf("%s: %w", f.at.Path, err)
	}
	if len(whole) == 0 {
		return nil
	}
	if err := f.rows.Decode(whole); err != nil {
		return err
	}
	f.at.Offset, f.at.Sum = f.at.Offset+int64(len(whole)), crc32.Update(f.at.Sum, crc32.IEEETable, whole)
	saved, err := json.Marshal(f.at)
	if delivery := f.rows.Take(saved); err == nil && deliver {
		return f.receiver.Deliver(delivery)
	}
	return err
}

// readPipe reads on a goroutine of its own, since a read cannot be cancelled.
func (f *follower) readPipe(ctx context.Context, name string, pipe io.Reader) error {
	if err := f.begin(name); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	chunks, failed := make(chan []byte, 16), make(chan error, 1)
	go func() {
		defer close(chunks)
		buffer := make([]byte, chunkSize)
		for ctx.Err() == nil {
			n, err := pipe.Read(buffer)
			select {
			case chunks <- bytes.Clone(buffer[:n]):
			case <-ctx.Done():
			}
			if err != nil {
				failed <- err
				return
			}
		}
		failed <- ctx.Err()
	}()
	f.receiver.Connected(true)
	for {
		var chunk []byte
		open := true
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(quotePatience):
		case chunk, open = <-chunks:
		}
		for len(chunks) > 0 && len(chunk) < chunkSize {
			chunk = append(chunk, <-chunks...)
		}
		if !open {
			if err := <-failed; !errors.Is(err, io.EOF) {
				return err
			}
		}
		if err := f.take(chunk, !open, true); err != nil || !open {
			return err
		}
	}
}
