package cli

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/surmise-spe/surmise/diagrams"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
)

type fmtCommand struct {
	Diagrams []string `arg:"" name:"diagram" help:"The diagrams to format; - is standard input."`
	Write    bool     `short:"w" xor:"mode" help:"Rewrite the files instead of printing them."`
	Check    bool     `xor:"mode" help:"Only list the files that would change, and fail if there are any."`
}

func (*fmtCommand) Help() string {
	return `Settles spaces, indentation, alignment and the case of keywords. Comments and
line breaks stay.

Examples:

    surmise fmt -w misshelved.qd
    surmise fmt --check *.qd`
}

func (f *fmtCommand) Run(c *console) error {
	var status error
	for _, path := range f.Diagrams {
		if err := f.format(c, path); err != nil {
			status = statusFailed
			if !errors.Is(err, statusFailed) {
				fmt.Fprintln(c.err, err)
			}
		}
	}
	return status
}

func (f *fmtCommand) format(c *console, path string) error {
	text, err := readDiagram(c, path)
	if err != nil {
		return err
	}
	formatted, err := diagrams.Format(path, text)
	switch {
	case err != nil:
		return err
	case !f.Check && (!f.Write || path == endpoint.Standard):
		_, err = c.out.Write(formatted)
		return err
	case bytes.Equal(text, formatted):
		return nil
	case f.Check:
		fmt.Fprintln(c.out, path)
		return statusFailed
	}
	return replaceFile(path, formatted)
}

// replaceFile writes beside a file and then renames, so that a full disk cannot
// leave half a diagram. It keeps the file's permissions, and a link stays a link.
func replaceFile(path string, data []byte) error {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() || info.Mode().Perm()&0o200 == 0 {
		return fmt.Errorf("%s is not a writable file", path)
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".surmise-*")
	if err != nil {
		return err
	}
	_, err = draft.Write(data)
	if err = errors.Join(err, draft.Chmod(info.Mode().Perm()), draft.Sync(), draft.Close()); err == nil {
		err = os.Rename(draft.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(draft.Name()))
	}
	return nil
}
