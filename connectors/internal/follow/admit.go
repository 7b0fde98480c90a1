package follow

import (
	"path/filepath"
	"slices"
	"time"
)

// These are the other steps of a scan, which decide on a file that holds no log yet.

// takeOver gives a file the log that it continues, if there is one. A log with no
// rows is only a header, which any of its logger's files would seem to continue.
func (f *follower) takeOver(file entry, c *content) (bool, error) {
	var candidates []*log
	for _, l := range f.logs {
		mayMove := l.isLost() || l.deleted || file.matched && (!l.matched || file.path == l.name)
		if mayMove && l.path == file.path && (l.hasRows || l.Offset > 0 && l.isLost()) {
			candidates = slices.Insert(candidates, 0, l)
		} else if mayMove && l.hasRows {
			candidates = append(candidates, l)
		}
	}
	for _, l := range candidates {
		holds, err := l.isIn(c)
		if holds {
			l.copied = file.path != l.name && (l.copied || l.isLost() && l.parser != nil)
			f.move(l, file, c)
		}
		if holds || err != nil {
			return holds, err
		}
	}
	return false, nil
}

func (f *follower) move(l *log, file entry, c *content) {
	l.lose()
	l.settle(file.path, c)
	l.matched = file.matched
	l.deleted = false
	l.fromStore = false
	f.unsaved = true
}

// admit decides on a file that continues no log as it stands.
func (f *follower) admit(file entry, c *content) (bool, error) {
	if f.isHeld(file) {
		return true, nil
	}
	var replaced *log
	for _, l := range f.logs {
		switch {
		case !l.matched && l.path == file.path:
			replaced = l
		case l.name == file.path:
			if mayCatchUp, err := l.mayBeRewrittenAs(c); mayCatchUp || err != nil {
				return false, err
			}
		case f.isNew || !isNamedAfter(file.path, l.path):
		case l.isLost():
			// The copy was made before the last lines that we read.
			isCopy, err := l.beginsWith(c)
			if isCopy && err == nil && l.hasRows {
				copied := f.begin(file, c)
				copied.hasRows = true
				return true, f.jump(copied, file, c, c.size)
			}
		default:
			if isCopy, err := isCopyOf(l, c); isCopy || err != nil {
				return false, err
			}
		}
	}
	if replaced != nil {
		return f.replace(replaced, file, c)
	}
	f.begin(file, c)
	return true, nil
}

// isCopyOf reports whether a file is so far the same as a log's own.
func isCopyOf(l *log, c *content) (same bool, _ error) {
	whole, err := excerptOf(c, c.size)
	if err != nil {
		return false, err
	}
	err = l.visit(func(own *content) (err error) {
		same, err = whole.isIn(own)
		return err
	})
	return same, err
}

// mayBeRewrittenAs reports whether a file may be the log, being written again. A short
// file can be compared in full, and so has nothing new for as long as it agrees.
func (l *log) mayBeRewrittenAs(c *content) (bool, error) {
	isShorter, err := l.beginsWith(c)
	return isShorter && (c.size <= headSize || time.Since(l.left) < rewritePatience), err
}

// replace decides on a file that stands where a log did, which is lost or deleted.
func (f *follower) replace(old *log, file entry, c *content) (bool, error) {
	if mayCatchUp, err := old.mayBeRewrittenAs(c); mayCatchUp || err != nil {
		return false, err
	}
	// Without times, the same lines may well be new readings.
	if old.hasRows && !f.source.ByArrival {
		offset, err := old.findTail(c)
		if err != nil {
			return false, err
		}
		if offset > 0 {
			f.once(f.receiver.Say, filepath.Base(file.path)+" was rewritten; carrying on after the last lines that were read")
			return true, f.jump(old, file, c, offset)
		}
	}
	left := f.undecided[file.path]
	isChanging := left == nil || isChanged(left.info, c.info)
	if isChanging && time.Since(old.left) < settlePatience {
		return false, nil
	}
	if old.fromStore && old.hasRows {
		f.receiver.Warn(replacedWhileStopped(file.path))
	}
	f.begin(file, c)
	if !old.isLost() {
		return true, nil // its writer may not have noticed
	}
	return true, f.drop(old)
}

func replacedWhileStopped(path string) string {
	return filepath.Base(path) + " was replaced while the run was stopped; any rows added to it before that are lost"
}

// jump moves a log to another offset in another file.
func (f *follower) jump(l *log, file entry, c *content, offset int64) error {
	read, err := excerptOf(c, offset)
	if err != nil {
		return err
	}
	l.rest()
	l.fingerprint = read.fingerprint
	f.move(l, file, c)
	return nil
}

// begin starts a new log.
func (f *follower) begin(file entry, c *content) *log {
	l := newLog(file.path)
	for _, earlier := range f.logs {
		if earlier.name == file.path || !file.matched && isNamedAfter(file.path, earlier.name) {
			l.name = earlier.name
			l.primer = earlier.primer
		}
	}
	if slices.ContainsFunc(f.logs, func(earlier *log) bool { return earlier.name == file.path && earlier.Offset > 0 }) {
		f.receiver.Say(filepath.Base(file.path) + " was rotated; reading it from its start")
	}
	f.move(l, file, c)
	f.logs = append(f.logs, l)
	return l
}
