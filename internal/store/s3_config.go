package store

import (
	"bytes"
	"cmp"
	"context"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/endpointcreds"
	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"
	"github.com/aws/smithy-go/logging"

	"github.com/clickmill/clickmill/internal/model"
)

const (
	// defaultRegion is where a request goes first if no region is set. S3 redirects it from there.
	defaultRegion = "us-east-1"
	// credentialsTimeout limits one request for credentials.
	credentialsTimeout = 30 * time.Second
	// renewalMargin is how long before they expire credentials are renewed.
	renewalMargin = time.Minute
)

// An awsConfig is what AWS's environment variables and shared files say.
type awsConfig struct {
	aws.Config
	environment config.EnvConfig
	profile     config.SharedConfig
}

// loadAWSConfig reads the settings as AWS's own tools do. It makes no request.
// Later requests for credentials use the dialer and the proxy of transport.
func loadAWSConfig(ctx context.Context, o Options, transport *http.Transport) (*awsConfig, error) {
	client := awshttp.NewBuildableClient().WithTimeout(credentialsTimeout).WithTransportOptions(func(t *http.Transport) {
		t.DialContext = transport.DialContext
		t.Proxy = transport.Proxy
	})
	metadataService := imds.ClientDisabled
	if o.InstanceRole {
		metadataService = imds.ClientDefaultEnableState
	}
	c := &awsConfig{}
	loaded, err := config.LoadDefaultConfig(ctx,
		config.WithEndpointResolverWithOptions(c), //nolint:staticcheck // see ResolveEndpoint
		config.WithEC2IMDSClientEnableState(metadataService),
		config.WithDefaultRegion(defaultRegion),
		config.WithHTTPClient(client),
		config.WithEndpointCredentialOptions(func(o *endpointcreds.Options) { o.HTTPClient = client }),
		config.WithCredentialsCacheOptions(renewEarly),
		config.WithRetryer(func() aws.Retryer { return aws.NopRetryer{} }), // s3.retry does the retrying
		config.WithLogger(logging.Nop{}),
	)
	if err != nil {
		return nil, model.Refusef("reading AWS's settings (the AWS_ variables and the profile): %v", err)
	}
	c.Config = loaded
	for _, source := range loaded.ConfigSources {
		switch source := source.(type) {
		case config.EnvConfig:
			c.environment = source
		case config.SharedConfig:
			c.profile = source
		}
	}
	c.restoreProcessQuotes()
	return c, nil
}

func renewEarly(o *aws.CredentialsCacheOptions) { o.ExpiryWindow = renewalMargin }

// restoreProcessQuotes repairs a credential_process that begins and ends with a quote, such as
// "/my tools/keys" "my role". The SDK strips those two quotes, with no option to keep them. The AWS CLI keeps them.
func (c *awsConfig) restoreProcessQuotes() {
	sources := c.Credentials.(*aws.CredentialsCache).ProviderSources()
	if c.profile.RoleARN != "" || !slices.Contains(sources, aws.CredentialSourceProcess) {
		return
	}
	for _, path := range []string{
		cmp.Or(c.environment.SharedConfigFile, config.DefaultSharedConfigFilename()),
		cmp.Or(c.environment.SharedCredentialsFile, config.DefaultSharedCredentialsFilename()),
	} {
		text, _ := os.ReadFile(path) // either file may be missing
		for _, quote := range []string{`"`, `'`} {
			command := quote + c.profile.CredentialProcess + quote
			if bytes.Contains(text, []byte(command)) {
				c.Credentials = aws.NewCredentialsCache(processcreds.NewProvider(command), renewEarly)
			}
		}
	}
}

// endpointSetting returns the URL that is set for a service, or "" for AWS's own.
func (c *awsConfig) endpointSetting(service string) string {
	ctx := context.Background() // these getters only read fields, and never fail
	ignored, _, _ := config.GetIgnoreConfiguredEndpoints(ctx, c.ConfigSources)
	if ignored {
		return ""
	}
	inEnvironment, _, _ := c.environment.GetServiceBaseEndpoint(ctx, service)
	inProfile, _, _ := c.profile.GetServiceBaseEndpoint(ctx, service)
	return strings.TrimSpace(cmp.Or(inEnvironment, c.environment.BaseEndpoint, inProfile, c.profile.BaseEndpoint))
}

// ResolveEndpoint gives the SDK's clients for STS and SSO their endpoints. The SDK makes those
// clients before it reads AWS_ENDPOINT_URL, so it would send a token that is meant for MinIO to AWS.
//
//nolint:staticcheck // this deprecated hook is the only one that the SDK applies early enough
func (c *awsConfig) ResolveEndpoint(service, region string, _ ...any) (aws.Endpoint, error) {
	setting := c.endpointSetting(service)
	if setting == "" {
		return aws.Endpoint{}, &aws.EndpointNotFoundError{} // which selects the default
	}
	return aws.Endpoint{URL: setting, SigningRegion: region, HostnameImmutable: true}, nil
}

// s3Endpoint returns the scheme and host of S3.
func (c *awsConfig) s3Endpoint() (string, error) {
	setting := c.endpointSetting("S3")
	if setting == "" {
		return amazonEndpoint, nil
	}
	u, err := url.Parse(setting)
	if err != nil || !isOrigin(u) {
		// The message does not repeat the setting, which may hold a password.
		return "", model.Refusef("AWS_ENDPOINT_URL (or AWS_ENDPOINT_URL_S3, or the profile's endpoint_url) must be " +
			"http:// or https://, a host and at most a port, as in http://localhost:9000")
	}
	return u.Scheme + "://" + u.Host, nil
}

// isOrigin reports whether u is an HTTP scheme and a host, and nothing more.
func isOrigin(u *url.URL) bool {
	isHTTP := u.Scheme == "http" || u.Scheme == "https"
	return isHTTP && u.Host != "" && u.User == nil && strings.Trim(u.Path, "/") == "" && u.RawQuery == ""
}

func (c *awsConfig) usesFIPS() bool {
	return cmp.Or(c.environment.UseFIPSEndpoint, c.profile.UseFIPSEndpoint) == aws.FIPSEndpointStateEnabled
}

func (c *awsConfig) usesDualStack() bool {
	return cmp.Or(c.environment.UseDualStackEndpoint, c.profile.UseDualStackEndpoint) == aws.DualStackEndpointStateEnabled
}

// trustCABundle makes transport trust the authorities of AWS_CA_BUNDLE or the profile's ca_bundle, if either is set.
func (c *awsConfig) trustCABundle(transport *http.Transport) {
	if client, ok := c.HTTPClient.(*awshttp.BuildableClient); ok {
		transport.TLSClientConfig.RootCAs = client.GetTransport().TLSClientConfig.RootCAs
	}
}
