package store

import (
	"context"
	"errors"
	"fmt"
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
	release func() // releases the buffer of filling; nil while that is only a small slice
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
			continue
		}
		n := min(len(rest), partSize-len(u.filling))
		if !u.makeRoom(n) {
			break
		}
		u.filling = append(u.filling, rest[:n]...)
		rest = rest[n:]
	}
	if u.ctx.Err() != nil {
		return 0, context.Cause(u.ctx)
	}
	u.size += int64(len(p))
	return len(p), nil
}

// makeRoom makes sure that filling can take n more bytes. It uses one of the upload's own buffers,
// else a borrowed one, else waits for one of its own. It returns false if the upload has failed.
func (u *upload) makeRoom(n int) bool {
	hasBuffer := u.release != nil
	isSmall := u.id == "" && len(u.filling)+n <= smallObject
	if hasBuffer || isSmall {
		return true
	}
	releaseOwn := func() { u.own.Release(1) }
	switch {
	case u.own.TryAcquire(1):
		u.release = releaseOwn
	case borrowPart():
		u.release = returnPart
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
	data = u.filling
	release := u.release
	u.filling = nil
	u.release = nil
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
	if err := u.begin(); err != nil {
		u.cancel(err)
		return
	}
	part := new(Part)
	u.parts = append(u.parts, part)
	number := len(u.parts)
	data, done := u.take()
	u.senders.Go(func() error {
		sent, attempts, err := u.store.putPart(u.ctx, u.key, u.id, number, data)
		*part = sent
		done(err == nil && attempts == 1) // net/http may still be reading the body of a request that failed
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
	options := minio.PutObjectOptions{
		UserMetadata:         map[string]string{"X-Amz-Checksum-Algorithm": "CRC32C"},
		ServerSideEncryption: s.encryption,
	}
	return s.retry(u.ctx, writing, u.key, func(ctx context.Context) (err error) {
		u.id, err = s.client().NewMultipartUpload(ctx, s.bucket, s.prefix+u.key, options)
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
	_ = u.senders.Wait() // a failed sender has cancelled the context
	if u.ctx.Err() != nil {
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

// complete finishes the multipart upload. Unlike Publish, it allows for an older object at the key.
func (u *upload) complete(staged Staged) error {
	err := u.store.complete(u.ctx, staged)
	if errors.Is(err, errNoUpload) {
		// An earlier attempt may have completed the upload, and its response been lost.
		object, statErr := u.store.Stat(u.ctx, u.key)
		if statErr == nil && object.Size == u.size {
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
