package input

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/surmise-spe/surmise/internal/core/endpoint"
)

// release removes any temporary copies of files.
func release(files []*file) {
	for _, f := range files {
		if copied, ok := f.held.(*os.File); ok {
			_ = copied.Close()
			_ = os.Remove(copied.Name())
		}
	}
}

// locate returns a source's files in order of name. The caller releases them.
func locate(ctx context.Context, source endpoint.Source, options Options) ([]*file, error) {
	location, err := endpoint.Expand(source.Location)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s: %w", source.Name, err)
	case location == "":
		return nil, fmt.Errorf("%s has no location; give it a `from`, or use --in %[1]s=FILE", source.Name)
	case endpoint.Scheme(location) != "":
		return nil, fmt.Errorf("%s: %s is not a file", source.Name, endpoint.Redact(source.Location))
	case location == endpoint.Standard:
		if options.Stdin == nil {
			options.Stdin = os.Stdin
		}
		f, err := spool(ctx, "stdin", options.Stdin)
		return []*file{f}, err
	}
	var files []*file
	if options.FS != nil {
		files, err = locateIn(options.FS, path.Join(filepath.ToSlash(source.Base), location))
	} else {
		files, err = locateOnDisk(ctx, source.Base, location)
	}
	if err == nil && len(files) == 0 {
		// The location is shown unexpanded, as the environment may hold secrets.
		shown := source.Location
		if !filepath.IsAbs(location) {
			shown = filepath.Join(source.Base, shown)
		}
		err = fmt.Errorf("%s: %s: no such file", source.Name, shown)
	}
	return files, err
}

func locateIn(fsys fs.FS, pattern string) (files []*file, _ error) {
	names := []string{pattern}
	if _, err := fs.Stat(fsys, pattern); err != nil {
		names, _ = fs.Glob(fsys, pattern) // a bad pattern matches nothing
	}
	for _, name := range names {
		content, err := fs.ReadFile(fsys, name)
		if err != nil {
			return nil, err
		}
		files = append(files, &file{name, int64(len(content)), bytes.NewReader(content)})
	}
	return files, nil
}

func locateOnDisk(ctx context.Context, base, location string) (files []*file, _ error) {
	if filepath.IsAbs(location) {
		base = ""
	}
	names := []string{filepath.Join(base, location)}
	info, err := os.Stat(names[0])
	switch {
	case errors.Is(err, fs.ErrPermission):
		return nil, err
	case err != nil:
		literal := strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]")
		names, _ = filepath.Glob(filepath.Join(literal.Replace(base), location)) // a bad pattern matches nothing
	case info.IsDir():
		return nil, fmt.Errorf("%s is a folder; name its files, as in %s", names[0], filepath.Join(names[0], "*.csv"))
	}
	for _, name := range names {
		info, err := os.Stat(name)
		switch {
		case err != nil:
			return files, err
		case info.Mode().IsRegular():
			files = append(files, &file{name: name, size: info.Size()})
		case !info.IsDir():
			f, err := spoolPipe(ctx, name)
			files = append(files, f)
			if err != nil {
				return files, err
			}
		}
	}
	return files, nil
}

func spoolPipe(ctx context.Context, name string) (*file, error) {
	pipe, err := os.Open(name)
	if err != nil {
		return &file{}, err
	}
	defer func() { _ = pipe.Close() }()
	return spool(ctx, name, pipe)
}

// mostHeld is the most of a pipe that is kept in memory rather than on disk.
const mostHeld = 8 << 20

// spool makes a file of what can be read only once.
func spool(ctx context.Context, name string, r io.Reader) (*file, error) {
	// A read from a pipe cannot be cancelled, but one from this relay can.
	relay, feed := io.Pipe()
	go func() {
		_, err := io.Copy(feed, r)
		feed.CloseWithError(err)
	}()
	defer context.AfterFunc(ctx, func() { feed.CloseWithError(ctx.Err()) })()
	defer func() { _ = relay.Close() }()

	start, err := io.ReadAll(io.LimitReader(relay, mostHeld))
	f := &file{name, int64(len(start)), bytes.NewReader(start)}
	if err == nil && len(start) == mostHeld {
		err = f.copyToDisk(io.MultiReader(bytes.NewReader(start), relay))
	}
	if err != nil {
		return f, fmt.Errorf("%s: %w", name, err)
	}
	return f, nil
}

func (f *file) copyToDisk(r io.Reader) error {
	copied, err := os.CreateTemp("", "surmise-input-")
	if err != nil {
		return err
	}
	_ = os.Remove(copied.Name()) // where this works, not even a crash leaves it behind
	f.held = copied
	f.size, err = io.Copy(copied, r)
	return err
}
