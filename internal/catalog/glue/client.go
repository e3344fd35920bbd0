package glue

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/clickmill/clickmill/internal/catalog"
)

// The codes of errors that the client acts on.
const (
	notFound      = "EntityNotFoundException"
	alreadyExists = "AlreadyExistsException"
)

var transientCodes = map[string]bool{
	"ThrottlingException": true, "InternalServiceException": true, "OperationTimeoutException": true,
}

// An apiError is Glue's answer to a request, or to one partition of a batch.
type apiError struct {
	Code    string `json:"ErrorCode"`
	Message string `json:"ErrorMessage"`
	status  int
}

func (e apiError) Error() string { return e.Code + ": " + e.Message }

func hasCode(err error, code string) bool {
	e, ok := errors.AsType[apiError](err)
	return ok && e.Code == code
}

func isTransient(err error) bool {
	if e, ok := errors.AsType[apiError](err); ok {
		return transientCodes[e.Code] || e.status == http.StatusTooManyRequests || e.status >= http.StatusInternalServerError
	}
	return catalog.IsConnectionError(err)
}

// An object is the JSON of a request.
type object = map[string]any

// call carries out an action, and decodes the answer into response unless that is nil.
func (g *Glue) call(ctx context.Context, action string, request object, response any) error {
	return g.retry(ctx, action, func() error { return g.send(ctx, action, request, response) })
}

func (g *Glue) retry(ctx context.Context, action string, attempt func() error) error {
	if err := catalog.Retry(ctx, attempt, isTransient); err != nil {
		return fmt.Errorf("glue:%s: %w", action, err)
	}
	return nil
}

func (g *Glue) send(ctx context.Context, action string, request object, response any) error {
	if g.account != "" {
		request["CatalogId"] = g.account
	}
	body, err := json.Marshal(request)
	if err != nil {
		return err
	}
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, g.transport.Endpoint("Glue"), bytes.NewReader(body))
	if err != nil {
		return err
	}
	post.Header.Set("Content-Type", "application/x-amz-json-1.1")
	post.Header.Set("X-Amz-Target", "AWSGlue."+action)
	answer, err := (&http.Client{Transport: g.transport, Timeout: catalog.RequestTimeout}).Do(post)
	if err != nil {
		return err
	}
	defer answer.Body.Close()
	if answer.StatusCode != http.StatusOK {
		return g.decodeError(answer)
	}
	if response == nil {
		_, err = io.Copy(io.Discard, answer.Body)
		return err
	}
	return json.NewDecoder(answer.Body).Decode(response)
}

func (g *Glue) decodeError(answer *http.Response) error {
	var body struct {
		Type    string `json:"__type"`
		Message string
	}
	_ = json.NewDecoder(answer.Body).Decode(&body) // a proxy's page leaves only the status
	// A code may be written as NAMESPACE#CODE:URL.
	code, _, _ := strings.Cut(cmp.Or(answer.Header.Get("X-Amzn-Errortype"), body.Type, answer.Status), ":")
	code = code[strings.LastIndex(code, "#")+1:]
	return apiError{Code: code, Message: g.transport.Redact(body.Message), status: answer.StatusCode}
}
