package store

import (
	"cmp"
	"crypto/x509"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/clickmill/clickmill/internal/model"
)

// amazon stands for all of AWS: the client picks each region's own host.
const amazon = "https://s3.amazonaws.com"

// A service is an S3 endpoint and the way in, shared by all stores that use it.
type service struct {
	client      *minio.Core
	endpoint    string
	region      string // empty: each bucket is asked for its own
	source      string // of the credentials, for messages
	credentials *credentials.Credentials
	lastKeys    atomic.Pointer[credentials.Value] // to keep them out of messages
	answered    atomic.Bool
}

// services keeps connections and temporary credentials from one Open to the next.
var services sync.Map

func serviceFor(o Options) (*service, error) {
	settings := slices.DeleteFunc(os.Environ(), func(setting string) bool { return !strings.HasPrefix(setting, "AWS_") })
	key := fmt.Sprintf("%v %q", o, settings)
	known, ok := services.Load(key)
	if !ok {
		s, err := newService(o)
		if err != nil {
			return nil, err
		}
		known, _ = services.LoadOrStore(key, s)
	}
	return known.(*service), nil
}

func newService(o Options) (*service, error) {
	profile, err := loadProfile(env("AWS_PROFILE"))
	if err != nil {
		return nil, err
	}
	endpoint, err := endpointFor("S3", profile)
	if err != nil {
		return nil, err
	}
	s := &service{endpoint: cmp.Or(endpoint, amazon), region: cmp.Or(env("AWS_REGION"), env("AWS_DEFAULT_REGION"), profile.get("region"))}
	provider, source, err := findCredentials(o, profile, s.region)
	if err != nil {
		return nil, err
	}
	s.source, s.credentials = source, credentials.New(checkedProvider{provider, s})
	transport, err := newTransport(cmp.Or(env("AWS_CA_BUNDLE"), profile.get("ca_bundle")))
	if err != nil {
		return nil, err
	}
	s.client, err = minio.NewCore(s.endpoint, &minio.Options{
		Secure: strings.HasPrefix(s.endpoint, "https:"), Region: s.region, Creds: s.credentials, Transport: transport,
		MaxRetries: 1, // retry does that, for longer, and for bodies too
	})
	if err != nil {
		return nil, model.Refusef("the S3 endpoint %s can't be used: %v", s.endpoint, err)
	}
	s.client.SetS3EnableDualstack(false) // as in AWS's own tools; a VPC's private DNS may cover only the plain names
	return s, nil
}

// env returns a variable without the line break that a secret made from a file often ends in.
func env(name string) string { return strings.TrimSpace(os.Getenv(name)) }

// endpointFor returns the scheme and host that are set for the named service, if any.
func endpointFor(name string, p profile) (string, error) {
	setting := cmp.Or(env("AWS_ENDPOINT_URL_"+name), env("AWS_ENDPOINT_URL"), p.get("endpoint_url"))
	if setting == "" {
		return "", nil
	}
	// The setting is not repeated in the message: it may hold a password.
	u, err := url.Parse(setting)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil ||
		strings.Trim(u.Path, "/") != "" || u.RawQuery != "" {
		return "", model.Refusef("AWS_ENDPOINT_URL (or AWS_ENDPOINT_URL_%s, or the profile's endpoint_url) must be "+
			"http:// or https://, a host and at most a port, as in http://localhost:9000", name)
	}
	return u.Scheme + "://" + u.Host, nil
}

func newTransport(caBundle string) (http.RoundTripper, error) {
	transport, err := minio.DefaultTransport(true)
	if err != nil {
		return nil, err
	}
	transport.MaxIdleConnsPerHost = transport.MaxIdleConns
	transport.ResponseHeaderTimeout = 0 // the stallGuard's job
	if caBundle != "" {
		certificates, err := os.ReadFile(caBundle)
		if err != nil {
			return nil, model.Refusef("reading AWS_CA_BUNDLE: %v", err)
		}
		transport.TLSClientConfig.RootCAs = x509.NewCertPool()
		if !transport.TLSClientConfig.RootCAs.AppendCertsFromPEM(certificates) {
			return nil, model.Refusef("AWS_CA_BUNDLE names %s, which holds no certificate in PEM form", caBundle)
		}
	}
	return stallGuard{transport}, nil
}
