package follow

// A scan decides which file holds which log, in four steps:
//
//  1. Each log is looked for in the file that held it. That may have been renamed,
//     and then stays open, since its writer may not have noticed. If it no longer
//     begins with what was read, the log is lost.
//  2. A file that begins with what was read of a lost or displaced log takes it over.
//     That covers copies, compressed copies, files that are written again in full,
//     and every restart. When a log has moved, its whole folder is searched.
//  3. A file that may yet turn out so is left alone: one that is being copied from a
//     log, or written again and not yet as long as it was.
//  4. Any other file is a new log.

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"
)

const (
	// rewritePatience is how long a file may stay shorter than it was, before it is read again.
	rewritePatience = 5 * time.Second
	// settlePatience is how long a file that has replaced a log may keep changing,
	// before it is read all the same.
	settlePatience = 500 * time.Millisecond
	// A log that has left the pattern is followed until it has been quiet for so long,
	// and a lost one is remembered for so long.
	followDisplaced = time.Minute
	rememberLost    = 10 * time.Minute
	// searches is how many scans search the folder after a change. A rotation takes
	// several steps, and one search could fall between them.
	searches = 20
)

// An indecision is a file that has been looked at and left alone.
type indecision struct {
	entry
	// found is when it was first left alone, and since when it last changed.
	found, since, next time.Time
}

func (f *follower) scan() error {
	files := f.list()
	strangers, err := f.track(files)
	if err != nil {
		return err
	}
	isAnyNew := slices.ContainsFunc(strangers, func(e entry) bool { return e.info.Size() > 0 && f.undecided[e.path] == nil })
	if f.upset || isAnyNew && !f.isNew {
		f.searches = searches
	}
	if f.searches > 0 {
		f.searches--
		strangers = append(strangers, f.neighbours(files)...)
	}
	left, err := f.sift(f.homesFirst(f.worthALook(strangers)), f.takeOver)
	if err != nil {
		return err
	}
	f.upset = false
	slices.SortFunc(left, byAge)
	left, err = f.sift(left, func(file entry, c *content) (bool, error) {
		if !file.matched && !f.isMissedRotation(file, files) {
			return false, nil
		}
		return f.admit(file, c)
	})
	if err != nil {
		return err
	}
	f.postpone(left, strangers)
	f.isNew = false
	return f.forget(len(files) > 0)
}

// worthALook drops the files that were left alone and have not changed. They are
// looked at less and less often, as that may mean unpacking them.
func (f *follower) worthALook(strangers []entry) []entry {
	return slices.DeleteFunc(slices.Clone(strangers), func(e entry) bool {
		left := f.undecided[e.path]
		return e.info.Size() == 0 || !f.upset && left != nil && !isChanged(left.info, e.info) && time.Now().Before(left.next)
	})
}

// homesFirst gives a file that stands where a log did the first claim to that log.
func (f *follower) homesFirst(files []entry) []entry {
	isHome := map[string]bool{}
	for _, l := range f.logs {
		isHome[l.path] = true
	}
	homes := slices.DeleteFunc(slices.Clone(files), func(e entry) bool { return !isHome[e.path] })
	others := slices.DeleteFunc(files, func(e entry) bool { return isHome[e.path] })
	return append(homes, others...)
}

// postpone notes the files that have been left alone, and forgets any that are not strangers now.
func (f *follower) postpone(left, strangers []entry) {
	kept := map[string]*indecision{}
	for _, e := range strangers {
		if earlier := f.undecided[e.path]; earlier != nil {
			kept[e.path] = earlier
		}
	}
	now := time.Now()
	for _, e := range left {
		if earlier := kept[e.path]; earlier == nil || !os.SameFile(earlier.info, e.info) {
			kept[e.path] = &indecision{entry: e, found: now, since: now}
		} else if isChanged(earlier.info, e.info) {
			kept[e.path] = &indecision{entry: e, found: earlier.found, since: now}
		}
		kept[e.path].next = now.Add(now.Sub(kept[e.path].since) / 4)
	}
	f.inDoubt = false
	for _, file := range kept {
		f.inDoubt = f.inDoubt || file.matched && now.Sub(file.found) < rewritePatience
	}
	f.undecided = kept
}

