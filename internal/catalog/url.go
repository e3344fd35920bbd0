package catalog

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/clickmill/clickmill/internal/model"
)

// The schemes of metastores. A REST catalog has http or https.
const (
	HiveScheme = "thrift"
	GlueScheme = "glue"
)

// parametersOf lists what may follow the question mark, by scheme.
var parametersOf = map[string][]string{
	HiveScheme: {},
	GlueScheme: {"region"},
	"http":     restParameters,
	"https":    restParameters,
}

var (
	restParameters = []string{"warehouse", "sigv4", "region", "oauth2-server-uri", "scope"}
	awsAccount     = regexp.MustCompile(`^(\d{12})?$`)
	awsRegion      = regexp.MustCompile(`^[a-z0-9-]*$`)
	hasScheme      = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9+.-]*:/[^[:cntrl:]]+$`)
)

// ParseURL checks the value of --catalog. Its messages don't repeat it, since it may hold a password.
func ParseURL(text string) (*url.URL, error) {
	u, err := url.Parse(text)
	if err != nil || parametersOf[u.Scheme] == nil || u.Opaque != "" {
		return nil, model.Refusef("--catalog is none of thrift://HOST:PORT, glue:// and the https:// address of a REST catalog")
	}
	hasPath := strings.Trim(u.Path, "/") != ""
	query, err := url.ParseQuery(u.RawQuery)
	switch {
	case err != nil:
		return nil, model.Refusef("--catalog has parameters that can't be read: write ?NAME=VALUE&NAME=VALUE")
	case u.User != nil:
		return nil, model.Refusef("--catalog takes no credentials, because the warehouse stores it: " +
			"for a REST catalog, set CLICKMILL_CATALOG_TOKEN or CLICKMILL_CATALOG_CREDENTIAL")
	case u.Scheme == HiveScheme && (u.Hostname() == "" || u.Port() == "" || hasPath || strings.Contains(u.Host, ",")):
		return nil, model.Refusef("--catalog takes one Hive metastore with its port, as in thrift://metastore:9083")
	case u.Scheme == GlueScheme && (!awsAccount.MatchString(u.Host) || hasPath):
		return nil, model.Refusef("--catalog takes glue://, or glue://ACCOUNT with the 12 digits of another account; the database goes in --database")
	case IsREST(u) && u.Hostname() == "":
		return nil, model.Refusef("--catalog has no host")
	case !awsRegion.MatchString(query.Get("region")):
		return nil, model.Refusef("the region in --catalog is not a name like eu-west-1")
	}
	allowed := parametersOf[u.Scheme]
	for name := range query {
		if !slices.Contains(allowed, name) {
			return nil, model.Refusef("--catalog has the parameter %q, and %s:// takes only these: %v", name, u.Scheme, allowed)
		}
	}
	return u, nil
}

// IsREST reports whether u is the address of an Iceberg REST catalog.
func IsREST(u *url.URL) bool { return u.Scheme == "http" || u.Scheme == "https" }

// CheckLocation checks the value of --location.
func CheckLocation(location string) error {
	if !hasScheme.MatchString(location) {
		return model.Refusef("--location %q is not a URL like s3a://lake/clicks or file:///data/clicks", location)
	}
	return nil
}
