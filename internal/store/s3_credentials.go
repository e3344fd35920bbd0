package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/smithy-go"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/clickmill/clickmill/internal/model"
)

// A credentialsProvider hands the credentials that the AWS SDK has resolved to minio-go.
type credentialsProvider struct {
	cache  *aws.CredentialsCache
	source string                            // where they come from, for messages
	latest atomic.Pointer[credentials.Value] // nil until the first request
}

func newCredentialsProvider(c *awsConfig, o Options) (*credentialsProvider, error) {
	// The AWS CLI refuses half a key pair. The SDK would go on to another source, and so act as someone else.
	if (os.Getenv("AWS_ACCESS_KEY_ID") == "") != (os.Getenv("AWS_SECRET_ACCESS_KEY") == "") {
		return nil, model.Refusef("only one of AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY is set: set both")
	}
	p := &credentialsProvider{cache: c.Credentials.(*aws.CredentialsCache)}
	sources := p.cache.ProviderSources()
	fromMetadataService := slices.Contains(sources, aws.CredentialSourceIMDS)
	switch {
	case fromMetadataService && !o.InstanceRole:
		return nil, model.Refusef("there are no credentials for S3: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, " +
			"or AWS_PROFILE, or on EC2 pass --s3-instance-role")
	case slices.Contains(sources, aws.CredentialSourceEnvVars):
		p.source = "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
	case slices.Contains(sources, aws.CredentialSourceEnvVarsSTSWebIDToken):
		p.source = "the web identity in AWS_WEB_IDENTITY_TOKEN_FILE"
	case c.profile.RoleARN == "" && fromMetadataService:
		p.source = "the instance's role"
	case c.profile.RoleARN == "" && slices.Contains(sources, aws.CredentialSourceHTTP):
		p.source = "the container's endpoint"
	default:
		p.source = fmt.Sprintf("the profile %q", c.profile.Profile)
	}
	return p, nil
}

// IsExpired is always true, so that minio-go asks each time. The SDK's cache decides when to renew.
func (p *credentialsProvider) IsExpired() bool { return true }

func (p *credentialsProvider) RetrieveWithCredContext(*credentials.CredContext) (credentials.Value, error) {
	return p.Retrieve()
}

func (p *credentialsProvider) Retrieve() (credentials.Value, error) {
	// All requests share this one retrieval, so none of them may cancel it.
	found, err := p.cache.Retrieve(context.Background())
	if err != nil {
		return credentials.Value{}, credentialsError{p, err}
	}
	// A Kubernetes Secret that was made from a file often ends in a line break.
	keys := credentials.Value{
		AccessKeyID:     strings.TrimSpace(found.AccessKeyID),
		SecretAccessKey: strings.TrimSpace(found.SecretAccessKey),
		SessionToken:    strings.TrimSpace(found.SessionToken),
		SignerType:      credentials.SignatureV4,
	}
	if keys.AccessKeyID == "" || keys.SecretAccessKey == "" { // minio-go would send the request unsigned
		return credentials.Value{}, credentialsError{p, errors.New("it has no keys")}
	}
	p.latest.Store(&keys)
	return keys, nil
}

// redact removes the current secret key and session token from text.
func (p *credentialsProvider) redact(text string) string {
	keys := p.latest.Load()
	if keys == nil {
		return text
	}
	for _, secret := range []string{keys.SecretAccessKey, keys.SessionToken} {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, "[secret]")
		}
	}
	return text
}

// A credentialsError is a failure to get credentials, before any request to S3.
type credentialsError struct {
	provider *credentialsProvider
	cause    error
}

func (e credentialsError) Error() string {
	cause := e.cause.Error()
	if strings.Contains(cause, "parse failed of process output") { // the SDK quotes that output, with its secrets
		cause = "its credential_process did not print valid JSON"
	}
	return "getting credentials from " + e.provider.source + ": " + oneLine(e.provider.redact(cause))
}

func (e credentialsError) isTransient() bool {
	if isTLSError(e.cause) {
		return false
	}
	var response interface{ HTTPStatusCode() int }
	if errors.As(e.cause, &response) && isTransientStatus(response.HTTPStatusCode()) {
		return true
	}
	apiError, ok := errors.AsType[smithy.APIError](e.cause)
	if ok && apiError.ErrorCode() == "IDPCommunicationError" { // STS could not reach the identity provider
		return true
	}
	return retry.IsErrorRetryables(retry.DefaultRetryables).IsErrorRetryable(e.cause).Bool()
}
