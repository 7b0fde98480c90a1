package follow

import (
	"os"
	"strings"
	"syscall"
)

// openShared opens a file for reading, and leaves its writer free to rename it.
// os.Open does not, since it leaves out FILE_SHARE_DELETE.
func openShared(path string) (*os.File, error) {
	name, err := syscall.UTF16PtrFromString(extend(path))
	if err != nil {
		return nil, &os.PathError{Op: "open", Path: path, Err: err}
	}
	const sharing = syscall.FILE_SHARE_READ | syscall.FILE_SHARE_WRITE | syscall.FILE_SHARE_DELETE
	handle, err := syscall.CreateFile(name, syscall.GENERIC_READ, sharing, nil,
		syscall.OPEN_EXISTING, syscall.FILE_ATTRIBUTE_NORMAL, 0)
	if err != nil {
		return nil, &os.PathError{Op: "open", Path: path, Err: err}
	}
	return os.NewFile(uintptr(handle), path), nil
}

// extend returns an absolute path in the form that Windows needs if it is long.
func extend(path string) string {
	const longestPlain = 247
	share, isRemote := strings.CutPrefix(path, `\\`)
	switch {
	case len(path) <= longestPlain || strings.HasPrefix(path, `\\?\`):
		return path
	case isRemote:
		return `\\?\UNC\` + share
	}
	return `\\?\` + path
}
