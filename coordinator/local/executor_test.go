package local_test

import (
	"context"
	"strings"
	"testing"

	"github.com/hashicorp/go-hclog"

	"github.com/clickmill/clickmill/coordinator"
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/settings"
	"github.com/clickmill/clickmill/internal/source"
	"github.com/clickmill/clickmill/internal/store"
	"github.com/clickmill/clickmill/internal/store/storetest"
	"github.com/clickmill/clickmill/worker"
)

func TestPanicInATaskIsAnErrorToRetry(t *testing.T) {
	open := func(ctx context.Context, location string) (store.Store, error) {
		s, err := source.Stores(storetest.Options)(ctx, location)
		return storetest.Intercept(s, func(op storetest.Op, do func() error) error {
			if op.Name == "Create" && strings.Contains(op.Key, "/shards/") { // only a task writes there
				panic("on purpose")
			}
			return do()
		}), err
	}
	env := coordinator.Environment{Open: open, Log: hclog.NewNullLogger(), Resources: worker.Resources{Workers: 1, Memory: worker.MinMemory}}
	options := coordinator.RunOptions{Output: t.TempDir()}
	options.Inputs = []string{"../../examples/events/visits.csv"}
	options.Settings = settings.Default()
	_, err := coordinator.Run(t.Context(), env, options)
	if err == nil || model.IsRefusal(err) || !strings.Contains(err.Error(), "panic: on purpose") {
		t.Errorf("got %v", err)
	}
}
