package store

import (
	"context"
	"io"
)

const (
	// maxPartsAhead is how many parts of one read are fetched at once.
	maxPartsAhead = 6
	// A reader prefetches at most aheadFactor times what it has read, so that reading only an object's start stays cheap.
	aheadFactor = 4
)

func (s *s3) Read(ctx context.Context, key, version string, offset, length int64) (io.ReadCloser, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	r := &objectReader{cancel: cancel, end: offset + length, next: offset + min(length, partSize)}
	r.direct = rangeReader{ctx: ctx, store: s, key: key, version: version, offset: offset, end: r.next}
	if length > 0 {
		// This also fixes the version that all later requests ask for.
		if err := r.direct.request(func() error { return nil }); err != nil {
			cancel()
			return nil, err
		}
	}
	return r, nil
}

// An objectReader reads a long range in parts. Those that it can borrow a
// buffer for are prefetched in parallel, and the others are streamed.
type objectReader struct {
	cancel    context.CancelFunc
	direct    rangeReader // the part that is being streamed
	ahead     []*fetch    // the prefetched parts that follow it, in order
	next, end int64       // the range that has not been requested yet
	consumed  int64
}

// A fetch is a part on its way into memory.
type fetch struct {
	done   chan struct{}
	buffer *partBuffer
	unread []byte
	err    error
}

func (r *objectReader) Read(p []byte) (n int, err error) {
	if err := r.direct.ctx.Err(); err != nil {
		return 0, err
	}
	r.fetchAhead()
	switch {
	case r.direct.offset < r.direct.end:
		n, err = r.direct.Read(p)
	case len(r.ahead) > 0:
		n, err = r.readFetched(p)
	case r.next < r.end:
		// No buffer is free. Stream a longer range, to spend less time between requests.
		r.direct.offset, r.direct.end = r.claim(maxPartsAhead * partSize)
		n, err = r.direct.Read(p)
	default:
		err = io.EOF
	}
	r.consumed += int64(n)
	return n, err
}

// claim takes up to length bytes from the range that has not been requested yet.
func (r *objectReader) claim(length int64) (offset, end int64) {
	offset = r.next
	r.next = min(r.end, offset+length)
	return offset, r.next
}

func (r *objectReader) fetchAhead() {
	wanted := int(min(maxPartsAhead, aheadFactor*r.consumed/partSize))
	for r.next < r.end && len(r.ahead) < wanted {
		if !borrowPart() {
			return
		}
		source := r.direct
		source.body = nil
		source.offset, source.end = r.claim(partSize)
		f := &fetch{done: make(chan struct{}), buffer: partBuffers.Get().(*partBuffer)}
		f.unread = f.buffer[:source.end-source.offset]
		r.ahead = append(r.ahead, f)
		go func() {
			defer close(f.done)
			defer source.close()
			_, f.err = io.ReadFull(&source, f.unread)
		}()
	}
}

func (r *objectReader) readFetched(p []byte) (int, error) {
	f := r.ahead[0]
	<-f.done
	if f.err != nil {
		return 0, f.err
	}
	n := copy(p, f.unread)
	f.unread = f.unread[n:]
	if len(f.unread) == 0 {
		r.dropFirst()
	}
	return n, nil
}

func (r *objectReader) dropFirst() {
	<-r.ahead[0].done
	partBuffers.Put(r.ahead[0].buffer)
	returnPart()
	r.ahead[0] = nil
	r.ahead = r.ahead[1:]
}

func (r *objectReader) Close() error {
	r.cancel()
	r.direct.close()
	for len(r.ahead) > 0 {
		r.dropFirst()
	}
	return nil
}
