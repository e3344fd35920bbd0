package store

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"net/http"

	"github.com/minio/minio-go/v7"
)

const checksumHeader = "X-Amz-Checksum-Crc32c"

// checksum returns the CRC32C with which the service verifies a body. Signing the body, or
// Content-MD5, would cost more CPU than all the rest of an upload.
func checksum(data []byte) string {
	sum := crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli))
	return base64.StdEncoding.EncodeToString(binary.BigEndian.AppendUint32(nil, sum))
}

// put writes an object in one request, and returns its version.
func (s *s3) put(ctx context.Context, key string, data []byte, options minio.PutObjectOptions) (string, error) {
	options.DisableContentSha256 = true
	options.ServerSideEncryption = s.encryption
	options.UserMetadata = map[string]string{checksumHeader: checksum(data)}
	var info minio.UploadInfo
	err := s.retry(ctx, writing, key, func(ctx context.Context) (err error) {
		info, err = s.client().PutObject(ctx, s.bucket, s.prefix+key, bytes.NewReader(data), int64(len(data)), "", "", options)
		return err
	})
	return info.ETag, err
}

func (s *s3) Create(ctx context.Context, key string) (Writer, error) {
	return s.newUpload(ctx, key, false)
}

func (s *s3) Stage(ctx context.Context, key string) (Writer, error) {
	return s.newUpload(ctx, key, true)
}

func (s *s3) CheckStaged(ctx context.Context, staged Staged) error {
	err := s.probeUpload(ctx, staged)
	if errors.Is(err, errNoUpload) {
		_, err = s.Stat(ctx, staged.Key)
	}
	return err
}

// probeUpload adds a part of one byte after the last one. Completing the upload
// drops that part, because it is not in the list. Unlike ListParts, this needs no
// permission of its own, and it tests the permission that completing needs.
func (s *s3) probeUpload(ctx context.Context, staged Staged) error {
	if staged.Upload == "" {
		return errNoUpload
	}
	_, _, err := s.putPart(ctx, staged.Key, staged.Upload, len(staged.Parts)+1, []byte{0})
	return err
}

// putPart uploads one part of a multipart upload.
func (s *s3) putPart(ctx context.Context, key, uploadID string, number int, data []byte) (part Part, attempts int, err error) {
	part.CRC32C = checksum(data)
	err = s.retry(ctx, writing, key, func(ctx context.Context) error {
		attempts++
		options := minio.PutObjectPartOptions{DisableContentSha256: true, CustomHeader: http.Header{checksumHeader: {part.CRC32C}}}
		sent, err := s.client().PutObjectPart(ctx, s.bucket, s.prefix+key, uploadID, number, bytes.NewReader(data), int64(len(data)), options)
		part.ETag = sent.ETag
		return err
	})
	return part, attempts, err
}

func (s *s3) Publish(ctx context.Context, staged Staged) error {
	err := s.complete(ctx, staged)
	if errors.Is(err, errNoUpload) {
		_, err = s.Stat(ctx, staged.Key)
	}
	return err
}

func (s *s3) complete(ctx context.Context, staged Staged) error {
	if staged.Upload == "" { // staged in a folder that has since been copied here
		return errNoUpload
	}
	parts := make([]minio.CompletePart, len(staged.Parts))
	for i, part := range staged.Parts {
		parts[i] = minio.CompletePart{PartNumber: i + 1, ETag: part.ETag, ChecksumCRC32C: part.CRC32C}
	}
	return s.retry(ctx, writing, staged.Key, func(ctx context.Context) error {
		_, err := s.client().CompleteMultipartUpload(ctx, s.bucket, s.prefix+staged.Key, staged.Upload, parts, minio.PutObjectOptions{})
		return err
	})
}

func (s *s3) Discard(ctx context.Context, staged Staged) error {
	if staged.Upload == "" {
		return nil
	}
	err := s.retry(ctx, discarding, staged.Key, func(ctx context.Context) error {
		return s.client().AbortMultipartUpload(ctx, s.bucket, s.prefix+staged.Key, staged.Upload)
	})
	if errors.Is(err, errNoUpload) {
		return nil
	}
	return err
}

func (*s3) DiscardAll(context.Context) error { return nil }

func (*s3) UpdateFolder(context.Context, FolderUpdate) error { return errors.ErrUnsupported }
