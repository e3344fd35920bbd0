package store

import (
	"context"
	"errors"
	"strings"

	"github.com/minio/minio-go/v7"
)

func (s *s3) List(ctx context.Context, prefix string, visit func(Object) error) error {
	options := minio.ListObjectsOptions{Prefix: s.prefix + prefix, Recursive: true, FetchOwner: new(false)}
	finished := false
	listRest := func(ctx context.Context) error {
		resumedAfter := options.StartAfter
		for entry := range s.client().ListObjectsIter(ctx, s.bucket, options) {
			if entry.Err != nil && options.StartAfter != resumedAfter {
				return nil // it has made progress, so it goes on with a new retry timeout
			}
			if entry.Err != nil {
				return entry.Err
			}
			options.StartAfter = entry.Key
			if strings.HasSuffix(entry.Key, "/") {
				continue // consoles make such objects to show an empty folder
			}
			object := Object{Key: strings.TrimPrefix(entry.Key, s.prefix), Size: entry.Size, Version: entry.ETag}
			if err := visit(object); err != nil {
				return finalError{err}
			}
		}
		finished = true
		return ctx.Err() // a cancelled iterator ends without an error
	}
	for !finished {
		if err := s.retry(ctx, listing, prefix, listRest); err != nil {
			return err
		}
	}
	return nil
}

func (s *s3) Stat(ctx context.Context, key string) (Object, error) {
	if s.prefix+key == "" {
		return Object{}, notFoundError(s.URL(key))
	}
	info, err := s.head(ctx, key)
	// A policy that allows reading logs/* denies the key "logs" itself, although there is no such object.
	if errors.Is(err, ErrDenied) && s.isUnlisted(ctx, key) {
		return Object{}, notFoundError(s.URL(key))
	}
	if err != nil {
		return Object{}, err
	}
	return Object{Key: key, Size: info.Size, Version: info.ETag}, nil
}

// head describes an object.
func (s *s3) head(ctx context.Context, key string) (info minio.ObjectInfo, err error) {
	err = s.retry(ctx, reading, key, func(ctx context.Context) (err error) {
		info, err = s.headOnce(ctx, key)
		return err
	})
	return info, err
}

func (s *s3) headOnce(ctx context.Context, key string) (minio.ObjectInfo, error) {
	info, err := s.client().StatObject(ctx, s.bucket, s.prefix+key, minio.StatObjectOptions{})
	response := minio.ToErrorResponse(err)
	if response.StatusCode == 0 || isTransientResponse(response) {
		return info, err
	}
	// The response to a HEAD has no body to say whether the key, the bucket or the credentials are wrong. A GET gets one.
	body, info, _, err := s.client().GetObject(ctx, s.bucket, s.prefix+key, minio.GetObjectOptions{})
	if err != nil {
		return info, err
	}
	return info, body.Close()
}

// isUnlisted reports whether a listing shows that no object has this key.
func (s *s3) isUnlisted(ctx context.Context, key string) bool {
	// A key sorts before all others that begin with it, so the first one decides.
	first, err := s.firstKey(ctx, key)
	return err == nil && first != s.prefix+key
}

// firstKey returns the first key under a prefix, as the bucket names it, or "" if there is none.
func (s *s3) firstKey(ctx context.Context, prefix string) (key string, err error) {
	options := minio.ListObjectsOptions{Prefix: s.prefix + prefix, Recursive: true, MaxKeys: 1, FetchOwner: new(false)}
	err = s.retry(ctx, listing, prefix, func(ctx context.Context) error {
		for entry := range s.client().ListObjectsIter(ctx, s.bucket, options) {
			key = entry.Key
			return entry.Err
		}
		return ctx.Err()
	})
	return key, err
}
