package store

import (
	"errors"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// exchange swaps two folders in one step, or returns errors.ErrUnsupported.
func exchange(a, b string) error {
	err := unix.Renameat2(unix.AT_FDCWD, a, unix.AT_FDCWD, b, unix.RENAME_EXCHANGE)
	switch {
	case errors.Is(err, unix.EINVAL), errors.Is(err, unix.EPERM):
		return errors.ErrUnsupported // as on NFS, or under a sandbox that doesn't know the call
	case errors.Is(err, unix.EXDEV) && isOverlay(filepath.Dir(b)):
		return errors.ErrUnsupported // a folder of a container's image can't be renamed, though its files can
	default:
		return err
	}
}

func isOverlay(folder string) bool {
	var stat unix.Statfs_t
	return unix.Statfs(folder, &stat) == nil && stat.Type == unix.OVERLAYFS_SUPER_MAGIC
}
