// Package follow reads files as they grow, or standard input as it comes.
//
// What is followed is a log: a run of bytes that only grows. Rotation moves a log
// from file to file, by renaming, copying, compressing or rewriting, so a log is
// known by its content and not by a name or an inode. Each scan works out which file
// now holds which log (scan.go). The logs that have grown are then read a chunk at a
// time, the one with the oldest readings first, so neither the files' names nor
// several loggers at once can put readings out of order.
package follow

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/surmise-spe/surmise/connectors/internal/live"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

const (
	chunkSize    = 256 << 10
	pollInterval = 25 * time.Millisecond
	// scanShare keeps the scanning of very many files to one part in so many of our time.
	scanShare = 20
	// A scan that takes longer than longScan is made again. If the process was paused
	// in it, it saw one logger's backlog and not another's.
	longScan = 250 * time.Millisecond
	// lastWords is how long a log that has a successor may take to end its last line.
	lastWords = time.Second
	// A log is closed after this long without change, or if there are too many open.
	restAfter = 10 * time.Minute
	mostAwake = 256
	// longReplay is the most bytes that are replayed without pausing the stream's clock.
	longReplay = 1 << 20
)

type follower struct {
	source   endpoint.Source
	receiver endpoint.Receiver
	// path is the location as a plain path, and pattern as a glob. Both are absolute.
	path, pattern string
	// logs are in the order in which they were found.
	logs []*log
	// horizon parts the rotated files outside the pattern. One that was modified later
	// is unread, unless it holds a log; the others are done with.
	horizon time.Time
	// primer is that of the last log to have one of its own.
	primer []byte
	// isNew is true until the first scan of a run that resumes nothing is done.
	isNew bool
	// undecided holds the files that have not been given to a log yet, by path.
	undecided map[string]*indecision
	// inDoubt means that one of those may soon turn out to have readings.
	inDoubt bool
	// upset means that a log has just moved, and searches counts the scans that will yet search its folder.
	upset    bool
	searches int
	// gathered holds the rows that have been read since the last delivery. Small files
	// share one, since each stores the position of every log.
	gathered endpoint.Delivery
	// unsaved means that the logs have changed since the last delivery.
	unsaved    bool
	hadBacklog bool
	told       map[string]bool
}

// Listen delivers a source's rows until ctx ends, or its pipe does.
func Listen(ctx context.Context, address *endpoint.Address, source endpoint.Source, receiver endpoint.Receiver) error {
	if address.Expanded == endpoint.Standard {
		stdin := io.NopCloser(cmp.Or(receiver.Stdin, io.Reader(os.Stdin)))
		return readPipe(ctx, source, receiver, endpoint.Standard, func() (io.ReadCloser, error) { return stdin, nil })
	}
	f := &follower{source: source, receiver: receiver, undecided: map[string]*indecision{}, told: map[string]bool{}}
	path, err := f.locate(address.Expanded)
	if err != nil {
		return err
	}
	info, err := os.Stat(path)
	if err == nil && info.IsDir() {
		return fmt.Errorf("%s is a folder; name its files, as in %s", source.Location, filepath.Join(source.Location, "*.csv"))
	}
	if err == nil && !info.Mode().IsRegular() {
		return readPipe(ctx, source, receiver, path, func() (io.ReadCloser, error) { return os.Open(path) })
	}
	defer func() {
		for _, l := range f.logs {
			l.rest()
		}
	}()
	if err := f.resume(receiver.Position); err != nil {
		return err
	}
	return f.follow(ctx)
}

func (f *follower) follow(ctx context.Context) error {
	for connected := false; ; connected = true {
		took, err := f.timeScan()
		if err == nil && took > longScan {
			took, err = f.timeScan()
		}
		if err != nil {
			return err
		}
		pause := max(pollInterval, scanShare*took)
		caughtUp, err := f.read(ctx, time.Now().Add(pause))
		if err != nil {
			return err
		}
		if !connected {
			f.receiver.Connected(true)
		}
		f.restIdle()
		if caughtUp {
			err = live.Sleep(ctx, min(pause, lastWords))
		}
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
	}
}

