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

// openS3 opens bucket/prefix, the part of a location that follows s3://.
func openS3(ctx context.Context, path string, o Options) (Store, error) {
	bucket, prefix, _ := strings.Cut(path, "/")
	if strings.ContainsAny(bucket, ":@") && strings.Contains(path, "@") {
		return nil, model.Refusef("an s3:// URL takes no credentials: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
	}
	if err := s3utils.CheckValidBucketName(bucket); err != nil {
		return nil, model.Refusef("%q is not the name of a bucket (%v): write s3://bucket/prefix", bucket, err)
	}
	service, err := serviceFor(ctx, o)
	if err != nil {
		return nil, err
	}
	prefix = strings.Trim(prefix, "/")
	if prefix != "" {
		prefix += "/"
	}
	return &s3{service: service, bucket: bucket, prefix: prefix}, nil
}

func (s *s3) URL(key string) string {
	return strings.TrimSuffix("s3://"+s.bucket+"/"+s.prefix+key, "/")
}

func (s *s3) Delete(ctx context.Context, keys ...string) error {
	for batch := range slices.Chunk(keys, deleteBatch) {
		objects := make([]minio.ObjectInfo, len(batch))
		for i, key := range batch {
			objects[i].Key = s.prefix + key
		}
		err := s.retry(ctx, deleting, batch[0], func(ctx context.Context) error { return s.deleteObjects(ctx, objects) })
		if err != nil {
			return err
		}
	}
	return nil
}

// deleteObjects makes one attempt to delete a batch.
func (s *s3) deleteObjects(ctx context.Context, objects []minio.ObjectInfo) error {
	results, err := s.client().RemoveObjectsWithIter(ctx, s.bucket, slices.Values(objects), minio.RemoveObjectsOptions{})
	if err != nil {
		return err
	}
	for result := range results {
		response, isResponse := errors.AsType[minio.ErrorResponse](result.Err)
		switch {
		case result.Err == nil, response.Code == minio.NoSuchKey:
			continue
		case isResponse:
			response.Key = result.ObjectName // so that the message names the object that failed
			return response
		default:
			return result.Err
		}
	}
	return ctx.Err()
}

func (s *s3) Load(ctx context.Context, key string) (data []byte, version string, err error) {
	err = s.retry(ctx, reading, key, func(ctx context.Context) error {
		body, info, _, err := s.client().GetObject(ctx, s.bucket, s.prefix+key, minio.GetObjectOptions{})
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
		_, err := s.Stat(ctx, key)
		if errors.Is(err, ErrNotFound) {
			return "", conflictError(s.URL(key))
		}
		if err != nil {
			return "", err
		}
	}
	newVersion, err := s.put(ctx, key, data, options)
	if !errors.Is(err, ErrChanged) && !errors.Is(err, ErrNotFound) {
		return newVersion, err
	}
	// The write that got there first may be an earlier attempt of this one, whose response was lost.
	current, currentVersion, err := s.Load(ctx, key)
	switch {
	case err == nil && slices.Equal(current, data):
		return currentVersion, nil
	case err == nil || errors.Is(err, ErrNotFound):
		return "", conflictError(s.URL(key))
	default:
		return "", err
	}
}
