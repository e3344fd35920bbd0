package kubernetes

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/clickmill/clickmill/internal/model"
)

const (
	requestTimeout = 30 * time.Second
	// outageTimeout is long enough for the API server to restart. The pods keep working meanwhile.
	outageTimeout = 5 * time.Minute
)

// An object is a JSON object on its way to the API server.
type object = map[string]any

// A client calls the API server.
type client struct {
	http         *http.Client
	server       *url.URL
	retryTimeout time.Duration // how long to retry transient errors; 0 is one attempt
}

// An apiError is the server's response to a request that it did not carry out.
type apiError struct {
	Code    int
	Reason  string // such as AlreadyExists
	Message string
}

func (e *apiError) Error() string { return "Kubernetes says: " + e.Message }

func hasCode(err error, code int) bool {
	response, ok := errors.AsType[*apiError](err)
	return ok && response.Code == code
}

func isAlreadyExists(err error) bool {
	response, ok := errors.AsType[*apiError](err)
	return ok && response.Reason == "AlreadyExists"
}

// call sends body and decodes the response into result. Either may be nil.
func (c *client) call(ctx context.Context, method, path string, query url.Values, body, result any) error {
	target := c.server.JoinPath(path)
	target.RawQuery = query.Encode()
	var payload []byte
	if body != nil {
		var err error
		payload, err = json.Marshal(body)
		if err != nil {
			return err
		}
	}
	limit := backoff.WithMaxElapsedTime(c.retryTimeout)
	if c.retryTimeout == 0 {
		limit = backoff.WithMaxTries(1)
	}
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		return struct{}{}, c.attempt(ctx, method, target.String(), payload, result)
	}, limit)
	return err
}

func (c *client) attempt(ctx context.Context, method, target string, payload []byte, result any) error {
	request, err := http.NewRequestWithContext(ctx, method, target, bytes.NewReader(payload))
	if err != nil {
		return backoff.Permanent(err)
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := c.http.Do(request)
	if err != nil {
		return fmt.Errorf("reaching Kubernetes: %w", err)
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return errorOf(response)
	}
	if result == nil {
		return nil
	}
	return json.NewDecoder(response.Body).Decode(result)
}

func errorOf(response *http.Response) error {
	var status struct{ Reason, Message string }
	_ = json.NewDecoder(response.Body).Decode(&status) // a proxy's response has only its status line
	err := &apiError{response.StatusCode, status.Reason, cmp.Or(status.Message, response.Status)}
	switch {
	case err.Code >= http.StatusInternalServerError, err.Code == http.StatusTooManyRequests, err.Code == http.StatusRequestTimeout:
		return err
	case err.Code == http.StatusConflict && !isAlreadyExists(err): // such as a race to update a quota's usage
		return err
	case strings.Contains(err.Message, "exceeded quota"): // forbidden for now: a later run may find room
		return backoff.Permanent(err)
	default:
		return backoff.Permanent(model.Refusef("%w", err))
	}
}
