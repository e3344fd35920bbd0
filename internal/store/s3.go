package store

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/s3utils"

	"github.com/clickmill/clickmill/internal/model"
)

// deleteBatch is the most keys that S3 deletes in one request.
const deleteBatch = 1000

// s3 is the Store below a prefix of a bucket. An object's version is its ETag.
type s3 struct {
	*service
	bucket string
	prefix string // empty, or ends in a slash
}

// openS3 opens what follows s3:// in a location.
func openS3(place string, o Options) (Store, error) {
	bucket, prefix, _ := strings.Cut(place, "/")
	if strings.ContainsAny(bucket, ":@") && strings.Contains(place, "@") {
		return nil, model.Refusef("an s3:// URL takes no credentials: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
	}
	if err := s3utils.CheckValidBucketName(bucket); err != nil {
		return nil, model.Refusef("%q is not the name of a bucket (%v): write s3://bucket/prefix", bucket, err)
	}
	service, err := serviceFor(o)
	if err != nil {
		return nil, err
	}
	if prefix = strings.Trim(prefix, "/"); prefix != "" {
		prefix += "/"
	}
	return &s3{service: service, bucket: bucket, prefix: prefix}, nil
}

func (s *s3) URL(key string) string {
	return strings.TrimSuffix("s3://"+s.bucket+"/"+s.prefix+key, "/")
}

func (s *s3) List(ctx context.Context, prefix string, visit func(Object) error) error {
	options := minio.ListObjectsOptions{Prefix: s.prefix + prefix, Recursive: true, FetchOwner: new(false)}
	var visitErr error
	for more := true; more && visitErr == nil; {
		err := s.retry(ctx, listing, prefix, func(ctx context.Context) error {
			start := options.StartAfter
			for o := range s.client.ListObjectsIter(ctx, s.bucket, options) {
				if o.Err != nil && options.StartAfter != start {
					return nil // a listing that is getting somewhere goes on with fresh patience
				} else if o.Err != nil {
					return o.Err
				}
				options.StartAfter = o.Key
				if strings.HasSuffix(o.Key, "/") {
					continue // what consoles make to show an empty folder
				}
				object := Object{Key: strings.TrimPrefix(o.Key, s.prefix), Size: o.Size, Version: o.ETag}
				if visitErr = visit(object); visitErr != nil {
					return nil
				}
			}
			more = false
			return ctx.Err() // the iterator just ends when it is cancelled
		})
		if err != nil {
			return err
		}
	}
	return visitErr
}

func (s *s3) Stat(ctx context.Context, key string) (Object, error) {
	if s.prefix+key == "" {
		return Object{}, notFoundError(s.URL(key))
	}
	var info minio.ObjectInfo
	err := s.retry(ctx, reading, key, func(ctx context.Context) (err error) {
		info, err = s.client.StatObject(ctx, s.bucket, s.prefix+key, minio.StatObjectOptions{})
		if answer := minio.ToErrorResponse(err); answer.StatusCode == 0 || isPassing(answer) {
			return err
		}
		// The answer to a HEAD has no body to say what is wrong: the key, the bucket or the credentials.
		body, found, _, err := s.client.GetObject(ctx, s.bucket, s.prefix+key, minio.GetObjectOptions{})
		if err != nil {
			return err
		}
		info = found
		return body.Close()
	})
	if err != nil {
		return Object{}, err
	}
	return Object{Key: key, Size: info.Size, Version: info.ETag}, nil
}

func (s *s3) Delete(ctx context.Context, keys ...string) error {
	for batch := range slices.Chunk(keys, deleteBatch) {
		objects := make([]minio.ObjectInfo, len(batch))
		for i, key := range batch {
			objects[i].Key = s.prefix + key
		}
		err := s.retry(ctx, deleting, batch[0], func(ctx context.Context) error {
			results, err := s.client.RemoveObjectsWithIter(ctx, s.bucket, slices.Values(objects), minio.RemoveObjectsOptions{})
			if err != nil {
				return err
			}
			for result := range results {
				if answer, ok := errors.AsType[minio.ErrorResponse](result.Err); ok && answer.Code != minio.NoSuchKey {
					answer.Key = result.ObjectName
					return answer
				} else if !ok && result.Err != nil {
					return result.Err
				}
			}
			return ctx.Err()
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *s3) Load(ctx context.Context, key string) (data []byte, version string, err error) {
	err = s.retry(ctx, reading, key, func(ctx context.Context) error {
		body, info, _, err := s.client.GetObject(ctx, s.bucket, s.prefix+key, minio.GetObjectOptions{})
		if err != nil {
			return err
		}
		defer body.Close()
		version = info.ETag
		data, err = io.ReadAll(body)
		return err
	})
	if err != nil {
		return nil, "", err
	}
	return data, version, nil
}

func (s *s3) Swap(ctx context.Context, key string, data []byte, version string) (string, error) {
	var options minio.PutObjectOptions
	if version == "" {
		options.SetMatchETagExcept("*")
	} else {
		options.SetMatchETag(version)
		// Some releases of MinIO let If-Match succeed on a missing key.
		if _, err := s.Stat(ctx, key); errors.Is(err, ErrNotFound) {
			return "", conflictError(s.URL(key))
		} else if err != nil {
			return "", err
		}
	}
	written, err := s.put(ctx, key, data, options)
	if !errors.Is(err, ErrChanged) && !errors.Is(err, ErrNotFound) {
		return written, err
	}
	// The write that got there first may be an earlier try of this one, whose answer was lost.
	switch current, written, err := s.Load(ctx, key); {
	case err == nil && slices.Equal(current, data):
		return written, nil
	case err == nil || errors.Is(err, ErrNotFound):
		return "", conflictError(s.URL(key))
	default:
		return "", err
	}
}