// neighbours returns the files beside the pattern's that may hold something unread.
func (f *follower) neighbours(files []entry) []entry {
	var missing []*log
	for _, l := range f.logs {
		if l.isLost() || l.deleted {
			missing = append(missing, l)
		}
	}
	return slices.DeleteFunc(beside(files, missing), func(file entry) bool {
		mayHoldOne := slices.ContainsFunc(missing, func(l *log) bool { return !file.info.ModTime().Before(l.modified) })
		return !mayHoldOne && !f.isMissedRotation(file, files) || f.isHeld(file)
	})
}

// beside returns the other files in the folders of some files and logs.
func beside(files []entry, logs []*log) []entry {
	folders := map[string]bool{}
	listed := map[string]bool{}
	for _, file := range files {
		folders[filepath.Dir(file.path)] = true
		listed[file.path] = true
	}
	for _, l := range logs {
		folders[filepath.Dir(l.path)] = true
	}
	var found []entry
	for _, folder := range slices.Sorted(maps.Keys(folders)) {
		found = append(found, listFolder(folder)...)
	}
	return slices.DeleteFunc(found, func(file entry) bool { return listed[file.path] })
}

// isMissedRotation reports whether a file outside the pattern was written under a
// name inside it, and rotated again before we looked.
func (f *follower) isMissedRotation(file entry, files []entry) bool {
	if !file.info.ModTime().After(f.horizon) {
		return false
	}
	original := unrotated(file.path)
	if slices.ContainsFunc(files, func(e entry) bool { return e.path == original }) {
		return true
	}
	return slices.ContainsFunc(f.logs, func(l *log) bool {
		wasRotated := isNamedAfter(l.path, l.name) && isNamedAfter(file.path, l.name)
		return l.name == original || wasRotated && shape(l.path) == shape(file.path)
	})
}

// sift opens each file for a decision, and returns those that it left alone.
func (f *follower) sift(files []entry, decide func(entry, *content) (bool, error)) (left []entry, _ error) {
	for _, file := range files {
		decided := false
		c, err := openContent(file.path)
		if err == nil {
			// It may have been renamed since it was listed.
			if os.SameFile(c.info, file.info) {
				decided, err = decide(file, c)
			}
			c.close()
		}
		if _, isFatal := errors.AsType[fatal](err); isFatal {
			return nil, err
		}
		isBeingPacked := errors.Is(err, errUnfinished) && time.Since(file.info.ModTime()) < rewritePatience
		if err != nil && file.matched && !isBeingPacked {
			if err := f.trouble(err); err != nil {
				return nil, err
			}
		}
		if decided {
			delete(f.undecided, file.path)
		} else {
			left = append(left, file)
		}
	}
	return left, nil
}

// forget drops the logs that will give no more. While no file matches, as when a disk
// is not mounted, all are kept.
func (f *follower) forget(anyFiles bool) error {
	for _, l := range f.logs {
		settled := l.modified.Add(-followDisplaced)
		if f.searches == 0 && settled.After(f.horizon) && settled.Before(time.Now()) {
			f.horizon = settled
		}
	}
	for _, l := range slices.Clone(f.logs) {
		isGone := l.isLost() && anyFiles && time.Since(l.left) > rememberLost && f.undecided[l.path] == nil
		isOver := !l.isLost() && !l.matched && !l.isDue() && !l.modified.After(f.horizon) && time.Since(l.left) > followDisplaced
		if isGone || isOver {
			if err := f.drop(l); err != nil {
				return err
			}
		}
	}
	return nil
}

// drop forgets a log, and delivers its last line if that has no line break.
func (f *follower) drop(l *log) error {
	defer l.rest()
	f.logs = slices.DeleteFunc(f.logs, func(other *log) bool { return other == l })
	f.unsaved = true
	if len(l.remainder) == 0 {
		return nil
	}
	rows, err := l.parser.parse(l.remainder)
	if err == nil {
		err = f.gather(rows)
	}
	if err != nil {
		return fatal{err}
	}
	return nil
}
