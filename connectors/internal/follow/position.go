package follow

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"path/filepath"
	"slices"
	"time"
)

// A position is how much of which logs has been delivered. Its JSON is part of the
// store's format.
type position struct {
	Logs    []savedLog `json:"logs"`
	Horizon time.Time  `json:"horizon"`
	Primer  []byte     `json:"primer,omitempty"`
}

type savedLog struct {
	fingerprint
	Path string `json:"path"`
	// Name is left out if it is Path.
	Name string `json:"name,omitempty"`
	// Modified is in seconds since 1970.
	Modified int64 `json:"modified"`
	NoRows   bool  `json:"no_rows,omitempty"`
	// Primer is kept for a log that needs it, or whose successor soon may.
	Primer []byte `json:"primer,omitempty"`
}

// A firstPosition is what the first release stored. That read the files in order of
// name, and Sum is the checksum of all before Offset.
type firstPosition struct {
	Path   string `json:"path"`
	Offset int64  `json:"offset"`
	Sum    uint32 `json:"sum"`
}

func (f *follower) position() position {
	p := position{Horizon: f.horizon, Primer: f.primer}
	for _, l := range f.logs {
		saved := savedLog{fingerprint: l.fingerprint, Path: l.path, Modified: l.modified.Unix(), NoRows: !l.hasRows}
		if l.name != l.path {
			saved.Name = l.name
		}
		if l.borrowsPrimer || l.parser != nil {
			saved.Primer = l.primer
		}
		p.Logs = append(p.Logs, saved)
	}
	return p
}

// resume takes back the logs of an earlier run, as lost. The first scan finds them.
// A position of some other kind of source counts as none.
func (f *follower) resume(stored []byte) error {
	files := f.list()
	var p position
	var first firstPosition
	switch {
	case json.Unmarshal(stored, &p) == nil && !p.Horizon.IsZero():
	case json.Unmarshal(stored, &first) == nil && first.Path != "":
		p = f.upgrade(first, files)
	case len(files) == 0:
		return fmt.Errorf("there is no file %s to follow", f.source.Location)
	default:
		f.isNew = true
		p.Horizon = time.Unix(0, 0)
		for _, file := range beside(files, nil) {
			if file.info.ModTime().After(p.Horizon) {
				p.Horizon = file.info.ModTime()
			}
		}
	}
	if len(files) == 0 {
		f.receiver.Warn("there is no file " + f.source.Location + "; waiting for one")
	}
	f.horizon = p.Horizon
	f.primer = p.Primer
	f.upset = !f.isNew
	f.unsaved = true
	for _, saved := range p.Logs {
		l := newLog(saved.Path)
		if saved.Name != "" {
			l.name = saved.Name
		}
		l.fingerprint = saved.fingerprint
		l.modified = time.Unix(saved.Modified, 0)
		l.hasRows = !saved.NoRows
		l.primer = saved.Primer
		l.borrowsPrimer = saved.Primer != nil
		l.left = time.Now()
		l.fromStore = true
		f.logs = append(f.logs, l)
	}
	return nil
}

// upgrade returns the position that the first release meant.
func (f *follower) upgrade(first firstPosition, files []entry) position {
	p := position{Horizon: time.Now()}
	current, found := findAnywhere(first, files)
	if found {
		first.Path = current.Name
	} else {
		f.receiver.Warn(replacedWhileStopped(first.Path))
		// If the files have been moved, the order of their names says nothing.
		files = slices.DeleteFunc(slices.Clone(files), func(file entry) bool { return filepath.Dir(file.path) != filepath.Dir(first.Path) })
	}
	for _, file := range files {
		// That release never came to in10.csv after in9.csv.
		wasMissed := found && len(file.path) > len(first.Path) && file.info.ModTime().Unix() >= current.Modified
		if file.path >= first.Path || wasMissed {
			continue
		}
		if saved, err := readUpTo(file.path, func(c *content) int64 { return c.size }); err == nil {
			p.Logs = append(p.Logs, saved)
		}
	}
	if found {
		p.Logs = append(p.Logs, current)
		p.Horizon = time.Unix(current.Modified+1, 0)
	}
	return p
}

// findAnywhere looks for the file that was being read in its own folder, and then in those of some others.
func findAnywhere(first firstPosition, files []entry) (savedLog, bool) {
	folders := []string{filepath.Dir(first.Path)}
	for _, file := range files {
		folders = append(folders, filepath.Dir(file.path))
	}
	for _, folder := range slices.Compact(folders) {
		first.Path = filepath.Join(folder, filepath.Base(first.Path))
		if saved, found := findBySum(first); found {
			return saved, true
		}
	}
	return savedLog{}, false
}

// findBySum looks for the file that was being read, under its own name or a rotated one.
func findBySum(first firstPosition) (savedLog, bool) {
	paths := []string{first.Path}
	for _, file := range listFolder(filepath.Dir(first.Path)) {
		if isNamedAfter(file.path, first.Path) {
			paths = append(paths, file.path)
		}
	}
	for _, path := range paths {
		var sum uint32
		saved, err := readUpTo(path, func(c *content) int64 {
			for at := int64(0); at < first.Offset; at += chunkSize {
				text, _ := c.read(at, int(min(chunkSize, first.Offset-at))) // the sum will differ
				sum = crc32.Update(sum, crc32.IEEETable, text)
			}
			return first.Offset
		})
		if err == nil && sum == first.Sum {
			saved.Name = first.Path
			return saved, true
		}
	}
	return savedLog{}, false
}

// readUpTo returns the state of a file that has been read up to an offset.
func readUpTo(path string, offset func(*content) int64) (savedLog, error) {
	c, err := openContent(path)
	if err != nil {
		return savedLog{}, err
	}
	defer c.close()
	read, err := excerptOf(c, offset(c))
	return savedLog{fingerprint: read.fingerprint, Path: path, Modified: c.info.ModTime().Unix()}, err
}
