package follow

import (
	"os"
	"path/filepath"
	"slices"
	"time"
)

// This is the first step of a scan: each log is looked for in the file that held it.

// track finds the logs' files again, and returns the other files.
func (f *follower) track(files []entry) (strangers []entry, _ error) {
	byPath := make(map[string]int, len(files))
	for i, file := range files {
		byPath[file.path] = i
	}
	claimed := make([]bool, len(files))
	for _, l := range f.logs {
		if l.isLost() {
			continue
		}
		i, isListed := byPath[l.path]
		if !isListed || !os.SameFile(files[i].info, l.info) {
			i = slices.IndexFunc(files, func(e entry) bool { return os.SameFile(e.info, l.info) })
		}
		var now os.FileInfo
		if i >= 0 && files[i].path != l.path {
			l.left = time.Now()
		}
		if i >= 0 {
			l.path = files[i].path
			now = files[i].info
		} else {
			now = f.trackOutside(l)
		}
		l.matched = i >= 0
		l.deleted = now == nil
		if l.file != nil || now == nil || isChanged(l.info, now) {
			if err := f.verify(l); err != nil {
				return nil, err
			}
		}
		if l.matched {
			claimed[i] = true
		}
	}
	for i, file := range files {
		if !claimed[i] && !f.isHeld(file) {
			strangers = append(strangers, file)
		}
	}
	return strangers, nil
}

// trackOutside returns the state of a log's file that the pattern does not match, or
// nil if that is not in its folder any more.
func (f *follower) trackOutside(l *log) os.FileInfo {
	if info, err := os.Stat(l.path); err == nil && os.SameFile(info, l.info) {
		return info
	}
	if l.deleted {
		return nil // it has been looked for before
	}
	l.left = time.Now()
	f.upset = true
	for _, file := range listFolder(filepath.Dir(l.path)) {
		if os.SameFile(file.info, l.info) {
			l.path = file.path
			return file.info
		}
	}
	return nil
}

func isChanged(before, now os.FileInfo) bool {
	return before.Size() != now.Size() || !before.ModTime().Equal(now.ModTime())
}

// isHeld reports whether a file is a log's, perhaps under another of its links.
func (f *follower) isHeld(file entry) bool {
	return slices.ContainsFunc(f.logs, func(l *log) bool { return !l.isLost() && os.SameFile(l.info, file.info) })
}

// verify loses a log if its file no longer holds it.
func (f *follower) verify(l *log) error {
	holds := false
	err := l.visit(func(c *content) (err error) {
		if err := c.refresh(); err != nil {
			return err
		}
		if c.isPacked() && !isChanged(l.info, c.info) {
			holds = true
			return nil
		}
		holds, err = l.isIn(c)
		if holds {
			l.settle(l.path, c)
		}
		return err
	})
	if !holds {
		l.lose()
		f.upset = true
	}
	if err != nil {
		return f.trouble(err)
	}
	return nil
}
