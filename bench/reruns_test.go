//go:build integration && linux

package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/clickmill/clickmill/internal/rig"
	"github.com/clickmill/clickmill/internal/store/storetest"
)

func BenchmarkAddingADay(b *testing.B) {
	linesADay := largeLines / 100
	all, err := filepath.Glob(genlog(b, 93*linesADay, "-days 93 -servers 1") + "/*")
	must(b, err)
	link := func(dir string, files ...string) string {
		for _, file := range files {
			must(b, os.Link(file, filepath.Join(dir, filepath.Base(file))))
		}
		return dir
	}
	addTo := func(days int) func() cost {
		logs, loaded, out := link(scratch(b), all[91-days:91]...), scratch(b), scratch(b)
		load(b, logs, loaded)
		link(logs, all[91])
		return func() cost {
			copyWarehouse(b, loaded, out)
			return clickmill(b, "run", "--input", logs, "--output", out)
		}
	}
	out := scratch(b)
	c := turnAbout(func() cost { return load(b, all[91], out) }, addTo(9), addTo(90))
	heading(fmt.Sprintf("A day of %d lines alone", linesADay), "Added to 9 days", "Added to 90 days", "90 ÷ alone", "90 ÷ 9")
	row(c[0].wall, c[1].wall, c[2].wall, times(c[2].wall, c[0].wall), times(c[2].wall, c[1].wall))
}

func BenchmarkSmallObjects(b *testing.B) {
	minio := startMinIO(b)
	bucket := minio.Bucket(b)
	lines := largeLines / 5
	many, few := genlog(b, lines, "-gzip -servers 2500"), genlog(b, lines, "-gzip")
	storetest.Upload(b, many, bucket+"/many")
	storetest.Upload(b, few, bucket+"/few")
	heading("Store", fmt.Sprintf("%d lines in 8 gzip files", lines), "In 10,000", "10,000 ÷ 8", "An idle run over the 10,000")
	for _, place := range []struct{ name, few, many, out string }{{"folder", few, many, scratch(b)}, {"MinIO", bucket + "/few", bucket + "/many", bucket}} {
		warehouses := 0
		runOn := func(logs string) cost {
			return clickmill(b, "run", "--input", logs, "--output", fmt.Sprint(place.out, "/", warehouses), "--format", "parquet")
		}
		loadNew := func(logs string) func() cost {
			return func() cost {
				warehouses++
				return runOn(logs)
			}
		}
		c := turnAbout(loadNew(place.few), loadNew(place.many), func() cost { return runOn(place.many) })
		row(place.name, c[0].wall, c[1].wall, times(c[1].wall, c[0].wall), c[2].wall)
	}
}

// startMinIO keeps its objects where the other benchmarks keep their files.
func startMinIO(b *testing.B) *rig.MinIOServer {
	minio := rig.MinIOIn(b, scratch(b))
	minio.Setenv(b)
	return minio
}