func (f *follower) timeScan() (time.Duration, error) {
	began := time.Now()
	err := f.scan()
	return time.Since(began), err
}

// read delivers what the last scan found, until it is time for the next.
func (f *follower) read(ctx context.Context, until time.Time) (caughtUp bool, _ error) {
	f.peek()
	var due []*log
	for i, l := range f.logs {
		l.ending = l.isUnfinished() && f.hasSuccessor(i)
		if l.isDue() {
			due = append(due, l)
		}
		if l.isUnfinished() && !l.ending && time.Since(l.grew) > 10*lastWords {
			f.once(f.receiver.Say, "the last line of "+filepath.Base(l.path)+" will be read when it has its line break")
		}
	}
	for len(due) > 0 && ctx.Err() == nil {
		next := slices.MinFunc(due, byTime)
		hadPrimer := f.primer != nil
		if err := f.step(next); err != nil {
			return false, err
		}
		next.ending = next.isUnfinished() && f.hasSuccessor(slices.Index(f.logs, next))
		if !next.isDue() {
			due = slices.DeleteFunc(due, func(l *log) bool { return l == next })
			f.restIdle()
		}
		// The first primer may make sense of files that have no header.
		if time.Now().After(until) || !hadPrimer && f.primer != nil {
			break
		}
	}
	if f.unsaved || f.hadBacklog && f.backlog() == nil {
		return len(due) == 0, f.deliver()
	}
	return len(due) == 0, nil
}

// byTime puts the logs whose time is not known last.
func byTime(a, b *log) int {
	switch {
	case a.last == b.last:
		return 0
	case a.last == tuple.Null:
		return 1
	case b.last == tuple.Null:
		return -1
	}
	return cmp.Compare(a.last, b.last)
}

// peek finds the time of the first reading of each log that lacks it.
func (f *follower) peek() {
	const enough = 16 << 10
	for _, l := range f.logs {
		if l.first != tuple.Null || f.source.ByArrival || l.isLost() || l.peeked && !l.isDue() {
			continue
		}
		l.peeked = true
		err := l.visit(func(c *content) error {
			text, err := c.read(0, enough)
			p := f.newParser(l, silent(f.receiver))
			rows, _ := p.parse(text[:afterBreak(text)])
			if rows.Readings != nil && rows.Readings.Len > 0 {
				l.first = rows.Readings.Cols[0][0]
				l.last = max(l.last, l.first)
			}
			return err
		})
		if err != nil {
			l.failures = max(l.failures, 1) // step reports the trouble
		}
	}
}

// hasSuccessor reports whether the writer of the ith log has moved on to another,
// as opposed to another logger's writing beside it.
func (f *follower) hasSuccessor(i int) bool {
	l := f.logs[i]
	for j, other := range f.logs {
		foundLater := j > i
		startsLater := other.first > l.last || other.first == l.last && foundLater
		stoppedForIt := l.grew.Before(other.found.Add(lastWords))
		if j != i && (startsLater && stoppedForIt || foundLater && !l.matched) {
			return true
		}
	}
	return false
}

// step reads the next chunk of a log.
func (f *follower) step(l *log) error {
	rows, err := f.next(l)
	if _, isFatal := errors.AsType[fatal](err); isFatal {
		return err
	}
	if err != nil {
		l.exhausted = true
		l.troubled = time.Now()
		l.failures++
		l.rest()
		return f.trouble(err)
	}
	if rows.Readings != nil && rows.Readings.Len > 0 {
		f.noteRows(l, rows.Readings)
	}
	if l.parser.isOwn {
		f.primer = l.parser.primer
	}
	l.primer = l.parser.primer
	l.borrowsPrimer = !l.parser.isOwn
	return f.gather(rows)
}

