package rest

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/clickmill/clickmill/internal/catalog"
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/store"
)

// The secrets come only from the environment, so that no warehouse or command line holds them.
const (
	tokenVariable      = "CLICKMILL_CATALOG_TOKEN"
	credentialVariable = "CLICKMILL_CATALOG_CREDENTIAL"
)

// A client sends authenticated requests.
type client struct {
	http *http.Client
	// redact removes secrets from the server's messages.
	redact func(string) string
}

// newClient takes the catalog's address up to /v1, and the parameters of --catalog.
func newClient(ctx context.Context, root string, parameters url.Values, o store.Options) (client, error) {
	c := client{redact: func(text string) string { return text }}
	token, credential := strings.TrimSpace(os.Getenv(tokenVariable)), strings.TrimSpace(os.Getenv(credentialVariable))
	transport := http.DefaultTransport
	switch {
	case parameters.Get("sigv4") != "":
		signer, err := store.NewAWSTransport(ctx, o, parameters.Get("sigv4"), parameters.Get("region"))
		if err != nil {
			return c, err
		}
		transport = signer
		c.redact = signer.Redact
	case token != "":
		transport = &oauth2.Transport{Source: oauth2.StaticTokenSource(&oauth2.Token{AccessToken: token})}
		c.redact = strings.NewReplacer(token, "[secret]").Replace
	case credential != "":
		id, secret, _ := strings.Cut(credential, ":")
		if secret == "" {
			return c, model.Refusef("%s is not CLIENT_ID:SECRET", credentialVariable)
		}
		config := clientcredentials.Config{
			ClientID: id, ClientSecret: secret, AuthStyle: oauth2.AuthStyleInParams,
			TokenURL: cmp.Or(parameters.Get("oauth2-server-uri"), root+"/oauth/tokens"),
			Scopes:   []string{cmp.Or(parameters.Get("scope"), "catalog")},
		}
		ctx = context.WithValue(ctx, oauth2.HTTPClient, &http.Client{Timeout: catalog.RequestTimeout})
		transport = &oauth2.Transport{Source: config.TokenSource(ctx)}
	}
	c.http = &http.Client{
		Transport: transport, Timeout: catalog.RequestTimeout,
		// These transports would send the credentials wherever a redirect leads.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return c, nil
}

// A statusError is the server's refusal of a request.
type statusError struct {
	request string
	status  int
	message string
}

func (e statusError) Error() string {
	text := fmt.Sprintf("%s: %d %s", e.request, e.status, cmp.Or(e.message, http.StatusText(e.status)))
	if e.status == http.StatusUnauthorized {
		text += " (check " + tokenVariable + ", " + credentialVariable + " or ?sigv4=)"
	}
	return text
}

func hasStatus(err error, status int) bool {
	e, ok := errors.AsType[statusError](err)
	return ok && e.status == status
}

// isTransient may be true of a commit that has succeeded. Its requirements then make the repeat fail.
func isTransient(err error) bool {
	e, ok := errors.AsType[statusError](err)
	if !ok {
		return catalog.IsConnectionError(err)
	}
	return e.status == http.StatusTooManyRequests || e.status == http.StatusBadGateway || e.status == http.StatusServiceUnavailable
}

// An object is the JSON of a request.
type object = map[string]any

// call sends a request, and decodes the answer into response. Either may be nil.
func (c client) call(ctx context.Context, method, address string, request object, response any) error {
	var body []byte
	if request != nil {
		var err error
		body, err = json.Marshal(request)
		if err != nil {
			return err
		}
	}
	return catalog.Retry(ctx, func() error { return c.send(ctx, method, address, body, response) }, isTransient)
}

func (c client) send(ctx context.Context, method, address string, body []byte, response any) error {
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	answer, err := c.http.Do(request)
	if err != nil {
		return err
	}
	defer answer.Body.Close()
	name := method + " " + request.URL.Path
	if answer.StatusCode >= http.StatusMultipleChoices {
		var failure struct{ Error struct{ Message string } }
		_ = json.NewDecoder(answer.Body).Decode(&failure) // a proxy's page leaves only the status
		return statusError{request: name, status: answer.StatusCode, message: c.redact(failure.Error.Message)}
	}
	if response == nil {
		_, err = io.Copy(io.Discard, answer.Body)
		return err
	}
	if err := json.NewDecoder(answer.Body).Decode(response); err != nil {
		return fmt.Errorf("%s: reading the answer: %w", name, err)
	}
	return nil
}
