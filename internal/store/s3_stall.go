package store

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"time"
)

// An upload's stall limit is extended once for each bytesPerStall of its size.
// The kernel buffers megabytes at once, and a slow link then looks silent while it sends them.
const bytesPerStall = 2 << 20

type stallLimitKey struct{}

// withStallLimit says how long the requests made with ctx may go without progress.
func withStallLimit(ctx context.Context, limit time.Duration) context.Context {
	return context.WithValue(ctx, stallLimitKey{}, limit)
}

// A stallGuard ends a request that makes no progress while it is waited for.
type stallGuard struct{ next http.RoundTripper }

func (g stallGuard) RoundTrip(request *http.Request) (*http.Response, error) {
	limit, ok := request.Context().Value(stallLimitKey{}).(time.Duration)
	if !ok {
		limit = retryPolicy.maxStallLimit
	}
	limit *= time.Duration(1 + request.ContentLength/bytesPerStall)
	ctx, cancel := context.WithCancelCause(request.Context())
	timer := time.AfterFunc(limit, func() { cancel(fmt.Errorf("the connection was silent for %v", limit)) })
	defer timer.Stop()
	request = request.WithContext(ctx)
	if request.Body != nil && request.Body != http.NoBody {
		request.Body = sentBody{request.Body, timer, limit}
	}
	response, err := g.next.RoundTrip(request)
	if err != nil {
		cancel(nil)
		return nil, err
	}
	response.Body = receivedBody{response.Body, timer, limit, cancel}
	return response, nil
}

// A sentBody restarts the timer whenever the connection asks for more data.
type sentBody struct {
	io.ReadCloser
	timer *time.Timer
	limit time.Duration
}

func (b sentBody) Read(p []byte) (int, error) {
	b.timer.Reset(b.limit)
	return b.ReadCloser.Read(p)
}

// A receivedBody is timed only while it is read: a slow reader is no stall.
type receivedBody struct {
	io.ReadCloser
	timer  *time.Timer
	limit  time.Duration
	cancel context.CancelCauseFunc
}

func (b receivedBody) Read(p []byte) (int, error) {
	b.timer.Reset(b.limit)
	defer b.timer.Stop()
	return b.ReadCloser.Read(p)
}

func (b receivedBody) Close() error {
	defer b.cancel(nil)
	return b.ReadCloser.Close()
}
