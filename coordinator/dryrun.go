package coordinator

import (
	"context"

	"github.com/clickmill/clickmill/internal/warehouse"
)

// A PlannedRead is a file that a run would read.
type PlannedRead struct {
	URL  string `json:"url"`
	Size int64  `json:"size"`
	From int64  `json:"from"` // the offset in its text where new lines begin
}

// A DryRun is what a run would read.
type DryRun struct {
	Files     []PlannedRead `json:"files"`
	Unchanged int           `json:"files_unchanged"`
}

// PlanRun returns what Run would read. It writes nothing, and takes no lock.
func PlanRun(ctx context.Context, env Environment, o RunOptions) (*DryRun, error) {
	r, files, err := startRun(ctx, env, o)
	if err != nil {
		return nil, err
	}
	var arrivals []*arrival
	err = warehouse.Read(ctx, r.store, func(v warehouse.Snapshot) (err error) {
		if _, err = r.resolveSettings(&v.Header); err == nil {
			arrivals, err = (&attempt{run: r, manifest: v.Manifest, isLast: true}).recognize(ctx, files)
		}
		return err
	})
	dry := &DryRun{Files: []PlannedRead{}}
	for _, a := range arrivals {
		if a.source == nil {
			dry.Files = append(dry.Files, PlannedRead{a.URL, a.Size, a.rest().From})
		}
	}
	dry.Unchanged = len(files) - len(dry.Files)
	return dry, err
}
