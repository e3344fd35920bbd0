package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/minio/minio-go/v7"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/clickmill/clickmill/internal/model"
)

const (
	// maxParts is S3's limit. It allows objects of 48 GiB.
	maxParts = 10_000
	// smallObject is the size up to which a writer's buffer grows with its content.
	smallObject = 512 << 10
	// abandonTimeout is how long a failing or stopping run spends on freeing an upload, which would also expire.
	abandonTimeout = 5 * time.Second
)

// An upload is the Writer of an S3 object. Full parts are sent in the background.
type upload struct {
	ctx     context.Context
	cancel  context.CancelCauseFunc // the cause is the first failure, or errWriterClosed
	store   *s3
	key     string
	staging bool

	id      string // of the multipart upload, once there is one
	parts   []*Part
	size    int64
	filling []byte // the next part
	release func() // gives up the right to hold filling; nil without it
	own     *semaphore.Weighted
	senders errgroup.Group
}

func (s *s3) newUpload(ctx context.Context, key string, staging bool) (Writer, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	u := &upload{store: s, key: key, staging: staging, own: semaphore.NewWeighted(ownParts)}
	u.ctx, u.cancel = context.WithCancelCause(ctx)
	return u, nil
}

func (u *upload) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0 && u.ctx.Err() == nil; {
		if len(u.filling) == partSize {
			u.send()
		} else if n := min(len(rest), partSize-len(u.filling)); u.makeRoom(n) {
			u.filling, rest = append(u.filling, rest[:n]...), rest[n:]
		}
	}
	if u.ctx.Err() != nil {
		return 0, context.Cause(u.ctx)
	}
	u.size += int64(len(p))
	return len(p), nil
}

// makeRoom lets filling take n more bytes. It fails only when the upload has.
func (u *upload) makeRoom(n int) bool {
	if u.release != nil || u.id == "" && len(u.filling)+n <= smallObject {
		return true
	}
	switch releaseOwn := func() { u.own.Release(1) }; {
	case u.own.TryAcquire(1):
		u.release = releaseOwn
	case borrowPart():
		u.release = repayPart
	case u.own.Acquire(u.ctx, 1) == nil:
		u.release = releaseOwn
	default:
		return false
	}
	u.filling = append(partBuffers.Get().(*partBuffer)[:0], u.filling...)
	return true
}

// take returns the part that was filling, and what to call when it is no longer needed.
func (u *upload) take() (data []byte, done func(reusable bool)) {
	data, release := u.filling, u.release
	u.filling, u.release = nil, nil
	return data, func(reusable bool) {
		if release == nil {
			return
		}
		if reusable {
			partBuffers.Put((*partBuffer)(data[:partSize]))
		}
		release()
	}
}

// send starts the upload of the part that was filling. A failure cancels the context.
func (u *upload) send() {
	s := u.store
	if err := u.begin(); err != nil {
		u.cancel(err)
		return
	}
	part, number := new(Part), len(u.parts)+1
	u.parts = append(u.parts, part)
	data, done := u.take()
	u.senders.Go(func() error {
		part.CRC32C = checksum(data)
		tries := 0
		err := s.retry(u.ctx, writing, u.key, func(ctx context.Context) error {
			tries++
			options := minio.PutObjectPartOptions{DisableContentSha256: true, CustomHeader: http.Header{checksumHeader: {part.CRC32C}}}
			sent, err := s.client.PutObjectPart(ctx, s.bucket, s.prefix+u.key, u.id, number, bytes.NewReader(data), int64(len(data)), options)
			part.ETag = sent.ETag
			return err
		})
		done(err == nil && tries == 1) // net/http may still be reading the body of a request that failed
		if err != nil {
			u.cancel(err)
		}
		return err
	})
}

// begin makes sure that there is a multipart upload with room for another part.
func (u *upload) begin() error {
	s := u.store
	if len(u.parts) == maxParts {
		return model.Refusef("%s would be larger than %d GiB, the most that clickmill writes to one object",
			s.URL(u.key), maxParts*partSize>>30)
	}
	if u.id != "" {
		return nil
	}
	options := minio.PutObjectOptions{UserMetadata: map[string]string{"X-Amz-Checksum-Algorithm": "CRC32C"}}
	return s.retry(u.ctx, writing, u.key, func(ctx context.Context) (err error) {
		u.id, err = s.client.NewMultipartUpload(ctx, s.bucket, s.prefix+u.key, options)
		return err
	})
}

func (u *upload) Finish() (Staged, error) {
	defer u.Abandon()
	if u.ctx.Err() != nil {
		return Staged{}, context.Cause(u.ctx)
	}
	if u.id == "" && !u.staging {
		data, done := u.take()
		defer done(false)
		_, err := u.store.put(u.ctx, u.key, data, minio.PutObjectOptions{})
		return Staged{Key: u.key}, err
	}
	u.send()
	if u.senders.Wait() != nil || u.ctx.Err() != nil {
		return Staged{}, context.Cause(u.ctx)
	}
	staged := Staged{Key: u.key, Upload: u.id}
	for _, part := range u.parts {
		staged.Parts = append(staged.Parts, *part)
	}
	if !u.staging {
		if err := u.complete(staged); err != nil {
			return Staged{}, err
		}
	}
	u.id = "" // no longer ours to abandon
	return staged, nil
}

// complete differs from Publish in that the key may hold an older object.
func (u *upload) complete(staged Staged) error {
	err := u.store.complete(u.ctx, staged)
	if errors.Is(err, errNoUpload) {
		// So a retry hears if an earlier try succeeded.
		if o, statErr := u.store.Stat(u.ctx, u.key); statErr == nil && o.Size == u.size {
			return nil
		}
	}
	return err
}

func (u *upload) Abandon() {
	u.cancel(fmt.Errorf("%s: %w", u.store.URL(u.key), errWriterClosed))
	_ = u.senders.Wait()
	_, done := u.take()
	done(true)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(u.ctx), abandonTimeout)
	defer cancel()
	_ = u.store.Discard(ctx, Staged{Key: u.key, Upload: u.id})
	u.id = ""
}
