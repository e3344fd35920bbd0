package coordinator

import (
	"context"

	"github.com/clickmill/clickmill/coordinator/plan"
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/worker"
)

// phaseRegroup follows the shard phase, only for logs with lines scattered over many days.
const phaseRegroup = "regroup"

// regroup stores the shard phase's scattered lines in segments of their own days.
func (a *attempt) regroup(ctx context.Context, scattered []model.Segment) error {
	return a.execute(ctx, phaseRegroup, plan.RegroupTasks(scattered), func(_ int, result *worker.Result) {
		addSegments(a.manifest, result.Segments)
	})
}
