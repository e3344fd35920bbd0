package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
)

// maxMkdirAttempts limits how often a writer makes a folder that a concurrent Delete keeps removing.
const maxMkdirAttempts = 100

// inFolder runs create, which adds an entry to folder, making the folder if need be.
func inFolder(folder string, create func() error) error {
	err := create()
	for attempt := 0; errors.Is(err, fs.ErrNotExist) && attempt < maxMkdirAttempts; attempt++ {
		err = makeFolder(folder)
		if err == nil {
			err = create()
		}
	}
	return err
}

// makeFolder makes a folder and those above it, durably.
func makeFolder(folder string) error {
	parent := filepath.Dir(folder)
	err := os.Mkdir(folder, 0o777)
	if errors.Is(err, fs.ErrNotExist) && parent != folder {
		err = makeFolder(parent)
		if err == nil {
			err = os.Mkdir(folder, 0o777)
		}
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return syncFolder(parent)
}

// move renames a file, durably. If there is no such file it makes no folder.
func move(from, to string) error {
	if _, err := os.Lstat(from); err != nil {
		return err
	}
	if err := inFolder(filepath.Dir(to), func() error { return os.Rename(from, to) }); err != nil {
		return err
	}
	return syncFolder(filepath.Dir(to))
}

// removeEmptyFolders removes folder and its parents below root, as long as
// they are empty. It returns the first one that remains.
func removeEmptyFolders(folder, root string) string {
	for ; folder != root; folder = filepath.Dir(folder) {
		// Not os.Remove, which would take a symbolic link to a folder that isn't empty.
		err := syscall.Rmdir(folder)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	return folder
}

// syncFolder makes the entries of a folder durable, where the system can.
// It is no error if the folder has been removed meanwhile.
func syncFolder(folder string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	f, err := os.Open(folder)
	if err == nil {
		defer f.Close()
		err = f.Sync()
	}
	if isAbsent(err) || errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		return nil
	}
	return err
}
