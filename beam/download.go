package beam

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem"
)

// download copies a chunk's file from one of Beam's file systems to the same path
// under a local folder. Those can only be read straight through, and a reader has to seek.
func download(ctx context.Context, chunk Chunk, folder string) error {
	location := strings.TrimSuffix(chunk.Folder, "/") + "/" + chunk.File
	fs, err := filesystem.New(ctx, location)
	if err != nil {
		return err
	}
	defer fs.Close() //nolint:errcheck // nothing was written
	original, err := fs.OpenRead(ctx, location)
	if err != nil {
		return err
	}
	defer original.Close() //nolint:errcheck // nothing was written

	root, err := os.OpenRoot(folder) // which an object's name cannot lead out of
	if err != nil {
		return err
	}
	defer root.Close() //nolint:errcheck // it is only a folder
	if err := root.MkdirAll(filepath.Dir(chunk.File), 0o700); err != nil {
		return err
	}
	copied, err := root.Create(chunk.File)
	if err != nil {
		return err
	}
	_, err = io.Copy(copied, original)
	return errors.Join(err, copied.Close())
}
