package store

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"unicode"

	"github.com/minio/minio-go/v7"

	"github.com/clickmill/clickmill/internal/model"
)

// An action is what a request is for, and the permission that it needs.
type action struct{ doing, permission string }

var (
	listing    = action{"listing", "s3:ListBucket"}
	reading    = action{"reading", "s3:GetObject and s3:ListBucket"} // without the second, a missing key is denied
	writing    = action{"writing", "s3:PutObject"}
	deleting   = action{"deleting", "s3:DeleteObject"}
	discarding = action{"discarding the upload of", "s3:AbortMultipartUpload"}

	listingVersions  = action{"listing the versions in", "s3:ListBucketVersions"}
	deletingVersions = action{"deleting the old versions of", "s3:DeleteObjectVersion"}
)

var (
	errNoUpload = errors.New("its upload has expired or was aborted")
	errPastEnd  = errors.New("the range starts past its end")
)

// explain turns the error of an attempt into one for users. It never wraps the
// client's error, because callers would misread it: a cut connection would look
// like a short object, and a missing token file like a missing object.
func (s *s3) explain(a action, key string, err error) error {
	what := a.doing + " " + s.URL(key)
	switch err := err.(type) { //nolint:errorlint // these come straight from an attempt
	case finalError:
		return err.error
	case credentialsError:
		if err.isTransient() {
			return fmt.Errorf("%s: %v", what, err)
		}
		return model.Refusef("%s: %v", what, err)
	case minio.ErrorResponse:
		if a == deleting && err.Key != "" {
			key = strings.TrimPrefix(err.Key, s.prefix)
		}
		return s.explainResponse(a, s.URL(key), err)
	}
	cause := s.printable(withoutURL(err).Error())
	switch {
	case errors.Is(err, http.ErrSchemeMismatch):
		return model.Refusef("%s: %s does not speak HTTPS: begin AWS_ENDPOINT_URL with http://", what, s.endpoint)
	case isTLSError(err):
		return model.Refusef("%s: %s is not trusted (%s): set AWS_CA_BUNDLE to its authority's certificate", what, s.endpoint, cause)
	case !s.hasResponded.Load():
		return fmt.Errorf("%s: no S3 service answers at %s (%s): check AWS_ENDPOINT_URL and the network", what, s.endpoint, cause)
	default:
		return fmt.Errorf("%s: %s", what, cause)
	}
}

func (s *s3) explainResponse(a action, url string, response minio.ErrorResponse) error {
	what := a.doing + " " + url
	cause := response.Code
	// A code with a space is an HTTP status line. The message is then a proxy's page, which may repeat the request's headers.
	if !strings.Contains(response.Code, " ") && response.Message != "" {
		cause += ": " + strings.TrimSuffix(response.Message, ".")
	}
	cause = s.printable(cause)
	switch response.Code {
	case minio.NoSuchKey:
		return notFoundError(url)
	case minio.PreconditionFailed:
		return changedError(url)
	case minio.InvalidRange:
		return fmt.Errorf("%s: %w", what, errPastEnd)
	case minio.NoSuchUpload, minio.InvalidPart:
		return fmt.Errorf("%s: %w", what, errNoUpload)
	case minio.NoSuchBucket:
		return model.Refusef("%s: there is no bucket %s at %s: check its name, or create it", what, s.bucket, s.endpoint)
	case minio.InvalidAccessKeyID, minio.SignatureDoesNotMatch, "InvalidToken", "InvalidTokenId", "ExpiredToken":
		return model.Refusef("%s: %s does not accept the credentials from %s (%s)", what, s.endpoint, s.credentials.source, cause)
	case minio.AccessDenied:
		return model.Refusef("%s: %w (%s): the credentials from %s need %s", what, ErrDenied, cause, s.credentials.source, a.permission)
	case "RequestTimeTooSkewed":
		return model.Refusef("%s: this machine's clock is too far from that of %s: set it right", what, s.endpoint)
	case "InvalidObjectState":
		return model.Refusef("%s: %w, since the object is archived: restore it, or leave it out with --exclude", what, ErrDenied)
	case "XMinioStorageFull", "XMinioAdminBucketQuotaExceeded", "QuotaExceeded":
		return fmt.Errorf("%s: the bucket %w (%s): free some space, then run again", what, ErrFull, cause)
	}
	switch {
	case isWrongRegion(response):
		return model.Refusef("%s: the region is wrong (%s): set AWS_REGION to %s",
			what, cause, s.printable(cmp.Or(response.Region, "the bucket's")))
	case isTransientResponse(response) || response.StatusCode == http.StatusInsufficientStorage:
		return fmt.Errorf("%s: %s answers %s", what, s.endpoint, cause)
	default:
		return model.Refusef("%s: %s answers %s", what, s.endpoint, cause)
	}
}

// printable makes a server's text fit for a message: one line, with no secret.
func (s *service) printable(text string) string {
	return oneLine(s.credentials.redact(text))
}

// oneLine replaces line breaks and other unprintable characters by spaces.
func oneLine(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, text)
}

// withoutURL strips the request's URL that net/http adds, whose query means nothing to a user.
func withoutURL(err error) error {
	if e, ok := errors.AsType[*url.Error](err); ok {
		return e.Err
	}
	return err
}
