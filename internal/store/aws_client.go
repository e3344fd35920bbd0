package store

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"

	"github.com/clickmill/clickmill/internal/model"
)

// An AWSTransport signs requests to another service of AWS, with the credentials and the connections that S3 has.
type AWSTransport struct {
	s3          *service
	signingName string
	region      string
}

// NewAWSTransport makes no request. An empty region is taken from AWS's settings.
func NewAWSTransport(ctx context.Context, o Options, signingName, region string) (*AWSTransport, error) {
	s, err := serviceFor(ctx, o)
	if err != nil {
		return nil, err
	}
	// Unlike S3, other services don't redirect: a guess would put the tables in the wrong region.
	region = strings.TrimSpace(cmp.Or(region, s.config.environment.Region, s.config.profile.Region))
	if region == "" {
		return nil, model.Refusef("there is no region for %s: set AWS_REGION", signingName)
	}
	return &AWSTransport{s3: s, signingName: signingName, region: region}, nil
}

// Endpoint returns the service's URL. Its id is the name by which AWS's settings know it, such as Glue.
func (t *AWSTransport) Endpoint(serviceID string) string {
	if setting := t.s3.config.endpointSetting(serviceID); setting != "" {
		return setting
	}
	host, domain := t.signingName, "amazonaws.com"
	if t.s3.config.usesFIPS() {
		host += "-fips"
	}
	if strings.HasPrefix(t.region, "cn-") {
		domain += ".cn"
	}
	return "https://" + host + "." + t.region + "." + domain
}

// RoundTrip implements http.RoundTripper. A request with a body must have GetBody.
func (t *AWSTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	keys, err := t.s3.credentials.Retrieve()
	if err != nil {
		return nil, err
	}
	hash := sha256.New()
	if request.GetBody != nil {
		body, err := request.GetBody()
		if err != nil {
			return nil, err
		}
		_, err = io.Copy(hash, body)
		if err := errors.Join(err, body.Close()); err != nil {
			return nil, err
		}
	}
	bodyHash := hex.EncodeToString(hash.Sum(nil))
	request = request.Clone(request.Context())
	request.Header.Set("X-Amz-Content-Sha256", bodyHash)
	credentials := aws.Credentials{AccessKeyID: keys.AccessKeyID, SecretAccessKey: keys.SecretAccessKey, SessionToken: keys.SessionToken}
	if err := v4.NewSigner().SignHTTP(request.Context(), credentials, request, bodyHash, t.signingName, t.region, time.Now()); err != nil {
		return nil, err
	}
	return t.s3.transport.RoundTrip(request)
}

// Redact removes the credentials from a service's message, which may quote the request.
func (t *AWSTransport) Redact(text string) string { return t.s3.credentials.redact(text) }
