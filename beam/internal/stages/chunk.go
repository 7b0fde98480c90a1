package stages

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing/fstest"

	"github.com/surmise-spe/surmise/connectors"
	"github.com/surmise-spe/surmise/diagrams"
	"github.com/surmise-spe/surmise/internal/core/endpoint"
	"github.com/surmise-spe/surmise/runtime"
)

// A Chunk is some of an input's rows, as a whole file would hold them.
type Chunk struct {
	// Input is the name of a stream or a table.
	Input string
	// File names the rows in errors and for @file, and its extension may tell their format.
	File string
	Data []byte
	// Folder, if set, says that the rows are not in Data but on disk, at the path File from there.
	Folder string
}

// open returns the table or the stream that a chunk belongs to, set to read just that.
func (p *Program) open(chunk Chunk, kind runtime.Kind) (diagrams.Input, connectors.ReadOptions, error) {
	g := p.Diagram.Graph
	options := connectors.ReadOptions{Zone: g.Clock.Zone}
	i := slices.IndexFunc(p.Diagram.Inputs, func(in diagrams.Input) bool {
		return strings.EqualFold(in.Name, chunk.Input) && g.Relations[in.Relation].Kind == kind
	})
	if i < 0 {
		what := map[runtime.Kind]string{runtime.Table: "table", runtime.Readings: "stream"}[kind]
		return diagrams.Input{}, options, fmt.Errorf("%s declares no %s named %q", p.config.Filename, what, chunk.Input)
	}
	in := p.Diagram.Inputs[i]
	in.Source.Base = chunk.Folder
	in.Source.Location = chunk.File
	if chunk.Folder == "" {
		in.Source.Location = plainName(chunk)
		options.FS = fstest.MapFS{in.Source.Location: {Data: chunk.Data}}
	}
	return in, options, nil
}

// plainName returns a relative path for a chunk's data, which has no variable in it.
func plainName(chunk Chunk) string {
	name := strings.TrimPrefix(path.Clean("/"+filepath.ToSlash(chunk.File)), "/")
	if name == "" || name == endpoint.Standard {
		return chunk.Input
	}
	return strings.ReplaceAll(name, "${", "$ {")
}
