package source

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/sync/errgroup"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/store"
)

const (
	listingsAtOnce = 16
	wildcards      = "*?[{"
)

// A Selection says which files are logs.
type Selection struct {
	Inputs    []string // files, folders and globs
	Exclude   []string // globs
	Dates     Dates
	Warehouse string // the URL of the warehouse, whose files are no logs; may be empty
}

// List returns the selected files in the order of their URLs, and the inputs that gave none.
func (s *Selection) List(ctx context.Context, open Opener) (files []File, empty []string, err error) {
	for _, glob := range s.Exclude {
		if !doublestar.ValidatePattern(glob) {
			return nil, nil, model.Refusef("--exclude %q is not a glob: check its brackets and braces", glob)
		}
	}
	locations, err := s.Dates.expand(s.Inputs)
	if err != nil {
		return nil, nil, err
	}
	var mu sync.Mutex
	hasFiles := make([]bool, len(s.Inputs))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(listingsAtOnce)
	for i, input := range s.Inputs {
		add := func(file File) {
			mu.Lock()
			defer mu.Unlock()
			files = append(files, file)
			hasFiles[i] = true
		}
		for _, location := range locations[i] {
			mustExist := !hasPlaceholders(input) // a day may have no logs
			group.Go(func() error { return s.listLocation(ctx, open, location, mustExist, add) })
		}
	}
	if err := group.Wait(); err != nil {
		return nil, nil, err
	}
	for i, input := range s.Inputs {
		if !hasFiles[i] {
			empty = append(empty, input)
		}
	}
	slices.SortFunc(files, func(a, b File) int { return cmp.Compare(a.URL, b.URL) })
	files = slices.CompactFunc(files, func(a, b File) bool { return a.URL == b.URL })
	return files, empty, nil
}

// listLocation tries a location as a file, then as a folder, and only then as a glob, since names may hold brackets.
func (s *Selection) listLocation(ctx context.Context, open Opener, location string, mustExist bool, add func(File)) error {
	isGlob := strings.ContainsAny(location, wildcards)
	absolute, err := absoluteLocation(location, mustExist && !isGlob)
	if err != nil {
		return err
	}
	root, key := locate(absolute)
	tree, err := open(ctx, root)
	if err != nil {
		return err
	}
	if key != "" && !strings.HasSuffix(key, "/") {
		object, err := tree.Stat(ctx, key)
		if err == nil && !s.excludes(key) {
			add(File{URL: tree.URL(key), Size: object.Size, Version: object.Version})
		}
		if errors.Is(err, store.ErrDenied) && store.IsFolder(tree) { // it is in a closed folder
			if !s.excludes(key) {
				add(File{URL: tree.URL(key), Fault: err.Error()})
			}
			return nil
		}
		if !errors.Is(err, store.ErrNotFound) {
			return err
		}
	}
	key = strings.TrimSuffix(key, "/")
	isFolder, err := s.listFolder(ctx, tree, key, "", add)
	if err != nil || isFolder || !isGlob {
		return err
	}
	folder, glob := splitGlob(key, location)
	if !doublestar.ValidatePattern(glob) {
		return model.Refusef("--input %q is not a glob: check its brackets and braces", location)
	}
	_, err = s.listFolder(ctx, tree, folder, glob, add)
	return err
}

// absoluteLocation returns a URL as it is. A local path it checks, and makes absolute.
func absoluteLocation(location string, mustExist bool) (string, error) {
	if isURL(location) {
		return location, nil
	}
	info, err := os.Stat(location)
	switch {
	case location == "", mustExist && errors.Is(err, fs.ErrNotExist):
		return "", model.Refusef("--input %q: there is no such file or folder", location)
	case err == nil && !info.IsDir() && !info.Mode().IsRegular():
		return "", model.Refusef("--input %q is a pipe or a device, which can't be read twice: save it to a file", location)
	default:
		return filepath.Abs(location)
	}
}

// splitGlob cuts a key into the folder before its first wildcard, and the glob within that
// folder. Only the part that the user typed can hold wildcards: before it comes
// the working folder, whose name may have brackets too.
func splitGlob(key, typed string) (folder, glob string) {
	typed = strings.TrimLeft(path.Clean(filepath.ToSlash(typed)), "./")
	typedFrom := max(len(key)-len(typed), 0)
	literal := key[:typedFrom] + literalPrefix(key[typedFrom:], wildcards)
	slash := strings.LastIndexByte(literal, '/')
	if slash < 0 {
		return "", key
	}
	return key[:slash], key[slash+1:]
}

// literalPrefix returns what a glob has before the first of the special characters.
func literalPrefix(glob, special string) string {
	if end := strings.IndexAny(glob, special); end >= 0 {
		return glob[:end]
	}
	return glob
}

