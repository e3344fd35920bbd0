package metrics

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/cenkalti/backoff/v5"
	"github.com/prometheus/common/expfmt"
)

const pushAttempts = 3

// A pushgateway is the address of a Pushgateway, or of one group in it.
type pushgateway struct{ address url.URL }

func (p pushgateway) Send(ctx context.Context, run Run) error {
	group := &p.address
	if !strings.Contains(group.Path, "/metrics/job") {
		// A label's value that holds a slash must be in base64.
		group = group.JoinPath("metrics/job/clickmill/warehouse@base64", base64.RawURLEncoding.EncodeToString([]byte(run.Warehouse)))
	}
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		return struct{}{}, post(ctx, group, run.text())
	}, backoff.WithMaxTries(pushAttempts))
	return err
}

// post replaces only the metrics that it sends. A PUT would also erase the times that this run doesn't know.
func post(ctx context.Context, group *url.URL, text []byte) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, group.String(), bytes.NewReader(text))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", string(expfmt.NewFormat(expfmt.TypeTextPlain)))
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		message, _ := io.ReadAll(io.LimitReader(response.Body, 200))
		return fmt.Errorf("%s answers %s: %s", group.Host, response.Status, bytes.TrimSpace(message))
	}
	return nil
}
