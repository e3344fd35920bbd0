//go:build integration && linux

package bench

import (
	"fmt"
	"testing"

	"github.com/clickmill/clickmill/internal/rig"
)

// BenchmarkCatalogs shows what keeping a catalog in step adds to a run. That depends on the days, not on their lines.
func BenchmarkCatalogs(b *testing.B) {
	heading("Catalog", "Format", "3 days", "Nothing new", "A year", "Nothing new")
	few, year := genlog(b, smallLines, ""), genlog(b, 10*smallLines, "-from 2025-01-01 -days 365 -servers 1")
	warehouses := 0
	timeRuns := func(name, format, parent, catalog string) {
		values := []any{name, format}
		for _, logs := range []string{few, year} {
			var args []string
			c := turnAbout(func() cost {
				warehouses++
				args = []string{"run", "--input", logs, "--output", fmt.Sprint(parent, "/", warehouses), "--format", format}
				if catalog != "" {
					args = append(args, "--catalog", catalog, "--database", fmt.Sprint("bench", warehouses))
				}
				return clickmill(b, args...)
			}, func() cost { return clickmill(b, args...) })
			values = append(values, c[0].wall, c[1].wall)
		}
		row(values...)
	}

	folder, metastore := scratch(b), rig.HiveMetastore(b)
	rig.UseAWSEndpoint(b, rig.Moto(b))
	for _, format := range []string{"parquet", "iceberg"} {
		timeRuns("none, in a folder", format, folder, "")
		timeRuns("Hive metastore", format, folder, metastore)
		timeRuns("Glue, as Moto mocks it", format, folder, "glue://")
	}
	s3, rest := rig.SeaweedFS(b)
	rig.UseAWSEndpoint(b, s3)
	timeRuns("none, on SeaweedFS", "iceberg", "s3://lake", "")
	timeRuns("REST, on SeaweedFS", "iceberg", "s3://lake", rest+"?warehouse=s3://warehouse&sigv4=s3")
}
