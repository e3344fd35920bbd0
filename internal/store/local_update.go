package store

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"time"
)

// replacedFolderLife is how long a replaced folder stays for the readers that have it open: see retireFolder.
const replacedFolderLife = time.Minute

// UpdateFolder builds the new folder out of hard links, where no reader looks,
// and then exchanges it with the old one. A crash before the exchange changes nothing.
func (l *local) UpdateFolder(ctx context.Context, update FolderUpdate) error {
	folder, err := l.pathToChange(ctx, update.Prefix)
	if err != nil {
		return err
	}
	files, err := l.filesAfter(folder, update)
	if err != nil {
		return l.writeError(folder, err)
	}
	spare := l.URL(l.stagingPrefix() + rand.Text())
	if len(files) == 0 && update.Marker == "" {
		err = moveAway(folder, spare)
	} else {
		err = replaceFolder(folder, spare, files, update.Marker)
	}
	if err != nil {
		return l.writeError(folder, err)
	}
	// The update is complete. Whatever the rest leaves behind, DiscardAll deletes.
	for _, staged := range update.Publish {
		_ = os.Remove(l.URL(l.stagedKey(staged.Key)))
	}
	_ = l.retireFolder(spare)
	return l.writeError(folder, syncFolder(removeEmptyFolders(filepath.Dir(folder), l.root)))
}

// filesAfter returns the names that a folder has after an update, each with the path that its file has now.
func (l *local) filesAfter(folder string, update FolderUpdate) (map[string]string, error) {
	if info, err := os.Lstat(folder); err == nil && info.Mode().Type() == fs.ModeSymlink {
		return nil, errors.ErrUnsupported // exchanging a symbolic link would leave its target as it is
	}
	entries, err := os.ReadDir(folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	files := map[string]string{}
	for _, entry := range entries {
		if !entry.Type().IsRegular() {
			return nil, errors.ErrUnsupported // only files can be linked into the new folder
		}
		if !slices.Contains(update.Delete, update.Prefix+entry.Name()) {
			files[entry.Name()] = filepath.Join(folder, entry.Name())
		}
	}
	for _, staged := range update.Publish {
		if name := path.Base(staged.Key); files[name] == "" {
			files[name] = l.URL(l.stagedKey(staged.Key))
		}
	}
	return files, nil
}

// moveAway renames a folder, if it exists, to spare.
func moveAway(folder, spare string) error {
	if err := move(folder, spare); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return errors.ErrUnsupported // deleting file by file works on a full disk too, and names any other cause
	}
	return nil
}

// replaceFolder fills spare, and puts it in folder's place. The old folder, if there was one, is then at spare.
func replaceFolder(folder, spare string, files map[string]string, marker string) (err error) {
	defer func() {
		if err != nil {
			_ = os.RemoveAll(spare) // it holds only links
		}
	}()
	if err := fillFolder(spare, files, marker); err != nil {
		return err
	}
	old, err := os.Stat(folder)
	if errors.Is(err, fs.ErrNotExist) {
		return inFolder(filepath.Dir(folder), func() error { return os.Rename(spare, folder) })
	}
	if err != nil {
		return err
	}
	if err := os.Chmod(spare, old.Mode()|0o700); err != nil {
		return errors.ErrUnsupported // keep the old folder, and so its permissions
	}
	if err := exchange(spare, folder); err != nil {
		return err
	}
	// The exchange must be durable before the old files are deleted.
	return syncFolder(filepath.Dir(folder))
}

func fillFolder(folder string, files map[string]string, marker string) error {
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	for name, from := range files {
		err := os.Link(from, filepath.Join(folder, name))
		if errors.Is(err, syscall.EPERM) {
			return errors.ErrUnsupported // the file system has no hard links, or the file is another user's
		}
		if err != nil {
			return err
		}
	}
	if marker != "" {
		if err := createEmpty(filepath.Join(folder, path.Base(marker))); err != nil {
			return err
		}
	}
	return syncFolder(folder)
}

// createEmpty makes an empty file, unless the name is taken.
func createEmpty(name string) error {
	file, err := os.OpenFile(name, os.O_RDONLY|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	return file.Close()
}

// retireFolder deletes the files of a folder that was replaced.
//
// A reader may have opened that folder and not listed it yet. If it found the
// folder empty or deleted, it would take the partition to have no rows. So the
// folder stays for a while, with one empty file that is named like a data file.
// The reader looks for that name at the folder's old path, and gets an error.
func (l *local) retireFolder(folder string) error {
	entries, err := os.ReadDir(folder)
	if err != nil || len(entries) == 0 {
		return err
	}
	last := entries[len(entries)-1].Name() // markers and hidden files sort before data files
	extension := filepath.Ext(last)
	placeholder := last[:len(last)-len(extension)] + "-replaced" + extension
	if err := createEmpty(filepath.Join(folder, placeholder)); err != nil {
		return os.RemoveAll(folder) // the disk is probably full, so the space matters more
	}
	for _, entry := range entries {
		if err := os.Remove(filepath.Join(folder, entry.Name())); err != nil {
			return err
		}
	}
	ofThisSecond := l.URL(l.replacedPrefix() + strconv.FormatInt(time.Now().Unix(), 10))
	if err := os.MkdirAll(ofThisSecond, 0o777); err != nil {
		return err
	}
	return os.Rename(folder, filepath.Join(ofThisSecond, filepath.Base(folder)))
}

func (l *local) DiscardAll(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	staging := l.URL(l.stagingPrefix())
	if err := os.RemoveAll(staging); err != nil {
		return l.writeError(staging, err)
	}
	replaced := l.URL(l.replacedPrefix())
	folders, _ := os.ReadDir(replaced) // there may be none, and they hold no data
	for _, folder := range folders {
		second, _ := strconv.ParseInt(folder.Name(), 10, 64)
		if time.Since(time.Unix(second, 0)).Abs() > replacedFolderLife {
			_ = os.RemoveAll(filepath.Join(replaced, folder.Name()))
		}
	}
	removeEmptyFolders(replaced, l.root)
	return nil
}