// gather keeps rows for the next delivery, and makes that if it is large enough.
func (f *follower) gather(rows endpoint.Delivery) error {
	const enough = 10_000
	all := &f.gathered
	all.Rejected = append(all.Rejected, rows.Rejected...)
	if all.Readings == nil {
		all.Readings = rows.Readings
	} else if rows.Readings != nil {
		all.Readings.Append(rows.Readings.In(all.Readings.Dict))
	}
	f.unsaved = f.unsaved || rows.Readings != nil || rows.Rejected != nil
	if len(all.Rejected) < enough && (all.Readings == nil || all.Readings.Len < enough) {
		return nil
	}
	return f.deliver()
}

func (f *follower) next(l *log) (endpoint.Delivery, error) {
	if err := l.wake(); err != nil {
		return endpoint.Delivery{}, err
	}
	if l.parser == nil {
		if l.Offset > longReplay {
			f.receiver.Connected(false)
			defer f.receiver.Connected(true)
		}
		if err := l.replay(f.newParser(l, f.receiver)); err != nil {
			return endpoint.Delivery{}, err
		}
	}
	return l.next()
}

func (f *follower) noteRows(l *log, rows *tuple.Batch) {
	l.hasRows = true
	if f.source.ByArrival {
		return
	}
	if l.first == tuple.Null {
		l.first = rows.Cols[0][0]
	}
	l.last = rows.Cols[0][rows.Len-1]
}

func (f *follower) newParser(l *log, receiver endpoint.Receiver) *parser {
	primer := l.primer
	if primer == nil {
		primer = f.primer
	}
	p := newParser(f.source, receiver, l.name, primer)
	// If no file has had rows, or this one has, the fault is the diagram's.
	p.strict = l.hasRows || primer == nil && !slices.ContainsFunc(f.logs, func(l *log) bool { return l.hasRows })
	return p
}

// deliver hands over the rows that have been gathered, if any, and the position.
func (f *follower) deliver() (err error) {
	rows := f.gathered
	f.gathered = endpoint.Delivery{}
	if f.receiver.Session != "" {
		rows.Position, err = json.Marshal(f.position())
	}
	if err != nil {
		return err
	}
	rows.Backlog = f.backlog()
	f.hadBacklog = rows.Backlog != nil
	f.unsaved = false
	return f.receiver.Deliver(rows)
}

// backlog returns the oldest time of the logs that have more to give.
func (f *follower) backlog() *tuple.Value {
	if f.inDoubt {
		return new(tuple.Null)
	}
	var oldest *tuple.Value
	for _, l := range f.logs {
		hasMore := l.isDue() || l.ending && l.isUnfinished()
		holds := hasMore && l.last != tuple.Null || l.isAwaited()
		if holds && (oldest == nil || l.last < *oldest) {
			oldest = new(l.last)
		}
	}
	return oldest
}

// restIdle closes the logs that are unlikely to grow. The latest always stays open.
func (f *follower) restIdle() {
	var idle []*log
	for _, l := range f.logs {
		if l.file != nil && l.matched && !l.isDue() {
			idle = append(idle, l)
		}
	}
	slices.SortFunc(idle, func(a, b *log) int { return b.modified.Compare(a.modified) })
	for i, l := range idle {
		if i >= mostAwake || i > 0 && time.Since(l.modified) > restAfter {
			l.rest()
		}
	}
}

// trouble ends a run that has only just begun. Later a file that cannot be read is
// tried again, as it may be between its creation and its change of owner.
func (f *follower) trouble(err error) error {
	if errors.Is(err, os.ErrNotExist) || errors.Is(err, errMoved) {
		return nil // the next scan finds out where it went
	}
	if f.isNew {
		return err
	}
	f.once(f.receiver.Warn, err.Error()+"; it will be tried again")
	return nil
}

func (f *follower) once(tell func(string), message string) {
	if !f.told[message] {
		f.told[message] = true
		tell(message)
	}
}
