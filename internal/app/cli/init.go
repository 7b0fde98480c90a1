package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/surmise-spe/surmise/examples"
	"github.com/surmise-spe/surmise/internal/app/draft"
)

type initCommand struct {
	Name   string `arg:"" optional:"" help:"The example to write. Leave it out to list them."`
	Folder string `arg:"" optional:"" help:"Where to write it. The default is a new folder of its name."`
	From   string `placeholder:"FILE" help:"Print a diagram that reads this data file, and say what the file does not tell."`
}

func (initCommand) Help() string {
	return `No file is ever overwritten.

Examples:

  surmise init library
  surmise init --from reads.csv > reads.qd`
}

func (i initCommand) Run(c *console) error {
	if i.From != "" {
		return i.draft(c)
	}
	names, err := fs.Glob(examples.Files(), "*")
	name := strings.ToLower(i.Name)
	switch {
	case err != nil:
		return err
	case name == "":
		fmt.Fprintln(c.out, strings.Join(names, "\n"))
		return nil
	case path.Ext(name) != "":
		return fmt.Errorf("there is no example named %q; to draft a diagram for a file, use surmise init --from %[1]s", i.Name)
	case !slices.Contains(names, name):
		return fmt.Errorf("there is no example named %q; the examples are %s", i.Name, strings.Join(names, ", "))
	default:
		return writeExample(c, name, cmp.Or(i.Folder, name))
	}
}

func (i initCommand) draft(c *console) error {
	if i.Name != "" {
		return errors.New("--from takes no name: it prints the diagram, as in surmise init --from reads.csv > reads.qd")
	}
	drafted, err := draft.Diagram(context.Background(), i.From, c.in)
	if err != nil {
		return err
	}
	for _, doubt := range drafted.Doubts {
		fmt.Fprintln(c.err, "check:", doubt)
	}
	_, err = fmt.Fprint(c.out, drafted.Text)
	return err
}

func writeExample(c *console, name, folder string) error {
	example, err := fs.Sub(examples.Files(), name)
	if err != nil {
		return err
	}
	var written []string
	err = fs.WalkDir(example, ".", func(file string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		target := filepath.Join(folder, file)
		if _, err := os.Lstat(target); err == nil {
			return fmt.Errorf(
				"%s is already there, so nothing was written; name another folder, as in surmise init %s new-%[2]s", target, name,
			)
		}
		written = append(written, filepath.ToSlash(target))
		return nil
	})
	if err != nil {
		return err
	}
	if err := os.CopyFS(folder, example); err != nil {
		return err
	}
	fmt.Fprintln(c.out, strings.Join(written, "\n"))
	if i := slices.IndexFunc(written, func(file string) bool { return path.Ext(file) == ".qd" }); i >= 0 {
		fmt.Fprintf(c.err, "\nTry: surmise run %s\n", written[i])
	}
	return nil
}
