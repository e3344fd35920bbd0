package store

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/encrypt"

	"github.com/clickmill/clickmill/internal/model"
)

// amazonEndpoint stands for all of AWS: minio-go replaces it by each region's own host.
const amazonEndpoint = "https://s3.amazonaws.com"

// A service is an S3 endpoint with its credentials and connections. All stores that use the endpoint share it.
type service struct {
	options     Options
	config      *awsConfig
	endpoint    string
	credentials *credentialsProvider
	transport   http.RoundTripper
	encryption  encrypt.ServerSide // nil for the bucket's default

	homeClient    *minio.Core // for the configured region
	bucketClients sync.Map    // bucket name to *minio.Core, for buckets that turned out to be in other regions
	hasResponded  atomic.Bool
}

// services keeps connections and temporary credentials from one Open to the next.
var services sync.Map

func serviceFor(ctx context.Context, o Options) (*service, error) {
	variables := slices.DeleteFunc(os.Environ(), func(variable string) bool { return !strings.HasPrefix(variable, "AWS_") })
	key := fmt.Sprintf("%v %q", o, variables)
	if known, ok := services.Load(key); ok {
		return known.(*service), nil
	}
	s, err := newService(ctx, o)
	if err != nil {
		return nil, err
	}
	known, _ := services.LoadOrStore(key, s)
	return known.(*service), nil
}

func newService(ctx context.Context, o Options) (*service, error) {
	transport, err := minio.DefaultTransport(true)
	if err != nil {
		return nil, err
	}
	transport.MaxIdleConnsPerHost = transport.MaxIdleConns
	transport.ResponseHeaderTimeout = 0 // stallGuard limits that wait

	s := &service{options: o, transport: stallGuard{transport}}
	s.encryption, err = o.encryption()
	if err != nil {
		return nil, err
	}
	s.config, err = loadAWSConfig(ctx, o, transport)
	if err != nil {
		return nil, err
	}
	s.config.trustCABundle(transport)
	s.endpoint, err = s.config.s3Endpoint()
	if err != nil {
		return nil, err
	}
	s.credentials, err = newCredentialsProvider(s.config, o)
	if err != nil {
		return nil, err
	}
	s.homeClient, err = s.newClient(strings.TrimSpace(s.config.Region))
	if err != nil {
		return nil, model.Refusef("the S3 endpoint %s can't be used: %v", s.endpoint, err)
	}
	return s, nil
}

// newClient returns a client that signs its requests for a region, and on AWS sends them there.
func (s *service) newClient(region string) (*minio.Core, error) {
	endpoint := s.endpoint
	if endpoint == amazonEndpoint && s.config.usesFIPS() {
		endpoint = "https://s3-fips." + region + ".amazonaws.com"
	}
	transport := s.transport
	if s.options.RequesterPays {
		transport = requesterPays{transport, s.credentials, region}
	}
	client, err := minio.NewCore(endpoint, &minio.Options{
		Secure:     strings.HasPrefix(endpoint, "https:"),
		Region:     region,
		Creds:      credentials.New(s.credentials),
		Transport:  transport,
		MaxRetries: 1, // s3.retry does the retrying, for longer, and for response bodies too
	})
	if err != nil {
		return nil, err
	}
	client.SetS3EnableDualstack(s.config.usesDualStack())
	return client, nil
}

// client returns the client for the bucket's region, as far as that is known.
func (s *s3) client() *minio.Core {
	if client, ok := s.bucketClients.Load(s.bucket); ok {
		return client.(*minio.Core)
	}
	return s.homeClient
}

// followRedirect sends the bucket's later requests to the region that a
// response named. If it named none, the service is asked. It reports whether it found a region.
func (s *s3) followRedirect(ctx context.Context, region string) bool {
	if region == "" {
		region = s.askRegion(ctx)
	}
	if region == "" {
		return false
	}
	client, err := s.newClient(region)
	if err != nil {
		return false
	}
	s.bucketClients.Store(s.bucket, client)
	return true
}

// askRegion returns the region that S3 names when it rejects a HEAD of the bucket, which needs no permission.
func (s *s3) askRegion(ctx context.Context) string {
	_, err := s.homeClient.BucketExists(ctx, s.bucket)
	return minio.ToErrorResponse(err).Region
}
