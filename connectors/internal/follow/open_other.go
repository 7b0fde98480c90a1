//go:build !windows

package follow

import "os"

// openShared opens a file for reading, and leaves its writer free to rename it.
func openShared(path string) (*os.File, error) { return os.Open(path) }
