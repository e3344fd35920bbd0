package coordinator

import (
	"context"

	"github.com/clickmill/clickmill/coordinator/reconcile"
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/settings"
	"github.com/clickmill/clickmill/internal/warehouse"
)

// A FileReceipt says what forgetting files has done.
type FileReceipt struct {
	Warehouse string                `json:"warehouse"`
	Files     []reconcile.Forgotten `json:"files"`
	Days      []model.Day           `json:"days"` // that were published again
}

// ForgetFiles dismisses those of the named files that were left out, and withdraws the lines of the
// others. It is a run with no logs and the warehouse's own settings, so it is as safe to kill and repeat.
func ForgetFiles(ctx context.Context, env Environment, location string, names []string, lock warehouse.LockOptions) (*FileReceipt, error) {
	o := optionsWithoutLogs(location, lock)
	o.forgetFiles = names
	summary, err := Run(ctx, env, o)
	if err != nil {
		return nil, err
	}
	return &FileReceipt{Warehouse: summary.Warehouse, Files: summary.forgotten, Days: summary.Days}, nil
}

// optionsWithoutLogs returns the options of a run that has no logs, and takes every setting from its warehouse.
func optionsWithoutLogs(location string, lock warehouse.LockOptions) RunOptions {
	o := RunOptions{Output: location, Lock: lock}
	o.Settings = settings.Default()
	for _, flag := range o.Settings.Flags() {
		o.Inherited = append(o.Inherited, flag.Name)
	}
	return o
}

// forgetNamedFiles is the phase of ForgetFiles.
func (a *attempt) forgetNamedFiles(context.Context) error {
	if len(a.summary.forgotten) > 0 {
		return nil // an earlier attempt has committed it
	}
	var urls []string
	for _, name := range a.forgetFiles {
		resolved, err := reconcile.Resolve(a.manifest, name)
		if err != nil {
			return err
		}
		urls = append(urls, resolved...)
	}
	isDone := map[string]bool{}
	for _, url := range urls {
		if isDone[url] {
			continue
		}
		isDone[url] = true
		edit, forgotten := reconcile.Forget(a.manifest, url)
		if err := a.apply(edit); err != nil {
			return err
		}
		a.summary.forgotten = append(a.summary.forgotten, forgotten)
	}
	return nil
}
