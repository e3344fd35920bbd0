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
)

var (
	errNoUpload = errors.New("its upload has expired or was aborted")
	errPastEnd  = errors.New("the range starts past its end")
)

// explain turns the error of a try into the store's. It wraps none of the
// client's: a cut connection must not look like a short object, nor a missing
// token file like a missing object.
func (s *s3) explain(a action, key string, err error) error {
	what := a.doing + " " + s.URL(key)
	switch err := err.(type) { //nolint:errorlint // these come straight from a try
	case finalError:
		return err.error
	case credentialsError:
		if err.mayPass() {
			return fmt.Errorf("%s: %v", what, err)
		}
		return model.Refusef("%s: %v", what, err)
	case minio.ErrorResponse:
		if a == deleting && err.Key != "" {
			key = strings.TrimPrefix(err.Key, s.prefix)
		}
		return s.explainAnswer(a, s.URL(key), err)
	}
	switch cause := s.printable(withoutURL(err).Error()); {
	case errors.Is(err, http.ErrSchemeMismatch):
		return model.Refusef("%s: %s does not speak HTTPS: begin AWS_ENDPOINT_URL with http://", what, s.endpoint)
	case isTLSFault(err):
		return model.Refusef("%s: %s is not trusted (%s): set AWS_CA_BUNDLE to its authority's certificate", what, s.endpoint, cause)
	case !s.answered.Load():
		return fmt.Errorf("%s: no S3 service answers at %s (%s): check AWS_ENDPOINT_URL and the network", what, s.endpoint, cause)
	default:
		return fmt.Errorf("%s: %s", what, cause)
	}
}

func (s *s3) explainAnswer(a action, url string, answer minio.ErrorResponse) error {
	what, said := a.doing+" "+url, answer.Code
	// Where there is no code of S3's, the message is a proxy's page, which may repeat the request's headers.
	if !strings.Contains(answer.Code, " ") && answer.Message != "" {
		said += ": " + strings.TrimSuffix(answer.Message, ".")
	}
	said = s.printable(said)
	switch answer.Code {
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
		return model.Refusef("%s: %s does not accept the credentials from %s (%s)", what, s.endpoint, s.source, said)
	case minio.AccessDenied:
		return model.Refusef("%s: permission denied (%s): the credentials from %s need %s", what, said, s.source, a.permission)
	case "RequestTimeTooSkewed":
		return model.Refusef("%s: this machine's clock is too far from that of %s: set it right", what, s.endpoint)
	case "InvalidObjectState":
		return model.Refusef("%s: the object is archived: restore it, or leave it out with --exclude", what)
	case "XMinioStorageFull", "XMinioAdminBucketQuotaExceeded", "QuotaExceeded":
		return fmt.Errorf("%s: the bucket is full (%s): free some space, then run again", what, said)
	}
	switch {
	case isWrongRegion(answer):
		return model.Refusef("%s: the region is wrong (%s): set AWS_REGION to %s",
			what, said, s.printable(cmp.Or(answer.Region, "the bucket's")))
	case isPassing(answer) || answer.StatusCode == http.StatusInsufficientStorage:
		return fmt.Errorf("%s: %s answers %s", what, s.endpoint, said)
	default:
		return model.Refusef("%s: %s answers %s", what, s.endpoint, said)
	}
}

// printable makes what a server said fit for a message: one line, with no secret.
func (s *service) printable(text string) string {
	if keys := s.lastKeys.Load(); keys != nil {
		for _, secret := range []string{keys.SecretAccessKey, keys.SessionToken} {
			if secret != "" {
				text = strings.ReplaceAll(text, secret, "[secret]")
			}
		}
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, text)
}

func isNetworkFault(err error) bool {
	return errors.As(err, new(*url.Error))
}

// withoutURL strips the request's URL that net/http adds, whose query means nothing to a user.
func withoutURL(err error) error {
	if e, ok := errors.AsType[*url.Error](err); ok {
		return e.Err
	}
	return err
}
