// Package source finds logs, reads their lines, and knows them again by their content.
package source

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/clickmill/clickmill/internal/store"
)

// A File is one version of a log, as it was listed.
type File struct {
	URL     string `json:"url"`
	Size    int64  `json:"size"`
	Version string `json:"version"`
	// Member is set if the file is inside an archive, whose Version it then has.
	Member *Member `json:"member,omitempty"`
	// Fault is why the file can't be read, if listing has shown that. The URL may then be a folder's.
	Fault string `json:"fault,omitempty"`
}

// An Opener returns the store whose root is a folder or an s3:// URL.
type Opener func(ctx context.Context, location string) (store.Store, error)

// Stores returns the Opener of real folders and buckets.
func Stores(options store.Options) Opener {
	return func(ctx context.Context, location string) (store.Store, error) {
		return store.Open(ctx, location, options)
	}
}

func isURL(location string) bool {
	return strings.Contains(location, ":/") && filepath.VolumeName(location) == "" && !filepath.IsAbs(location)
}

// locate splits an absolute path or a URL into its volume or bucket, and a key in that.
func locate(location string) (root, key string) {
	if !isURL(location) {
		volume := filepath.VolumeName(location)
		return volume + string(filepath.Separator), strings.TrimPrefix(filepath.ToSlash(location[len(volume):]), "/")
	}
	scheme, rest, found := strings.Cut(location, "://")
	if !found {
		return location, "" // for the Opener to refuse
	}
	bucket, key, _ := strings.Cut(rest, "/")
	return scheme + "://" + bucket, key
}
