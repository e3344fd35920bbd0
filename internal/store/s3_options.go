package store

import (
	"net/http"

	"github.com/minio/minio-go/v7/pkg/encrypt"
	"github.com/minio/minio-go/v7/pkg/signer"

	"github.com/clickmill/clickmill/internal/model"
)

// Options are how to use a store. They hold no secret.
type Options struct {
	// WorkPrefix is where a local store keeps its locks and its staged files. It ends
	// in a slash, and all who write to one folder must agree on it. The default is ".work/".
	WorkPrefix string `json:"work_prefix,omitempty"`

	// The rest is for S3, beyond what AWS's own settings say.
	InstanceRole  bool   `json:"instance_role,omitempty"` // may ask the EC2 metadata service
	SSE           string `json:"sse,omitempty"`           // AES256 or aws:kms; empty for the bucket's default
	KMSKey        string `json:"kms_key,omitempty"`       // implies aws:kms
	RequesterPays bool   `json:"requester_pays,omitempty"`
}

// Args returns the command-line flags that give another process the same options.
func (o Options) Args() []string {
	var args []string
	if o.InstanceRole {
		args = append(args, "--s3-instance-role")
	}
	if o.SSE != "" {
		args = append(args, "--s3-sse="+o.SSE)
	}
	if o.KMSKey != "" {
		args = append(args, "--s3-kms-key="+o.KMSKey)
	}
	if o.RequesterPays {
		args = append(args, "--s3-requester-pays")
	}
	return args
}

// encryption returns how new objects are encrypted, or nil for the bucket's default.
func (o Options) encryption() (encrypt.ServerSide, error) {
	switch {
	case o.SSE == "" && o.KMSKey == "":
		return nil, nil
	case o.SSE == "" || o.SSE == "aws:kms":
		return encrypt.NewSSEKMS(o.KMSKey, nil)
	case o.SSE != "AES256":
		return nil, model.Refusef("--s3-sse %q is neither AES256 nor aws:kms", o.SSE)
	case o.KMSKey != "":
		return nil, model.Refusef("--s3-kms-key goes with --s3-sse aws:kms, not with AES256")
	default:
		return encrypt.NewSSE(), nil
	}
}

// requesterPays is a transport that accepts the charges for every request.
// minio-go can't add that header to deletes and aborts, and S3 wants it signed,
// so each request gets it here and is signed again.
type requesterPays struct {
	next        http.RoundTripper
	credentials *credentialsProvider
	region      string
}

func (t requesterPays) RoundTrip(request *http.Request) (*http.Response, error) {
	keys := t.credentials.latest.Load() // minio-go has just retrieved them for this request
	request = request.Clone(request.Context())
	request.Header.Set("X-Amz-Request-Payer", "requester")
	return t.next.RoundTrip(signer.SignV4(*request, keys.AccessKeyID, keys.SecretAccessKey, keys.SessionToken, t.region))
}
