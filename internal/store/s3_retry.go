package store

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/minio/minio-go/v7"

	"github.com/clickmill/clickmill/internal/model"
)

// retryPolicy says how long requests are waited for and retried. Tests shorten it.
var retryPolicy = struct {
	// The pause between attempts grows from the first to the second.
	minPause, maxPause time.Duration
	// An attempt ends when its connection has been silent for the stall limit, which doubles with each attempt.
	minStallLimit, maxStallLimit time.Duration
	// timeout ends the retries. It is long because S3 takes minutes to scale a prefix up.
	timeout time.Duration
	// firstContactTimeout replaces it for an endpoint that has never responded, and so is probably wrong.
	firstContactTimeout time.Duration
}{
	minPause: 50 * time.Millisecond, maxPause: 10 * time.Second,
	minStallLimit: 5 * time.Second, maxStallLimit: time.Minute,
	timeout: 5 * time.Minute, firstContactTimeout: 3 * time.Second,
}

const (
	// minAttempts are made however long they take, because this process may have been paused meanwhile.
	minAttempts = 3
	// maxCorrections limits how often one request is repeated with new credentials, region or time.
	maxCorrections = 2
)

// A finalError is already explained, and ends the retries.
type finalError struct{ error }

// retry calls attempt until it succeeds, fails permanently or has failed for too long, and explains its error.
func (s *s3) retry(ctx context.Context, a action, key string, attempt func(context.Context) error) error {
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval = retryPolicy.minPause
	pauses.MaxInterval = retryPolicy.maxPause
	start := time.Now()
	stallLimit := retryPolicy.minStallLimit
	corrections := 0
	for attempts := 1; ctx.Err() == nil; attempts++ {
		err := attempt(withStallLimit(ctx, stallLimit))
		if err == nil || minio.ToErrorResponse(err).StatusCode != 0 {
			s.hasResponded.Store(true)
		}
		elapsed := time.Since(start)
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case corrections < maxCorrections && s.correct(ctx, err):
			corrections++
			continue
		case !isTransient(err):
			return s.explain(a, key, err)
		case attempts >= minAttempts && elapsed > s.retryTimeout():
			return fmt.Errorf("%w (gave up after %d tries in %v)", s.explain(a, key, err), attempts, elapsed.Round(time.Second))
		}
		stallLimit = min(2*stallLimit, retryPolicy.maxStallLimit)
		select {
		case <-time.After(pauses.NextBackOff()):
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

func (s *service) retryTimeout() time.Duration {
	if s.hasResponded.Load() {
		return retryPolicy.timeout
	}
	return retryPolicy.firstContactTimeout
}

// correct handles the errors that a differently signed request avoids. It reports whether err was one.
func (s *s3) correct(ctx context.Context, err error) bool {
	response := minio.ToErrorResponse(err)
	switch {
	case response.Code == "ExpiredToken" || response.Code == "TokenRefreshRequired":
		s.credentials.cache.Invalidate()
		return true
	case response.Code == "RequestTimeTooSkewed": // this process may have been paused after it signed
		return true
	case isWrongRegion(response):
		return s.followRedirect(ctx, response.Region)
	default:
		return false
	}
}

// isTransient reports whether the same request may succeed later.
func isTransient(err error) bool {
	switch err := err.(type) { //nolint:errorlint // these come straight from an attempt
	case finalError:
		return false
	case credentialsError:
		return err.isTransient()
	case minio.ErrorResponse:
		return isTransientResponse(err)
	}
	return !isTLSError(err) && !model.IsRefusal(err)
}

func isTransientResponse(response minio.ErrorResponse) bool {
	switch response.Code {
	case "SlowDown", "InternalError", "ServiceUnavailable", "RequestTimeout", "Throttling", "RequestLimitExceeded",
		"ConditionalRequestConflict", "OperationAborted", minio.Conflict, // another write to the key is under way
		"BadDigest", "XAmzContentChecksumMismatch", "IncompleteBody": // the body was damaged on the way
		return true
	}
	return isTransientStatus(response.StatusCode)
}

func isTransientStatus(status int) bool {
	switch status {
	case http.StatusRequestTimeout, http.StatusTooManyRequests:
		return true
	case http.StatusNotImplemented, http.StatusInsufficientStorage:
		return false
	default:
		return status >= http.StatusInternalServerError
	}
}

func isWrongRegion(response minio.ErrorResponse) bool {
	switch response.Code {
	case minio.InvalidRegion, minio.AuthorizationHeaderMalformed, "IllegalLocationConstraintException":
		return true
	}
	return response.StatusCode == http.StatusMovedPermanently || response.StatusCode == http.StatusTemporaryRedirect
}

func isTLSError(err error) bool {
	return errors.Is(err, http.ErrSchemeMismatch) || errors.As(err, new(*tls.CertificateVerificationError))
}
