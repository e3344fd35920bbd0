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
	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/clickmill/clickmill/internal/model"
)

// patience is how long requests are waited for and retried. Tests shorten it.
var patience = struct {
	firstPause, longestPause time.Duration // between tries
	firstStall, longestStall time.Duration // of silence within a try; it doubles with each
	total                    time.Duration // S3 takes minutes to scale a prefix up
	firstContact             time.Duration // an endpoint that has never answered is probably wrong
}{
	firstPause: 50 * time.Millisecond, longestPause: 10 * time.Second,
	firstStall: 5 * time.Second, longestStall: time.Minute,
	total: 5 * time.Minute, firstContact: 3 * time.Second,
}

// leastTries are made however long they take: the process itself may have been paused.
const leastTries = 3

// A finalError is already explained, and ends the retries.
type finalError struct{ error }

// retry calls try until it succeeds, fails for good or has failed for too long, and explains its error.
func (s *s3) retry(ctx context.Context, a action, key string, try func(context.Context) error) error {
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval, pauses.MaxInterval = patience.firstPause, patience.longestPause
	start, stall, tries := time.Now(), patience.firstStall, 0
	_, err := backoff.Retry(ctx, func() (none struct{}, err error) {
		if err := ctx.Err(); err != nil {
			return none, err
		}
		err = try(withStallLimit(ctx, stall))
		if err == nil || minio.ToErrorResponse(err).StatusCode != 0 {
			s.answered.Store(true)
		}
		if tries++; err == nil {
			return none, nil
		}
		stall = min(2*stall, patience.longestStall)
		if !s.mayPass(err, tries) {
			return none, backoff.Permanent(s.explain(a, key, err))
		}
		if waited := time.Since(start); tries >= leastTries && waited > s.retryFor() {
			err = fmt.Errorf("%w (gave up after %d tries in %v)", s.explain(a, key, err), tries, waited.Round(time.Second))
			return none, backoff.Permanent(err)
		}
		return none, err
	}, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(0))
	if err != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}

func (s *service) retryFor() time.Duration {
	if s.answered.Load() {
		return patience.total
	}
	return patience.firstContact
}

// mayPass reports whether another try may cure err, and prepares for it.
func (s *service) mayPass(err error, tries int) bool {
	switch err := err.(type) { //nolint:errorlint // these come straight from a try
	case finalError:
		return false
	case credentialsError:
		return err.mayPass()
	case minio.ErrorResponse:
		switch {
		case err.Code == "ExpiredToken" || err.Code == "TokenRefreshRequired":
			s.credentials.Expire()
			return tries < leastTries
		case isWrongRegion(err):
			return s.region == "" && tries < leastTries // the client has just learnt the bucket's
		case err.Code == "RequestTimeTooSkewed":
			return tries < leastTries
		}
		return isPassing(err)
	}
	return !isTLSFault(err) && !model.IsRefusal(err)
}

func isPassing(answer minio.ErrorResponse) bool {
	switch answer.Code {
	case "SlowDown", "InternalError", "ServiceUnavailable", "RequestTimeout", "Throttling", "RequestLimitExceeded",
		"ConditionalRequestConflict", "OperationAborted", minio.Conflict, // another write to the key is under way
		"BadDigest", "XAmzContentChecksumMismatch", "IncompleteBody": // damaged on the way
		return true
	}
	return isPassingStatus(answer.StatusCode)
}

func isPassingStatus(status int) bool {
	return status == http.StatusRequestTimeout || status == http.StatusTooManyRequests ||
		status >= 500 && status != http.StatusNotImplemented && status != http.StatusInsufficientStorage
}

func isWrongRegion(answer minio.ErrorResponse) bool {
	return answer.StatusCode == http.StatusMovedPermanently || answer.Code == minio.InvalidRegion ||
		answer.Code == minio.AuthorizationHeaderMalformed
}

func isTLSFault(err error) bool {
	return errors.Is(err, http.ErrSchemeMismatch) || errors.As(err, new(*tls.CertificateVerificationError))
}

func (e credentialsError) mayPass() bool {
	if answer, ok := errors.AsType[credentials.ErrorResponse](e.cause); ok {
		switch answer.STSError.Code {
		case "Throttling", "IDPCommunicationError", "ServiceUnavailable", "InternalFailure", "InternalError", "SlowDown":
			return true
		}
		return false
	}
	var status int // all that the client keeps of an answer from a container's or an instance's endpoint
	_, _ = fmt.Sscanf(e.cause.Error(), "%d ", &status)
	return isPassingStatus(status) || isNetworkFault(e.cause) && !isTLSFault(e.cause)
}
