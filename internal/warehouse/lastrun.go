package warehouse

import (
	"context"
	"errors"
	"time"

	"github.com/clickmill/clickmill/internal/store"
)

// A LastRun says how the latest run ended.
type LastRun struct {
	Started  time.Time `json:"started"`
	Ended    time.Time `json:"ended"`
	Seconds  float64   `json:"duration_seconds"`
	ExitCode int       `json:"exit_code"`

	FilesRead     int   `json:"files_read"`
	FilesLeftOut  int   `json:"files_left_out"`
	LinesParsed   int64 `json:"lines_parsed"`
	LinesRejected int64 `json:"lines_rejected"`
	LinesSkipped  int64 `json:"lines_skipped"`

	// LastSuccess is the end of the latest run that published all it could: this one, or an earlier one.
	LastSuccess time.Time `json:"last_success,omitzero"`
}

// RecordRun stores the outcome of a run in the root. A run that failed leaves LastSuccess zero, to keep the stored one.
//
// It needs no lease, so that it also works for a run that failed before it took one. It does
// nothing where there is no warehouse, or where another run has begun and will record itself.
func RecordRun(ctx context.Context, s store.Store, run LastRun) error {
	r, version, err := loadRoot(ctx, s)
	if err != nil || r.Settings == nil || r.Lease != nil {
		return err
	}
	if run.LastSuccess.IsZero() && r.LastRun != nil {
		run.LastSuccess = r.LastRun.LastSuccess
	}
	r.LastRun = &run
	_, err = r.swap(ctx, s, version)
	if errors.Is(err, store.ErrConflict) {
		return nil
	}
	return err
}
