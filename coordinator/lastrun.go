package coordinator

import (
	"context"

	"github.com/clickmill/clickmill/internal/warehouse"
)

// RecordRun stores how a run ended, for status to show.
func RecordRun(ctx context.Context, env Environment, location string, run warehouse.LastRun) error {
	s, err := env.Open(ctx, location)
	if err != nil {
		return err
	}
	return warehouse.RecordRun(ctx, s, run)
}
