//go:build unix

package store_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/clickmill/clickmill/internal/store"
	"github.com/clickmill/clickmill/internal/store/storetest"
)

func TestRootIsClosedLikeTheLogs(t *testing.T) {
	const notCreated = 0
	for _, c := range []struct{ folder, file, want fs.FileMode }{
		{0o755, 0o644, notCreated},
		{0o755, 0o640, 0o750},
		{0o755, 0o600, 0o700},
		{0o750, 0o644, 0o750},
		{0o700, 0o640, 0o700},
	} {
		dir, err := filepath.EvalSymlinks(t.TempDir())
		must(t, err)
		logs := filepath.Join(dir, "logs")
		must(t, os.Mkdir(logs, 0o700))
		must(t, os.Chmod(logs, c.folder))
		for name, mode := range map[string]fs.FileMode{"open.log": 0o644, "other.log": c.file} {
			must(t, os.WriteFile(filepath.Join(logs, name), nil, 0o600))
			must(t, os.Chmod(filepath.Join(logs, name), mode))
		}
		root := filepath.Join(dir, "new", "warehouse")
		files := []string{logs + "/open.log", logs + "/other.log", "s3://logs/a.log"}
		must(t, store.CreateRootLike(storetest.Open(t, root), files))
		var got fs.FileMode
		if info, err := os.Stat(root); err == nil {
			got = info.Mode().Perm()
		}
		if got != c.want {
			t.Errorf("for logs of mode %o in a folder of mode %o, got %o, want %o", c.file, c.folder, got, c.want)
		}

		must(t, os.MkdirAll(root, 0o700))
		must(t, os.Chmod(root, 0o755))
		must(t, store.CreateRootLike(storetest.Open(t, root), files))
		info, err := os.Stat(root)
		must(t, err)
		if info.Mode().Perm() != 0o755 {
			t.Errorf("an existing folder was changed to %v", info.Mode())
		}
	}
}
