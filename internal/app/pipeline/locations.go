package pipeline

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/surmise-spe/surmise/diagrams"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
)

// A use is a file that a run reads or writes.
type use struct {
	by, path string
}

// checkLocations refuses a run that would write over a file that it also reads or
// writes, or read standard input twice.
func checkLocations(c Config) error {
	uses := []use{{"the diagram", c.Diagram.Filename}}
	readsStdin := false
	for _, input := range c.Inputs {
		if input.Source.Location == endpoint.Standard {
			if readsStdin {
				return errors.New("only one input can read standard input")
			}
			readsStdin = true
		}
		path := localPath(input.Source.Base, input.Source.Location)
		matches, _ := filepath.Glob(path) // the reader reports a bad pattern
		for _, match := range append(matches, path) {
			uses = append(uses, use{"the input " + input.Name, match})
		}
	}
	written := []use{{"the rejects", localPath("", c.Rejects)}}
	for _, output := range c.Outputs {
		relation := c.Diagram.Graph.Relations[output.Relation]
		if _, err := output.Sink.Use(relation.Name, relation.Schema).Address(); err != nil {
			return fmt.Errorf("the output %s: %w", relation.Name, err)
		}
		written = append(written, use{"the output " + relation.Name, localPath(output.Sink.Base, output.Sink.Location)})
	}
	if _, err := (endpoint.Sink{Location: c.Rejects}).Use("", nil).Address(); err != nil {
		return fmt.Errorf("the rejects: %w", err)
	}
	for _, w := range written {
		for _, other := range uses {
			if sameFile(w.path, other.path) {
				return fmt.Errorf("%s would overwrite %s, which is %s", w.by, w.path, other.by)
			}
		}
		uses = append(uses, w)
	}
	return nil
}

// localPath returns the path that a location names, or "" if it names none.
func localPath(base, location string) string {
	path, err := endpoint.Resolve(base, location)
	if err != nil || path == endpoint.Standard || endpoint.Scheme(path) != "" {
		return ""
	}
	return path
}

func sameFile(a, b string) bool {
	if a == "" || b == "" {
		return false
	}
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	if errA == nil && errB == nil {
		return infoA.Mode().IsRegular() && os.SameFile(infoA, infoB)
	}
	a, errA = filepath.Abs(a)
	b, errB = filepath.Abs(b)
	return errA == nil && errB == nil && a == b
}

// inputsApartFromOutputs keeps a followed pattern from matching what the run goes on to write.
func inputsApartFromOutputs(c Config) []diagrams.Input {
	paths := []string{localPath("", c.Rejects)}
	for _, output := range c.Outputs {
		paths = append(paths, localPath(output.Sink.Base, output.Sink.Location))
	}
	for i, path := range paths {
		paths[i], _ = filepath.Abs(path) // at worst it is a folder, which no pattern follows
	}
	inputs := slices.Clone(c.Inputs)
	for i := range inputs {
		inputs[i].Source.Written = paths
	}
	return inputs
}
