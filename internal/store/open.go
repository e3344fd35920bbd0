package store

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/clickmill/clickmill/internal/model"
)

// schemePattern needs two letters or more, so that a Windows drive is not taken for a scheme.
var schemePattern = regexp.MustCompile(`^([A-Za-z][A-Za-z0-9+.-]+):(/+)`)

// Open returns the store whose root is location: a folder, or s3://bucket/prefix.
// It creates nothing and makes no request, and opening a place again is cheap.
func Open(ctx context.Context, location string, o Options) (Store, error) {
	if location == "" {
		return nil, model.Refusef("the location is empty: give a folder or s3://bucket/prefix")
	}
	if location == "~" || strings.HasPrefix(location, "~/") {
		return nil, model.Refusef("%s begins with a ~ that no shell has expanded: write out the home folder", location)
	}
	match := schemePattern.FindStringSubmatch(location)
	if match == nil {
		root, err := filepath.Abs(location)
		if err != nil {
			return nil, fmt.Errorf("finding %s: %w", location, err)
		}
		return &local{root: root, workPrefix: cmp.Or(o.WorkPrefix, ".work/")}, nil
	}
	// The rest of a URL is not repeated in messages: it may hold a password.
	scheme := strings.ToLower(match[1])
	switch {
	case scheme == "s3" && match[2] == "//":
		return openS3(ctx, location[len(match[0]):], o)
	case scheme == "s3" || scheme == "s3a" || scheme == "s3n":
		return nil, model.Refusef("%s is not how clickmill names S3: write s3://bucket/prefix", match[0])
	case scheme == "file":
		return nil, model.Refusef("%s is not needed: give the path by itself", match[0])
	default:
		return nil, model.Refusef("%s is not supported: give a folder or s3://bucket/prefix "+
			"(for another service that speaks S3, set AWS_ENDPOINT_URL too)", match[0])
	}
}
