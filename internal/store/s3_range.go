package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/minio/minio-go/v7"

	"github.com/clickmill/clickmill/internal/model"
)

// A rangeReader streams a range of one version of an object by one GET, and
// by another from where that broke off.
type rangeReader struct {
	ctx         context.Context
	store       *s3
	key         string
	version     string // if empty, the first answer sets it
	offset, end int64
	body        io.ReadCloser // nil between requests
}

func (r *rangeReader) Read(p []byte) (n int, err error) {
	if r.offset >= r.end {
		return 0, io.EOF
	}
	p = p[:min(int64(len(p)), r.end-r.offset)]
	if r.body != nil {
		if n, err := r.readBody(p); err == nil {
			return n, nil
		}
	}
	err = r.request(func() (err error) {
		n, err = r.readBody(p)
		return err
	})
	return n, err
}

// readBody fails only if it gets nothing.
func (r *rangeReader) readBody(p []byte) (int, error) {
	n, err := r.body.Read(p)
	r.offset += int64(n)
	if err != nil || r.offset == r.end {
		r.close()
	}
	if n > 0 {
		return n, nil
	}
	return 0, err
}

// request asks for what is left of the range until that and then have both succeeded.
func (r *rangeReader) request(then func() error) error {
	s := r.store
	err := s.retry(r.ctx, reading, r.key, func(ctx context.Context) error {
		if err := r.get(ctx); err != nil {
			return err
		}
		return then()
	})
	if errors.Is(err, errPastEnd) {
		// Not every service looks at If-Match before the range.
		var now Object
		if now, err = s.Stat(r.ctx, r.key); err == nil && r.version != "" && now.Version != r.version {
			return changedError(s.URL(r.key))
		} else if err == nil {
			return shortError(s.URL(r.key), r.end)
		}
	}
	if r.version != "" {
		return goneIsChanged(err)
	}
	return err
}

func (r *rangeReader) get(ctx context.Context) error {
	s, url := r.store, r.store.URL(r.key)
	var options minio.GetObjectOptions
	options.Set("Range", fmt.Sprintf("bytes=%d-%d", r.offset, r.end-1))
	if r.version != "" {
		options.Set("If-Match", `"`+r.version+`"`)
	}
	body, info, header, err := s.client.GetObject(ctx, s.bucket, s.prefix+r.key, options)
	if err != nil {
		return err
	}
	switch {
	case r.version != "" && info.ETag != r.version:
		err = changedError(url)
	case r.offset > 0 && !strings.HasPrefix(header.Get("Content-Range"), fmt.Sprintf("bytes %d-", r.offset)):
		err = model.Refusef("reading %s: %s ignores the range that it is asked for", url, s.endpoint)
	case info.Size >= 0 && info.Size < r.end-r.offset:
		err = shortError(url, r.end)
	default:
		r.body, r.version = body, info.ETag
		return nil
	}
	_ = body.Close()
	return finalError{err}
}

func (r *rangeReader) close() {
	if r.body != nil {
		_ = r.body.Close()
		r.body = nil
	}
}
