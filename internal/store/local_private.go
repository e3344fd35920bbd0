//go:build unix

package store

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// CreateRootLike creates the folder of a local store, closed to other users, if any of
// the given files is closed to them. It changes nothing if the folder exists, if all
// the files are open, or on S3. Paths that are no local files are ignored.
func CreateRootLike(s Store, files []string) error {
	root := s.URL("")
	if !IsFolder(s) {
		return nil
	}
	if _, err := os.Lstat(root); !isAbsent(err) {
		return nil // if it can't be reached, the first write says why
	}
	closed := closedPaths(root, files)
	if len(closed) == 0 {
		return nil
	}
	explain := (&local{root: root}).writeError
	err := inFolder(filepath.Dir(root), func() error { return os.Mkdir(root, 0o700) })
	if os.IsExist(err) { // another run has just made it
		return nil
	}
	if err != nil {
		return explain(root, err)
	}
	// The group that reads the logs may read the tables too. If this user can't give the folder to that group, it stays private.
	group, ok := commonGroup(closed)
	if ok && os.Chown(root, -1, group) == nil {
		_ = os.Chmod(root, 0o750)
	}
	return explain(root, syncFolder(filepath.Dir(root)))
}

// closedPaths returns the files, and the folders above them, that keep other users out.
// A folder that is also above root is left out, because it protects root as well.
func closedPaths(root string, files []string) []fs.FileInfo {
	var closed []fs.FileInfo
	seen := map[string]bool{}
	for _, file := range files {
		path, err := filepath.EvalSymlinks(file)
		if err != nil {
			continue
		}
		for ; !seen[path] && !strings.HasPrefix(root, path+"/") && path != "/"; path = filepath.Dir(path) {
			seen[path] = true
			info, err := os.Stat(path)
			if err == nil && !allows(info, othersShift) {
				closed = append(closed, info)
			}
		}
	}
	return closed
}

// Where the three permission bits of each class of users lie in a mode.
const (
	othersShift = 0
	groupShift  = 3
)

// allows reports whether a class of users may read a file, or enter a folder.
func allows(info fs.FileInfo, shift int) bool {
	const read, enter = 0o4, 0o1
	bits := info.Mode().Perm() >> shift
	if info.IsDir() {
		return bits&enter != 0
	}
	return bits&read != 0
}

// commonGroup returns the group that all the paths let in, if there is one.
func commonGroup(paths []fs.FileInfo) (gid int, ok bool) {
	groupOf := func(info fs.FileInfo) uint32 { return info.Sys().(*syscall.Stat_t).Gid }
	for _, info := range paths {
		if !allows(info, groupShift) || groupOf(info) != groupOf(paths[0]) {
			return 0, false
		}
	}
	return int(groupOf(paths[0])), true
}
