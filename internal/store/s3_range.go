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

// A rangeReader streams a range of one version of an object. If the response
// breaks off, it sends another GET for the rest.
type rangeReader struct {
	ctx         context.Context
	store       *s3
	key         string
	version     string // if empty, the first response sets it
	offset, end int64
	body        io.ReadCloser // nil between requests
}

func (r *rangeReader) Read(p []byte) (n int, err error) {
	if r.offset >= r.end {
		return 0, io.EOF
	}
	p = p[:min(int64(len(p)), r.end-r.offset)]
	if r.body != nil {
		n, err := r.readBody(p)
		if err == nil {
			return n, nil
		}
	}
	err = r.request(func() (err error) {
		n, err = r.readBody(p)
		return err
	})
	return n, err
}

// readBody returns an error only if it read no bytes.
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

// request sends a GET for the rest of the range and then calls firstRead. It retries until both succeed.
func (r *rangeReader) request(firstRead func() error) error {
	err := r.store.retry(r.ctx, reading, r.key, func(ctx context.Context) error {
		if err := r.get(ctx); err != nil {
			return err
		}
		return firstRead()
	})
	if errors.Is(err, errPastEnd) {
		err = r.explainPastEnd()
	}
	if r.version != "" {
		return missingAsChanged(err)
	}
	return err
}

// explainPastEnd tells a short object from a replaced one. Some services check the range before If-Match.
func (r *rangeReader) explainPastEnd() error {
	current, err := r.store.Stat(r.ctx, r.key)
	switch {
	case err != nil:
		return err
	case r.version != "" && current.Version != r.version:
		return changedError(r.store.URL(r.key))
	default:
		return shortError(r.store.URL(r.key), r.end)
	}
}

func (r *rangeReader) get(ctx context.Context) error {
	s := r.store
	url := s.URL(r.key)
	var options minio.GetObjectOptions
	options.Set("Range", fmt.Sprintf("bytes=%d-%d", r.offset, r.end-1))
	if r.version != "" {
		options.Set("If-Match", `"`+r.version+`"`)
	}
	body, info, header, err := s.client().GetObject(ctx, s.bucket, s.prefix+r.key, options)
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
		r.body = body
		r.version = info.ETag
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
