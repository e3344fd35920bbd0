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

const listingsAtOnce = 16

// A Selection says which files are logs.
type Selection struct {
	Inputs    []string // files, folders and globs
	Exclude   []string // globs
	Dates     Dates
	Warehouse string // the URL of a tree to pass over; may be empty
}

// List returns the files selected, in the order of their URLs, and the inputs that gave none.
func (s *Selection) List(ctx context.Context, open Opener) (files []File, empty []string, err error) {
	for _, glob := range s.Exclude {
		if !doublestar.ValidatePattern(glob) {
			return nil, nil, model.Refusef("--exclude %q is not a glob: check its brackets and braces", glob)
		}
	}
	expanded, err := s.Dates.fill(s.Inputs)
	if err != nil {
		return nil, nil, err
	}
	var mu sync.Mutex
	found := make([]bool, len(s.Inputs))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(listingsAtOnce)
	for i, input := range s.Inputs {
		for _, location := range expanded[i] {
			group.Go(func() error {
				return s.list(ctx, open, location, location == input, func(f File) {
					mu.Lock()
					defer mu.Unlock()
					files, found[i] = append(files, f), true
				})
			})
		}
	}
	if err := group.Wait(); err != nil {
		return nil, nil, err
	}
	for i, input := range s.Inputs {
		if !found[i] {
			empty = append(empty, input)
		}
	}
	slices.SortFunc(files, func(a, b File) int { return cmp.Compare(a.URL, b.URL) })
	return slices.CompactFunc(files, func(a, b File) bool { return a.URL == b.URL }), empty, nil
}

// list takes a location as a file, else as a folder, else as a glob: names may hold brackets.
func (s *Selection) list(ctx context.Context, open Opener, location string, mustExist bool, add func(File)) error {
	given, isGlob := location, strings.ContainsAny(location, "*?[{")
	if !isURL(location) {
		info, err := os.Stat(location)
		switch {
		case location == "" || errors.Is(err, fs.ErrNotExist) && mustExist && !isGlob:
			return model.Refusef("--input %q: there is no such file or folder", location)
		case err == nil && !info.IsDir() && !info.Mode().IsRegular():
			return model.Refusef("--input %q is a pipe or a device, which can't be read twice: save it to a file", location)
		}
		if location, err = filepath.Abs(location); err != nil {
			return err
		}
	}
	root, key := locate(location)
	tree, err := open(ctx, root)
	if err != nil {
		return err
	}
	if key != "" && !strings.HasSuffix(key, "/") {
		if object, err := tree.Stat(ctx, key); err == nil {
			if !s.excludes(key) {
				add(File{tree.URL(key), object.Size, object.Version})
			}
			return nil
		} else if !errors.Is(err, store.ErrNotFound) {
			return err
		}
	}
	key = strings.TrimSuffix(key, "/")
	if listed, err := s.walk(ctx, tree, key, "", add); err != nil || listed || !isGlob {
		return err
	}
	// Only what was typed is a pattern: the working folder's name may hold brackets too.
	typed := len(key) - min(len(key), len(strings.TrimLeft(path.Clean(filepath.ToSlash(given)), "./")))
	folder := key[:max(strings.LastIndexByte(key[:typed+strings.IndexAny(key[typed:]+"*", "*?[{")], '/'), 0)]
	glob := strings.TrimPrefix(key[len(folder):], "/")
	if !doublestar.ValidatePattern(glob) {
		return model.Refusef("--input %q is not a glob: check its brackets and braces", given)
	}
	_, err = s.walk(ctx, tree, folder, glob, add)
	return err
}

// walk adds the logs in a folder: all, or those that glob matches, or a folder of.
func (s *Selection) walk(ctx context.Context, tree store.Store, folder, glob string, add func(File)) (listed bool, err error) {
	inWarehouse := s.warehouseIn(tree.URL(folder))
	if folder != "" {
		folder += "/"
	}
	start := glob[:strings.IndexAny(glob+"*", `*?[{\`)]
	err = tree.List(ctx, folder+start, func(object store.Object) error {
		listed = true
		name := object.Key[len(folder):]
		if (glob == "" || matchesOrHolds(glob, name)) && !isPassedOver(name) && !inWarehouse(name) && !s.excludes(object.Key) {
			add(File{tree.URL(object.Key), object.Size, object.Version})
		}
		return nil
	})
	return listed, err
}

// matchesOrHolds reports whether glob matches name, or a folder that it is in.
func matchesOrHolds(glob, name string) bool {
	for ; name != "." && name != "/"; name = path.Dir(name) {
		if doublestar.MatchUnvalidated(glob, name) {
			return true
		}
	}
	return false
}

// excludes matches globs at any depth, as .gitignore does, unless they are absolute.
func (s *Selection) excludes(key string) bool {
	return slices.ContainsFunc(s.Exclude, func(glob string) bool {
		if isURL(glob) || filepath.IsAbs(glob) {
			_, glob = locate(glob)
			return matchesOrHolds(path.Clean(glob), key)
		}
		return matchesOrHolds("**/"+path.Clean(glob), key)
	})
}

func isPassedOver(name string) bool {
	base := path.Base(name)
	return name == "" || strings.HasSuffix(name, "/") || // a console's marker of a folder
		name[0] == '.' || name[0] == '_' || strings.Contains(name, "/.") || strings.Contains(name, "/_") ||
		base == "ELBAccessLogTestFile" || strings.HasPrefix(base, "conn_log")
}

// warehouseIn returns the test of whether a name in folder is the warehouse's.
// Logs may also lie in the warehouse's own folder, beside the tables.
func (s *Selection) warehouseIn(folder string) func(name string) bool {
	folder, warehouse := resolved(folder), resolved(s.Warehouse)
	switch inside, found := strings.CutPrefix(warehouse, folder); {
	case s.Warehouse == "" || !found:
		return func(string) bool { return false }
	case inside == "":
		return func(name string) bool { return doublestar.MatchUnvalidated("*/datestr=*/*", name) }
	default:
		return func(name string) bool { return strings.HasPrefix(name, inside) }
	}
}

// resolved spells a folder so that those inside it begin with it.
func resolved(folder string) string {
	if target, err := filepath.EvalSymlinks(folder); err == nil {
		folder = target
	}
	return strings.TrimSuffix(filepath.ToSlash(folder), "/") + "/"
}
