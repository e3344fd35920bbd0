package catalog

import (
	"context"
	"errors"
	"io"
	"net"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// RequestTimeout limits one request to a catalog that speaks HTTP.
const RequestTimeout = time.Minute

// Retry repeats a request while it fails with a transient error. It gives up after some seconds, since the next run catches up.
func Retry(ctx context.Context, request func() error, isTransient func(error) bool) error {
	const tries, firstPause = 7, 100 * time.Millisecond
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval = firstPause
	pauses.Multiplier = 2
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		err := request()
		if err != nil && !isTransient(err) {
			err = backoff.Permanent(err)
		}
		return struct{}{}, err
	}, backoff.WithBackOff(pauses), backoff.WithMaxTries(tries), backoff.WithMaxElapsedTime(RequestTimeout))
	return err
}

// IsConnectionError reports whether a request could not be sent, or its answer was cut off.
func IsConnectionError(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.As(err, new(*net.OpError))
}
