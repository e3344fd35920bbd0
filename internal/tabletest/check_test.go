package tabletest_test

import (
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/clickmill/clickmill/internal/store/storetest"
	"github.com/clickmill/clickmill/internal/tabletest"
)

// failures counts the errors of a check instead of failing the test.
type failures struct {
	testing.TB
	count int
}

func (f *failures) Errorf(string, ...any) { f.count++ }

func TestCheckBetweenSeesAPartitionThatHasVanished(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, fstest.MapFS{
		"_clickmill/manifest.json":          {Data: []byte("{}")},
		"pages/datestr=20240305/part-1.txt": {Data: []byte("old\n")},
		"pages/datestr=20240305/_SUCCESS":   {},
	}); err != nil {
		t.Fatal(err)
	}
	before := tabletest.Tables{"pages": {"20240305|old"}}
	after := tabletest.Tables{"pages": {"20240305|new", "20240306|new"}}
	tabletest.CheckBetween(t, storetest.Open(t, dir), before, after)

	if err := os.RemoveAll(filepath.Join(dir, "pages")); err != nil {
		t.Fatal(err)
	}
	got := &failures{TB: t}
	tabletest.CheckBetween(got, storetest.Open(t, dir), before, after)
	if got.count != 1 {
		t.Errorf("got %d errors, want one, for the day that both states have", got.count)
	}
}
