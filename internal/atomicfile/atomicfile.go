// Package atomicfile writes a local file whole or not at all.
package atomicfile

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Write replaces the file at path. If it fails, what was there stays, and no partial file is left.
// It follows a symbolic link, keeps the old file's permissions, and writes straight to a device or a pipe.
func Write(path string, data []byte) error {
	old, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return replace(path, data, nil)
	}
	if err != nil {
		return err
	}
	if !old.Mode().IsRegular() {
		return os.WriteFile(path, data, 0o666)
	}
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	return replace(target, data, old)
}

func replace(path string, data []byte, old fs.FileInfo) error {
	temporary := filepath.Join(filepath.Dir(path), ".clickmill-"+rand.Text()+".tmp")
	defer os.Remove(temporary)
	err := create(temporary, data, old)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		pathErr.Path = path // the temporary name would mean nothing to the user
	}
	if err != nil {
		return err
	}
	return os.Rename(temporary, path)
}

func create(path string, data []byte, old fs.FileInfo) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	if old != nil {
		_ = file.Chmod(old.Mode().Perm()) // some file systems have no permissions
	}
	_, err = file.Write(data)
	return cmp.Or(err, file.Sync(), file.Close())
}
