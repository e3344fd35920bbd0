package warehouse

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/publish"
	"github.com/clickmill/clickmill/internal/store"
)

// readsAtOnce is how many files are verified at the same time.
const readsAtOnce = 8

// VerifyTables reads the published files, and says in what ways they differ from the manifest.
func VerifyTables(ctx context.Context, s store.Store, m *Manifest, publishers Publishers) (faults []string, err error) {
	var published []publish.Partition
	for name, p := range m.Partitions() {
		switch {
		case p.isUnfinished():
			faults = append(faults, s.URL(name.Prefix())+" is not completely published")
		case !p.Dropped:
			published = append(published, name)
		}
	}
	publisher, err := publishers(m, m.Settings, nil)
	if err != nil {
		return nil, err
	}
	contents, err := publisher.Inspect(ctx, published)
	if err != nil {
		return nil, err
	}
	for _, key := range m.foreignFiles(publish.Keys(contents)) {
		faults = append(faults, s.URL(key)+" is not in the manifest")
	}
	var toRead []File
	for _, name := range published {
		if fault := contents[name].Fault; fault != "" && !slices.Contains(faults, fault) { // a table's partitions may share one
			faults = append(faults, fault)
		}
		for _, file := range m.Partition(name).Files {
			size, exists := contents[name].Sizes[file.Key]
			switch {
			case !exists:
				faults = append(faults, s.URL(file.Key)+" is missing")
			case size != file.Bytes:
				faults = append(faults, fmt.Sprintf("%s has %d bytes, not %d", s.URL(file.Key), size, file.Bytes))
			default:
				toRead = append(toRead, file)
			}
		}
	}
	changed, err := findChangedFiles(ctx, s, toRead)
	return append(faults, changed...), err
}

func findChangedFiles(ctx context.Context, s store.Store, files []File) (faults []string, err error) {
	var mu sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(readsAtOnce)
	for _, file := range files {
		group.Go(func() error {
			sum, err := Checksum(ctx, s, file.Key, file.Bytes)
			if err == nil && sum != file.CRC32C {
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

// Checksum reads an object of the given size, and returns its CRC32C.
func Checksum(ctx context.Context, s store.Store, key string, size int64) (uint32, error) {
	body, err := s.Read(ctx, key, "", 0, size)
	if err != nil {
		return 0, err
	}
	defer body.Close()
	sum := crc32.New(publish.Castagnoli)
	_, err = io.Copy(sum, body)
	return sum.Sum32(), err
}

// VerifyManifest reads every copy of the manifest's root and parts, and names those that are damaged or missing.
func (v Snapshot) VerifyManifest(ctx context.Context, s store.Store) (faults []string, err error) {
	var results []error
	if v.root.Copy != "" {
		_, err := loadRootCopy(ctx, s, v.root.Copy)
		results = append(results, err)
	}
	for _, p := range v.root.Parts.all() {
		for _, key := range []string{p.Key, p.Copy} {
			if key != "" {
				_, err := p.loadFrom(ctx, s, key)
				results = append(results, err)
			}
		}
	}
	for _, err := range results {
		if damage, isDamage := errors.AsType[*model.Damage](err); isDamage {
			faults = append(faults, damage.Fault())
		} else if err != nil {
			return nil, err
		}
	}
	return faults, nil
}
