package pipeline

// A stored run never empties a file that holds rows which its store did not write.
// What a file has beyond the last checkpoint is compared with what the store gives
// for it, and the run stops if they differ. So a file that was lost, cut short or
// moved with its store is completed, and any other is left as it is.

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/surmise-spe/surmise/connectors"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/runtime"
)

const wayOn = "move it away, give another location with --out, or add --overwrite to write it again from the store"

var (
	errForeignRows  = errors.New("the file holds rows that this store did not write; " + wayOn)
	errOtherColumns = errors.New("the file has other columns than the output now has; " + wayOn)
)

// createFile opens a sink's file, and keeps what an earlier run wrote if it can.
// Otherwise the file is written again from the store.
func (o *outputs) createFile(s *sink, path string, options *connectors.WriteOptions) (io.Writer, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	s.key = s.relation.Name + " " + string(options.Format) + " " + absolute
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	compressed := strings.HasSuffix(strings.ToLower(path), ".gz")
	grows := !compressed && (options.Format == endpoint.CSV || options.Format == endpoint.JSON)
	if !grows && o.resumed.Expired && !o.config.Overwrite && s.relation.Kind != runtime.Table && o.wrote(s, path, options.Format) {
		if err := o.setAside(s, path); err != nil {
			return nil, err
		}
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return nil, err
	}
	s.closers = append(s.closers, file.Close)
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return file, err
	}
	guarded := o.config.resumable() && !o.config.Overwrite && info.Size() > 0
	if grows {
		s.file = file
	}
	switch {
	case guarded && grows && s.relation.Kind != runtime.Table:
		return o.continueFile(s, info.Size(), options)
	case guarded && !o.wrote(s, path, options.Format):
		return nil, errForeignRows
	case compressed:
		zipped := gzip.NewWriter(file)
		s.closers = append(s.closers, zipped.Close)
		return zipped, file.Truncate(0)
	}
	return file, file.Truncate(0)
}

// setAside renames a file that cannot be added to, and has results that the store no longer does.
func (o *outputs) setAside(s *sink, path string) error {
	info, err := os.Stat(path)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	if err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return err
	}
	stem, extension, _ := strings.Cut(filepath.Base(path), ".")
	for n := 1; ; n++ {
		name := fmt.Sprintf("%s.%d.%s", stem, n, extension)
		aside := filepath.Join(filepath.Dir(path), strings.TrimSuffix(name, "."))
		if _, err := os.Lstat(aside); err != nil {
			o.listener.Warn(s.relation.Name, "the file so far is kept as "+aside+", since the store cannot write all of it again")
			return os.Rename(path, aside)
		}
	}
}

// isFileKey reports whether a sink's key is a file's: its relation, its format and its path.
func isFileKey(key string) bool {
	words := strings.SplitN(key, " ", 3)
	return len(words) == 3 && filepath.IsAbs(words[2])
}

// wrote reports whether the store has had a sink for a file that is always written
// whole. The folder is not compared, as it may have moved.
func (o *outputs) wrote(s *sink, path string, format endpoint.Format) bool {
	for key := range o.saved.Sinks {
		if strings.HasPrefix(key, s.relation.Name+" "+string(format)+" ") && filepath.Base(key) == filepath.Base(path) {
			return true
		}
	}
	return false
}

// continueFile carries on a file of the given size from the last checkpoint.
func (o *outputs) continueFile(s *sink, size int64, options *connectors.WriteOptions) (io.Writer, error) {
	keep := o.saved.Sinks[s.key]
	if keep > size {
		keep = 0
	}
	existing, err := os.Open(s.file.Name())
	if err != nil {
		return nil, err
	}
	s.closers = append(s.closers, existing.Close)
	if keep > 0 && options.Format == endpoint.CSV {
		if err := sameHeader(existing, s.relation, *options); err != nil {
			return nil, err
		}
	}
	s.resumed = keep > 0
	options.Append = keep > 0
	// A crash in the middle of a write can leave anything after the checkpoint.
	if s.resumed && o.resumed.Checkpoint.Unwritten < o.resumed.Progress.Next {
		size = keep
		if err := s.file.Truncate(keep); err != nil {
			return nil, err
		}
	}
	s.guard = &guard{existing: io.NewSectionReader(existing, keep, size-keep), left: size - keep, file: s.file}
	_, err = s.file.Seek(size, io.SeekStart)
	return s.guard, err
}

func sameHeader(existing io.ReaderAt, relation runtime.Relation, options connectors.WriteOptions) error {
	var header bytes.Buffer
	w, err := connectors.NewWriter(&header, relation, options)
	if err != nil {
		return err
	}
	if err := w.Close(); err != nil {
		return err
	}
	found := make([]byte, header.Len())
	if _, err := existing.ReadAt(found, 0); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if !bytes.EqualFold(found, header.Bytes()) {
		return errOtherColumns
	}
	return nil
}

// A guard passes on to a file only what follows the bytes that it has already, and
// refuses to go on if those are different.
type guard struct {
	existing io.Reader
	left     int64
	file     io.Writer
}

func (g *guard) Write(data []byte) (int, error) {
	found := make([]byte, min(g.left, int64(len(data))))
	if _, err := io.ReadFull(g.existing, found); err != nil {
		return 0, fmt.Errorf("reading it back: %w", err)
	}
	if !bytes.HasPrefix(data, found) {
		return 0, errForeignRows
	}
	g.left -= int64(len(found))
	n, err := g.file.Write(data[len(found):])
	return len(found) + n, err
}

// check refuses a file that has more than all that the store has given for it.
func (g *guard) check() error {
	if g != nil && g.left > 0 {
		return errForeignRows
	}
	return nil
}
