package coordinator

import (
	"context"

	"github.com/clickmill/clickmill/internal/source"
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
	var unread []source.Split
	var listed int
	readWarehouse := warehouse.Read
	if r.Rebuild {
		readWarehouse = warehouse.ReadAsRestored
	}
	err = readWarehouse(ctx, r.store, func(v warehouse.Snapshot) (err error) {
		if _, err := r.resolveSettings(&v.Header); err != nil {
			return err
		}
		a := &attempt{run: r, manifest: v.Manifest, files: files}
		if err := a.expandArchives(ctx); err != nil {
			return err
		}
		listed = len(a.files)
		unread, err = a.newReconciler().Recognize(ctx, a.forEachFile)
		return err
	})
	dry := &DryRun{Files: []PlannedRead{}}
	for _, split := range unread {
		dry.Files = append(dry.Files, PlannedRead{split.URL, split.Size, split.From})
	}
	dry.Unchanged = listed - len(dry.Files)
	return dry, err
}
