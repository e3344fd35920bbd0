//go:build integration

package processes_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/go-hclog"

	"github.com/clickmill/clickmill/coordinator"
	"github.com/clickmill/clickmill/coordinator/kubernetes"
	"github.com/clickmill/clickmill/internal/rig"
	"github.com/clickmill/clickmill/internal/rig/processes"
	"github.com/clickmill/clickmill/internal/settings"
	"github.com/clickmill/clickmill/internal/source"
	"github.com/clickmill/clickmill/internal/store/storetest"
	"github.com/clickmill/clickmill/internal/tabletest"
	"github.com/clickmill/clickmill/worker"
)

func TestProcessesOnASharedFolderGiveTheRowsOfALocalRun(t *testing.T) {
	cluster, err := processes.Build(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	env := coordinator.Environment{
		Open: source.Stores(storetest.Options), Log: hclog.NewNullLogger(), Resources: worker.Resources{Workers: 2, Memory: worker.MinMemory},
	}
	logins := rig.Genlog(t, t.TempDir(), "-lines 5000 -format segment") // so that the phases of stitching run too
	rowsOf := func(executor coordinator.Executor) map[string][]string {
		options := coordinator.RunOptions{Output: t.TempDir(), Executor: executor, Shards: 3, SplitSize: 128 << 10}
		options.Inputs = []string{"../../../examples/logs", logins}
		options.Settings = settings.Default()
		options.Settings.Timezone = "UTC"
		if _, err := coordinator.Run(t.Context(), env, options); err != nil {
			t.Fatal(err)
		}
		s, err := env.Open(t.Context(), options.Output)
		if err != nil {
			t.Fatal(err)
		}
		return tabletest.Read(t, s)
	}
	want := rowsOf(nil)
	got := rowsOf(&kubernetes.Executor{Open: env.Open, Cluster: cluster, Workers: 2})
	if diff := cmp.Diff(want, got); diff != "" || len(want["dws_identity"]) == 0 {
		t.Errorf("%d tables (-local +processes):\n%s", len(want), diff)
	}
}
