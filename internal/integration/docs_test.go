//go:build integration

package integration

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/minio/minio-go/v7"

	"github.com/clickmill/clickmill/internal/rig"
	"github.com/clickmill/clickmill/internal/store/storetest"
)

// TestTheManual runs each page's sh blocks in a copy of the checkout, and compares each sql block with the text after it.
func TestTheManual(t *testing.T) {
	root := rig.Root(t)
	server := startMinIO(t)
	for _, bucket := range []string{"my-logs", "my-data"} {
		must(t, server.Client.MakeBucket(t.Context(), bucket, minio.MakeBucketOptions{}))
	}
	storetest.Upload(t, example(t, "logs"), "s3://my-logs/web")
	programs := []string{t.TempDir(), filepath.Dir(rig.Clickmill(t)), filepath.Dir(rig.DuckDB(t)), rig.Conda(t, "kubernetes-helm") + "/bin", os.Getenv("PATH")}
	t.Setenv("GOBIN", programs[0])
	t.Setenv("PATH", strings.Join(programs, ":"))

	pages, _ := filepath.Glob(root + "/docs/*.md")
	for _, page := range append(pages, root+"/README.md", example(t, "README.md")) {
		t.Run(strings.TrimPrefix(page, root+"/"), func(t *testing.T) {
			text, err := os.ReadFile(page)
			must(t, err)
			dir := t.TempDir()
			in := func(name string, args ...string) string {
				cmd := exec.Command(name, args...)
				cmd.Dir = dir
				return output(t, cmd)
			}
			in("sh", "-c", `cd "$0" && cp -R go.* bench cmd coordinator deploy examples internal jobs shuffle worker "$1"`, root, dir)
			blocks := regexp.MustCompile("(?s)```(\\w+)\n(.*?)```").FindAllStringSubmatch(string(text), -1)
			for i, block := range blocks {
				switch block[1] {
				case "sh":
					in("sh", "-e", "-c", block[2])
				case "sql":
					if got := in("duckdb", "-markdown", "clicks.db", block[2]); got != blocks[i+1][2] {
						t.Errorf("%sgives\n%s", block[2], got)
					}
				}
			}
			if untested := regexp.MustCompile(`\n\n {4}\w.*`).Find(text); untested != nil {
				t.Errorf("this is in no fenced block: %s", untested)
			}
			for _, link := range regexp.MustCompile(`\]\(([^)#:]+)[)#]`).FindAllStringSubmatch(string(text), -1) {
				_, err := os.Stat(filepath.Join(filepath.Dir(page), link[1]))
				must(t, err)
			}
		})
	}
}
