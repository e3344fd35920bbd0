package warehouse

import (
	"context"
	"errors"
	"strings"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/store"
)

// saveCopy writes a copy of the root that is about to be committed, and sets Copy to its key.
func (c *committed) saveCopy(ctx context.Context, s store.Store, keys Keys) error {
	c.Copy = partsPrefix + keys.uniqueName() + rootCopyEnding
	data, err := (&root{committed: *c}).encode()
	if err != nil {
		return err
	}
	return store.Put(ctx, s, c.Copy, gzipped(data))
}

func loadRootCopy(ctx context.Context, s store.Store, key string) (root, error) {
	data, err := loadGzipped(ctx, s, key)
	if err != nil {
		return root{}, err
	}
	return decodeRoot(s.URL(key), data)
}

// recoverRoot makes a root from its newest copy. Damage is the error of the root itself.
//
// A copy is written just before its commit, so the newest may be of a commit that
// then failed. All its files were written by then, so to adopt it is to finish that commit.
func recoverRoot(ctx context.Context, s store.Store, damage error) (root, error) {
	var newestCopy string
	var copyGeneration, lastGeneration int64
	err := s.List(ctx, StatePrefix, func(o store.Object) error {
		generation, isOurs := generationOf(o.Key)
		if !isOurs {
			return nil
		}
		lastGeneration = max(lastGeneration, generation)
		if strings.HasSuffix(o.Key, rootCopyEnding) && generation >= copyGeneration {
			newestCopy = o.Key
			copyGeneration = generation
		}
		return nil
	})
	if err != nil {
		return root{}, err
	}
	if newestCopy == "" {
		return root{}, withoutCopy(damage)
	}
	r, err := loadRootCopy(ctx, s, newestCopy)
	// Sweeps may have raised the generation since the copy was made, and no generation may be used twice.
	r.Generation = lastGeneration + 1
	return r, err
}

// withoutCopy replaces the usual advice, to rebuild, for a root that has no copy. Release 0.1 wrote none.
func withoutCopy(err error) error {
	damage, isDamage := errors.AsType[*model.Damage](err)
	if !isDamage {
		return err
	}
	return model.Refusef("%s, and has no copy to repair it from: restore it from a backup, or load the logs into a new warehouse", damage.Fault())
}

// RestoreRoot replaces a damaged or missing root by its newest copy, and reports whether it had to.
func RestoreRoot(ctx context.Context, s store.Store) (restored bool, err error) {
	_, version, damage := loadRoot(ctx, s)
	if !model.IsDamage(damage) {
		return false, damage
	}
	r, err := recoverRoot(ctx, s, damage)
	if err != nil {
		return false, err
	}
	_, err = r.swap(ctx, s, version)
	return err == nil, err
}

// ReadAsRestored is Read of the warehouse that RestoreRoot would leave. It writes nothing.
func ReadAsRestored(ctx context.Context, s store.Store, use func(Snapshot) error) error {
	_, _, damage := loadRoot(ctx, s)
	if !model.IsDamage(damage) {
		return Read(ctx, s, use)
	}
	r, err := recoverRoot(ctx, s, damage)
	if err != nil {
		return err
	}
	m, err := r.loadManifest(ctx, s)
	if err != nil {
		return err
	}
	return use(Snapshot{Manifest: m, root: r})
}

// RewriteParts has the next commit write all the manifest's parts, not only those that changed. That repairs any damaged copy.
func (m *Manifest) RewriteParts() { m.rewriteParts = true }
