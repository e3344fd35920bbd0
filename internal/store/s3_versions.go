package store

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/minio/minio-go/v7"
)

// maxOldVersions is how many versions are listed before they are deleted, which bounds the memory.
const maxOldVersions = 20 * deleteBatch

// oldVersions are the versions that no reader of a key sees, and the markers that say a key was deleted.
type oldVersions struct {
	versions, markers []minio.ObjectInfo
	isPartial         bool // there are more
}

func (s *s3) DeleteOldVersions(ctx context.Context, prefix string) (deleted int, err error) {
	for {
		old, err := s.listOldVersions(ctx, prefix)
		if errors.Is(err, ErrDenied) && s.looksUnversioned(ctx, prefix) {
			return deleted, nil
		}
		if err != nil {
			return deleted, err
		}
		// The markers go last. Without its marker, a deleted object's last version would be current again.
		for _, objects := range [][]minio.ObjectInfo{old.versions, old.markers} {
			if err := s.deleteVersions(ctx, objects); err != nil {
				return deleted, err
			}
		}
		deleted += len(old.versions)
		if !old.isPartial {
			return deleted, nil
		}
	}
}

func (s *s3) listOldVersions(ctx context.Context, prefix string) (old oldVersions, err error) {
	options := minio.ListObjectsOptions{Prefix: s.prefix + prefix, Recursive: true, WithVersions: true}
	err = s.retry(ctx, listingVersions, prefix, func(ctx context.Context) error {
		old = oldVersions{}
		for entry := range s.client().ListObjectsIter(ctx, s.bucket, options) {
			version := minio.ObjectInfo{Key: entry.Key, VersionID: entry.VersionID}
			switch {
			case minio.ToErrorResponse(entry.Err).StatusCode == http.StatusNotImplemented:
				return nil // the service keeps no versions
			case entry.Err != nil:
				return entry.Err
			case len(old.versions)+len(old.markers) >= maxOldVersions:
				// This key has versions that are not listed yet, so its marker has to stay.
				old.markers = slices.DeleteFunc(old.markers, func(marker minio.ObjectInfo) bool { return marker.Key == entry.Key })
				old.isPartial = true
				return nil
			case entry.IsDeleteMarker && entry.IsLatest:
				old.markers = append(old.markers, version)
			case !entry.IsLatest:
				old.versions = append(old.versions, version)
			}
		}
		return ctx.Err() // a cancelled iterator ends without an error
	})
	return old, err
}

func (s *s3) deleteVersions(ctx context.Context, versions []minio.ObjectInfo) error {
	for batch := range slices.Chunk(versions, deleteBatch) {
		key := strings.TrimPrefix(batch[0].Key, s.prefix)
		if err := s.retry(ctx, deletingVersions, key, func(ctx context.Context) error { return s.deleteObjects(ctx, batch) }); err != nil {
			return err
		}
	}
	return nil
}

// looksUnversioned reports whether the first object under a prefix has no version id. That
// needs no permission for versions, which is seldom granted on a bucket that has none.
func (s *s3) looksUnversioned(ctx context.Context, prefix string) bool {
	first, err := s.firstKey(ctx, prefix)
	if err != nil || first == "" {
		return err == nil
	}
	info, err := s.head(ctx, strings.TrimPrefix(first, s.prefix))
	return err == nil && info.VersionID == ""
}