// listFolder adds the logs in a folder, at any depth. With a glob, it adds those that
// match it or are in a folder that does. It reports whether it saw any object, log or not.
func (s *Selection) listFolder(ctx context.Context, tree store.Store, folder, glob string, add func(File)) (sawAny bool, err error) {
	inWarehouse := s.warehouseFilter(tree.URL(folder))
	if folder != "" {
		folder += "/"
	}
	visit := func(object store.Object) error {
		sawAny = true
		name := object.Key[len(folder):]
		isWanted := glob == "" || matchesNameOrFolder(glob, name)
		if isWanted && !isPassedOver(name) && !inWarehouse(name) && !s.excludes(object.Key) {
			add(File{URL: tree.URL(object.Key), Size: object.Size, Version: object.Version})
		}
		return nil
	}
	prefix := folder + literalPrefix(glob, wildcards+`\`)
	walker, hasFolders := tree.(store.FolderWalker)
	if !hasFolders {
		err = tree.List(ctx, prefix, visit)
		return sawAny, err
	}
	mayHoldLogs := func(key string) bool {
		name, isInside := strings.CutPrefix(key, folder)
		if !isInside || name == "" { // the folder itself
			return !s.excludes(key)
		}
		return (glob == "" || mayMatchInside(glob, name)) && !isHidden(name) && !inWarehouse(name+"/") && !s.excludes(key)
	}
	denied := func(key string, err error) {
		sawAny = true
		add(File{URL: tree.URL(key), Fault: err.Error()})
	}
	err = walker.WalkFolders(ctx, prefix, mayHoldLogs, denied, visit)
	return sawAny, err
}

// mayMatchInside reports whether glob may match a folder, or something in it.
func mayMatchInside(glob, folder string) bool {
	parts := strings.Split(glob, "/")
	depth := strings.Count(folder, "/") + 1
	start := strings.Join(parts[:min(depth, len(parts))], "/")
	// These can stand for any number of folders, or the cut may have fallen between braces.
	if strings.Contains(start, "**") || strings.Contains(start, "{") && len(parts) > 1 {
		return true
	}
	return doublestar.MatchUnvalidated(start, folder) || matchesNameOrFolder(glob, folder)
}

// matchesNameOrFolder reports whether glob matches name, or a folder that name is in.
func matchesNameOrFolder(glob, name string) bool {
	for ; name != "." && name != "/"; name = path.Dir(name) {
		if doublestar.MatchUnvalidated(glob, name) {
			return true
		}
	}
	return false
}

// excludes reports whether --exclude matches a key. As in .gitignore, a glob matches at any depth unless it is absolute.
func (s *Selection) excludes(key string) bool {
	return slices.ContainsFunc(s.Exclude, func(glob string) bool {
		if isURL(glob) || filepath.IsAbs(glob) {
			_, glob = locate(glob)
			return matchesNameOrFolder(path.Clean(glob), key)
		}
		return matchesNameOrFolder("**/"+path.Clean(glob), key)
	})
}

// isHidden reports whether a name, or a folder that it is in, begins with a dot or an underscore.
func isHidden(name string) bool {
	for part := range strings.SplitSeq(name, "/") {
		if strings.HasPrefix(part, ".") || strings.HasPrefix(part, "_") {
			return true
		}
	}
	return false
}

// isPassedOver reports whether a name in a folder is hidden, or is known to be no log.
func isPassedOver(name string) bool {
	if name == "" || strings.HasSuffix(name, "/") { // how S3's console marks a folder
		return true
	}
	if isHidden(name) {
		return true
	}
	// AWS load balancers write these beside their access logs.
	base := path.Base(name)
	return base == "ELBAccessLogTestFile" || strings.HasPrefix(base, "conn_log") || strings.HasPrefix(base, "health_check_log_")
}

// warehouseFilter returns a function that reports whether a name in folder belongs to the warehouse.
func (s *Selection) warehouseFilter(folder string) func(name string) bool {
	relative, isInside := strings.CutPrefix(folderPrefix(s.Warehouse), folderPrefix(folder))
	switch {
	case s.Warehouse == "" || !isInside:
		return func(string) bool { return false }
	case relative == "": // the logs lie in the warehouse's own folder, beside the tables
		return func(name string) bool { return doublestar.MatchUnvalidated("*/datestr=*/*", name) }
	default:
		return func(name string) bool { return strings.HasPrefix(name, relative) }
	}
}

// folderPrefix returns what the locations inside a folder begin with, once links are resolved.
func folderPrefix(folder string) string {
	if target, err := filepath.EvalSymlinks(folder); err == nil {
		folder = target
	}
	return strings.TrimSuffix(filepath.ToSlash(folder), "/") + "/"
}
