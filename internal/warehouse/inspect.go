package warehouse

import (
	"context"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/store"
)

// Castagnoli is the table of File.CRC32C.
var Castagnoli = crc32.MakeTable(crc32.Castagnoli)

// listPartitions returns the sizes of the objects in the partitions of the
// given days, by key. It lists each table once, by the start that the days share.
func listPartitions(ctx context.Context, s store.Store, days map[string][]model.Day) (map[string]int64, error) {
	var mu sync.Mutex
	sizes := map[string]int64{}
	group, ctx := errgroup.WithContext(ctx)
	for table, days := range days {
		wanted := map[string]bool{}
		for _, day := range days {
			wanted[PartitionPrefix(table, day)] = true
		}
		shared, last := PartitionPrefix(table, slices.Min(days)), PartitionPrefix(table, slices.Max(days))
		for !strings.HasPrefix(last, shared) {
			shared = shared[:len(shared)-1]
		}
		group.Go(func() error {
			return s.List(ctx, shared, func(o store.Object) error {
				if len(o.Key) > len(last) && wanted[o.Key[:len(last)]] {
					mu.Lock()
					defer mu.Unlock()
					sizes[o.Key] = o.Size
				}
				return nil
			})
		})
	}
	return sizes, group.Wait()
}

// foreign returns the listed files that engines would read as rows, and that the manifest doesn't have.
func (m *Manifest) foreign(listed map[string]int64) []string {
	ours := m.keys()
	return slices.DeleteFunc(slices.Sorted(maps.Keys(listed)), func(key string) bool {
		return ours[key] || strings.Contains(key, "/.") || strings.Contains(key, "/_") || strings.HasSuffix(key, "/")
	})
}

// CheckForeign refuses to publish the given days of tables beside another tool's files.
func (w *Warehouse) CheckForeign(ctx context.Context, m *Manifest, days map[string][]model.Day) error {
	listed, err := listPartitions(ctx, w.store, days)
	if foreign := m.foreign(listed); err == nil && len(foreign) > 0 {
		return model.Refusef("%s is not clickmill's (%d such files in the partitions to publish), and would mix with its rows: "+
			"move it away, or choose another --output", w.store.URL(foreign[0]), len(foreign))
	}
	return err
}

// Verify reads the published files, and returns how they and the shards differ from the manifest.
func Verify(ctx context.Context, s store.Store, m *Manifest) (faults []string, err error) {
	days, sizes := map[string][]model.Day{}, map[string]int64{}
	var files []File
	for _, d := range m.Days {
		for _, seg := range d.Segments {
			sizes[seg.Key] = seg.Size
		}
		for table, p := range d.Partitions {
			if p.Pending || p.Lost {
				faults = append(faults, s.URL(PartitionPrefix(table, d.Day))+" is not completely published")
			} else if !p.Dropped {
				days[table], files = append(days[table], d.Day), append(files, p.Files...)
				sizes[PartitionPrefix(table, d.Day)+success] = 0
			}
		}
	}
	for _, file := range files {
		sizes[file.Key] = file.Bytes
	}
	listed, err := listPartitions(ctx, s, days)
	if err != nil {
		return nil, err
	}
	for _, key := range m.foreign(listed) {
		faults = append(faults, s.URL(key)+" is not in the manifest")
	}
	if err := s.List(ctx, shardsPrefix, func(o store.Object) error { listed[o.Key] = o.Size; return nil }); err != nil {
		return nil, err
	}
	for key, size := range sizes {
		if found, exists := listed[key]; !exists {
			faults = append(faults, s.URL(key)+" is missing")
		} else if found != size {
			faults = append(faults, fmt.Sprintf("%s has %d bytes, not %d", s.URL(key), found, size))
		}
	}
	changed, err := changedFiles(ctx, s, slices.DeleteFunc(files, func(f File) bool { return listed[f.Key] != f.Bytes }))
	return slices.Sorted(slices.Values(append(faults, changed...))), err
}

func changedFiles(ctx context.Context, s store.Store, files []File) (faults []string, err error) {
	var mu sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(8)
	for _, file := range files {
		group.Go(func() error {
			body, err := s.Read(ctx, file.Key, "", 0, file.Bytes)
			if err != nil {
				return err
			}
			defer body.Close()
			sum := crc32.New(Castagnoli)
			if _, err = io.Copy(sum, body); err == nil && sum.Sum32() != file.CRC32C {
				mu.Lock()
				defer mu.Unlock()
				faults = append(faults, s.URL(file.Key)+" has been changed: its checksum does not match")
			}
			return err
		})
	}
	err = group.Wait()
	return faults, err
}
