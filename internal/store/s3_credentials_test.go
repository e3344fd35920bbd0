package store_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/credentials/ssocreds"

	"github.com/clickmill/clickmill/internal/store"
	"github.com/clickmill/clickmill/internal/store/storetest"
)

func tempFile(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// A cloud is, on loopback, an S3 that answers every read with who signed it, and all that hands out credentials.
type cloud struct {
	url              string
	metadata, issued atomic.Int64
}

func newCloud(t *testing.T) *cloud {
	storetest.ClearAWSEnv(t)
	store.ShortenRetries(t, time.Second)
	c := &cloud{}
	mux := http.NewServeMux()
	expiry := time.Now().Add(time.Hour).Format(time.RFC3339)
	issue := func(w http.ResponseWriter, id string) {
		c.issued.Add(1)
		fmt.Fprintf(w, `{"Code":"Success","AccessKeyId":%q,"SecretAccessKey":"hush","Token":"hush-t","Expiration":%q}`, id, expiry)
	}
	mux.HandleFunc("GET /logs/whoami", func(w http.ResponseWriter, r *http.Request) {
		_, credential, _ := strings.Cut(r.Header.Get("Authorization"), "Credential=")
		scope := strings.Split(credential, "/")
		if scope[0] == "SHORT0" {
			http.Error(w, "<Error><Code>ExpiredToken</Code></Error>", http.StatusBadRequest)
			return
		}
		w.Header().Set("Last-Modified", time.Now().UTC().Format(http.TimeFormat))
		fmt.Fprint(w, scope[0], " ", scope[2], " ", r.Header.Get("X-Amz-Security-Token"))
	})
	mux.HandleFunc("POST /token", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"accessToken": "hush-refreshed", "expiresIn": 3600}`)
	})
	mux.HandleFunc("GET /federation/credentials", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Amz-Sso_bearer_token") != "hush-refreshed" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		fmt.Fprintf(w, `{"roleCredentials": {"accessKeyId": "SSO", "secretAccessKey": "hush", "sessionToken": "hush-t", "expiration": %d}}`,
			time.Now().Add(time.Hour).UnixMilli())
	})
	mux.HandleFunc("POST /{$}", func(w http.ResponseWriter, r *http.Request) {
		action := r.FormValue("Action")
		mayAssume := map[string]string{"ADMIN": "=FILE/", "CHAINED": "=ADMIN/"}[r.FormValue("RoleArn")]
		isTrusted := mayAssume != "" && strings.Contains(r.Header.Get("Authorization"), mayAssume)
		if r.FormValue("WebIdentityToken") != "hush-jwt" && !isTrusted {
			http.Error(w, "<ErrorResponse><Error><Code>AccessDenied</Code><Message>not for you</Message></Error></ErrorResponse>", http.StatusForbidden)
			return
		}
		fmt.Fprintf(w, `<%[1]sResponse xmlns="https://sts.amazonaws.com/doc/2011-06-15/"><%[1]sResult><Credentials>`+
			`<AccessKeyId>%s</AccessKeyId><SecretAccessKey>hush</SecretAccessKey><SessionToken>hush-t</SessionToken>`+
			`<Expiration>%s</Expiration></Credentials></%[1]sResult></%[1]sResponse>`, action, r.FormValue("RoleArn"), expiry)
	})
	mux.HandleFunc("GET /container", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "hush-pod" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		issue(w, "CONTAINER")
	})
	mux.HandleFunc("GET /short-lived", func(w http.ResponseWriter, _ *http.Request) { issue(w, fmt.Sprint("SHORT", c.issued.Load())) })
	mux.HandleFunc("GET /busy", func(w http.ResponseWriter, _ *http.Request) {
		if c.issued.Add(1) == 1 {
			w.WriteHeader(http.StatusTooManyRequests)
			return
		}
		issue(w, "BUSY")
	})
	mux.HandleFunc("/latest/", func(w http.ResponseWriter, r *http.Request) {
		c.metadata.Add(1)
		w.Header().Set("X-Aws-Ec2-Metadata-Token-Ttl-Seconds", "300")
		if strings.HasSuffix(r.URL.Path, "/role") {
			issue(w, "INSTANCE")
		} else {
			fmt.Fprint(w, "role")
		}
	})
	c.url = serve(t, "AWS_ENDPOINT_URL", mux.ServeHTTP).URL
	t.Setenv("AWS_EC2_METADATA_SERVICE_ENDPOINT", c.url)
	return c
}

// setenv sets AWS_ variables, each written NAME=value, or NAME<content for a file.
func (c *cloud) setenv(t *testing.T, settings []string) {
	for _, setting := range settings {
		i := strings.IndexAny(setting, "=<")
		value := strings.NewReplacer("$CLOUD", c.url, "$JWT", tempFile(t, "hush-jwt")).Replace(setting[i+1:])
		if setting[i] == '<' {
			value = tempFile(t, value)
		}
		t.Setenv("AWS_"+setting[:i], value)
	}
}

// whoami opens the store anew with the given settings, and returns who signed its request.
func (c *cloud) whoami(t *testing.T, o store.Options, settings ...string) (string, error) {
	c.setenv(t, settings)
	s, err := store.Open(t.Context(), "s3://logs", o)
	if err != nil {
		return "", err
	}
	who, _, err := s.Load(t.Context(), "whoami")
	return string(who), err
}

const (
	keysFile   = "SHARED_CREDENTIALS_FILE<[default]\naws_access_key_id = FILE\naws_secret_access_key = hush\n[work]\naws_access_key_id = WORK\naws_secret_access_key = hush\n"
	configFile = "CONFIG_FILE<[profile work]\nregion = work-region\n[profile admin]\nrole_arn = ADMIN\nsource_profile = default\n[profile mfa]\nrole_arn = R\nsource_profile = default\nmfa_serial = 1\n" +
		"[profile chained]\nrole_arn = CHAINED\nsource_profile = admin\n[profile instance]\nrole_arn = ADMIN\ncredential_source = Ec2InstanceMetadata\n"
	container = "CONTAINER_CREDENTIALS_FULL_URI=$CLOUD/container"
)

func TestCredentials(t *testing.T) {
	for _, c := range []struct {
		want     string // the key, the region and the session token
		settings []string
	}{
		{"ENV eu-west-1 hush-t", []string{"ACCESS_KEY_ID=ENV", "SECRET_ACCESS_KEY=hush", "SESSION_TOKEN=hush-t", "REGION=eu-west-1", keysFile}},
		{"ENV old-region ", []string{"ACCESS_KEY_ID=ENV\n", "SECRET_ACCESS_KEY=hush\n", "DEFAULT_REGION=old-region"}},
		{"FILE us-east-1 ", []string{keysFile, configFile, container}},
		{"WORK work-region ", []string{keysFile, configFile, "PROFILE=work"}},
		{"FILE r hush#t", []string{"SHARED_CREDENTIALS_FILE<[default]\r\naws_access_key_id=FILE\r\naws_secret_access_key=hush\r\naws_session_token=hush#t # old\r\n", "REGION=r"}},
		{"ADMIN us-east-1 hush-t", []string{keysFile, configFile, "PROFILE=admin"}},
		{"CHAINED us-east-1 hush-t", []string{keysFile, configFile, "PROFILE=chained"}},
		{"WEB r hush-t", []string{"WEB_IDENTITY_TOKEN_FILE<hush-jwt", "ROLE_ARN=WEB", "REGION=r", keysFile}},
		{"WEB r hush-t", []string{"CONFIG_FILE<[default]\nrole_arn = WEB\nweb_identity_token_file = $JWT\nregion = r"}},
		{"CONTAINER r hush-t", []string{container, "CONTAINER_AUTHORIZATION_TOKEN=hush-pod", "REGION=r"}},
		{"CONTAINER r hush-t", []string{container, "CONTAINER_AUTHORIZATION_TOKEN_FILE<hush-pod", "REGION=r"}},
		{"SHORT1 r hush-t", []string{"CONTAINER_CREDENTIALS_FULL_URI=$CLOUD/short-lived", "REGION=r"}},
		{"BUSY r hush-t", []string{"CONTAINER_CREDENTIALS_FULL_URI=$CLOUD/busy", "REGION=r"}},
	} {
		t.Run(c.want, func(t *testing.T) {
			cloud := newCloud(t)
			got, err := cloud.whoami(t, store.Options{InstanceRole: true}, c.settings...)
			if got != c.want || cloud.metadata.Load() > 0 {
				t.Errorf("got %q, %v, after %d requests for metadata", got, err, cloud.metadata.Load())
			}
		})
	}
}

func TestWrongCredentials(t *testing.T) {
	for words, settings := range map[string][]string{
		"--s3-instance-role":       {"DEFAULTS_MODE=auto"},
		"on EC2 pass":              {"PROFILE=instance", configFile},
		"did not print valid JSON": {"CONFIG_FILE<[default]\ncredential_process = echo hush\n"},
		"set both":                 {"SECRET_ACCESS_KEY=hush", keysFile},
		"profile, typo":            {"PROFILE=typo", keysFile},
		"MFA":                      {"PROFILE=mfa", keysFile, configFile},
		"partial credentials":      {"SHARED_CREDENTIALS_FILE<[default]\naws_access_key_id = FILE\n"},
		"not for you":              {"WEB_IDENTITY_TOKEN_FILE<hush-wrong", "ROLE_ARN=WEB", keysFile},
		"no-such-token":            {"WEB_IDENTITY_TOKEN_FILE=no-such-token", "ROLE_ARN=WEB"},
		"the container's endpoint": {container, "CONTAINER_AUTHORIZATION_TOKEN=hush-wrong"},
		"there are no credentials": {"CONTAINER_AUTHORIZATION_TOKEN=hush-pod", "ROLE_ARN=WEB"},
	} {
		t.Run(words, func(t *testing.T) {
			cloud := newCloud(t)
			_, err := cloud.whoami(t, store.Options{}, settings...)
			wantRefusal(t, err, words)
			wantNoSecret(t, err)
			if n := cloud.metadata.Load(); n > 0 {
				t.Errorf("the metadata service was asked %d times", n)
			}
		})
	}
}

func TestCredentialProcess(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the process is a shell script")
	}
	dir := t.TempDir()
	script := `#!/bin/sh
echo '{"Version": 1, "AccessKeyId": "'"${1:-PLAIN}"'", "SecretAccessKey": "hush"}'`
	must(t, os.WriteFile(dir+"/keys", []byte(script), 0o700))
	must(t, os.WriteFile(dir+"/my keys", []byte(script), 0o700))
	for command, want := range map[string]string{
		dir + "/keys":                       "PLAIN r ",
		`"` + dir + `/my keys" TWO_WORDS`:   "TWO_WORDS r ",
		`"` + dir + `/my keys" "TWO WORDS"`: "TWO WORDS r ",
		`"` + dir + `/my keys"`:             "PLAIN r ",
	} {
		got, err := newCloud(t).whoami(t, store.Options{}, "REGION=r", "CONFIG_FILE<[default]\ncredential_process = "+command)
		if got != want {
			t.Errorf("%s: got %q, %v", command, got, err)
		}
	}
}

func TestExpiredSSOTokenIsRefreshed(t *testing.T) {
	cloud := newCloud(t)
	t.Setenv("HOME", t.TempDir())
	token, err := ssocreds.StandardCachedTokenFilepath("work")
	must(t, err)
	must(t, os.MkdirAll(filepath.Dir(token), 0o700))
	must(t, os.WriteFile(token, []byte(`{"accessToken": "hush-old", "expiresAt": "2020-01-01T00:00:00Z",
		"refreshToken": "hush-r", "clientId": "id", "clientSecret": "hush-c"}`), 0o600))
	got, err := cloud.whoami(t, store.Options{}, "REGION=r", "CONFIG_FILE<[default]\nsso_session = work\nsso_account_id = 1\nsso_role_name = R\n"+
		"[sso-session work]\nsso_region = us-east-1\nsso_start_url = $CLOUD/start\n")
	if got != "SSO r hush-t" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestEndpointSettings(t *testing.T) {
	const profile = "CONFIG_FILE<[default]\nendpoint_url = http://127.0.0.1:4\n"
	const services = profile + "services = local\n[services local]\ns3 =\n  endpoint_url = http://127.0.0.1:3\n"
	for want, settings := range map[string][]string{
		"127.0.0.1:1":                     {services, "ENDPOINT_URL=http://127.0.0.1:2", "ENDPOINT_URL_S3=http://127.0.0.1:1"},
		"127.0.0.1:2":                     {services, "ENDPOINT_URL=http://127.0.0.1:2"},
		"127.0.0.1:3":                     {services},
		"127.0.0.1:4":                     {profile},
		"s3.amazonaws.com":                {services, "IGNORE_CONFIGURED_ENDPOINT_URLS=true"},
		"s3-fips.us-east-2.amazonaws.com": {"USE_FIPS_ENDPOINT=true", "REGION=us-east-2"},
	} {
		t.Run(want, func(t *testing.T) {
			storetest.ClearAWSEnv(t)
			new(cloud).setenv(t, append(settings, keysFile))
			if got := store.Host(storetest.Open(t, "s3://logs")); got != want { // opening makes no request
				t.Errorf("the endpoint is %s", got)
			}
		})
	}
}

func TestInstanceRoleIsFetchedOnce(t *testing.T) {
	cloud := newCloud(t)
	for range 2 {
		got, err := cloud.whoami(t, store.Options{InstanceRole: true}, "REGION=r")
		if got != "INSTANCE r hush-t" || cloud.issued.Load() != 1 {
			t.Errorf("got %q, %v, after fetching credentials %d times", got, err, cloud.issued.Load())
		}
	}
	_, err := cloud.whoami(t, store.Options{})
	wantRefusal(t, err, "--s3-instance-role")
}
