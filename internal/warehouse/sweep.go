package warehouse

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/clickmill/clickmill/internal/store"
)

// SweepAfterFailure sweeps for a run that failed, and that no run will resume.
func (w *Warehouse) SweepAfterFailure(ctx context.Context) error {
	// A commit that seemed to fail may have got through. Writing the root finds that out.
	if err := w.renew(ctx); err != nil {
		return err
	}
	m, err := w.Manifest(ctx)
	if err != nil {
		return err
	}
	return w.Sweep(ctx, m)
}

// Sweep deletes what runs have written and the warehouse doesn't need. The
// manifest must be as committed. No result can be reused afterwards.
func (w *Warehouse) Sweep(ctx context.Context, m *Manifest) error {
	for _, d := range m.Days {
		if d.Has(func(p *Partition) bool { return p.Pending }) {
			return nil // the next run needs the staged files, and sweeps once it has published them
		}
	}
	r := w.current()
	if !w.owns(&r) {
		return ErrLost
	}
	needed := m.keys()
	for _, p := range r.Parts.all() {
		needed[p.Key] = true
	}
	var results, others []string
	reusable := false
	err := w.store.List(ctx, statePrefix, func(o store.Object) error {
		switch generation, ours := generationOf(o.Key); {
		case strings.HasPrefix(o.Key, store.ScratchPrefix):
			others = append(others, o.Key)
		case !ours || needed[o.Key] || generation > m.Generation:
		case strings.HasSuffix(o.Key, resultEnding):
			results, reusable = append(results, o.Key), reusable || generation == m.Generation
		default:
			others, reusable = append(others, o.Key), reusable || generation == m.Generation
		}
		return nil
	})
	if err == nil && reusable { // end the generation, so that no run can come to rely on them
		m.Generation++
		err = w.update(ctx, func(r *root) { r.Generation = m.Generation })
	}
	if err != nil {
		return err
	}
	// A result is the only record of its uploads, so it goes after them.
	group, discarding := errgroup.WithContext(ctx)
	group.SetLimit(requestsAtOnce)
	for _, key := range results {
		group.Go(func() error { return w.discardStaged(discarding, key, needed) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return w.store.Delete(ctx, append(results, others...)...)
}

// keys returns those of all that the manifest refers to.
func (m *Manifest) keys() map[string]bool {
	keys := map[string]bool{}
	for _, d := range m.Days {
		for _, seg := range d.Segments {
			keys[seg.Key] = true
		}
		for _, p := range d.Partitions {
			for _, file := range p.Files {
				keys[file.Key] = true
			}
			for _, file := range p.Retired {
				keys[file.Key] = true
			}
		}
	}
	for _, s := range m.Sources {
		for i := range s.Chunks {
			if s.Live {
				keys[s.Chunks[i].Rejects] = true
			}
		}
	}
	return keys
}

func (w *Warehouse) discardStaged(ctx context.Context, resultKey string, needed map[string]bool) error {
	data, _, err := w.store.Load(ctx, resultKey)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	var result struct {
		Files []File `json:"files"`
	}
	_ = json.Unmarshal(data, &result) // the uploads of a damaged one are left to expire
	for _, file := range result.Files {
		if !needed[file.Key] {
			if err := w.store.Discard(ctx, file.Staged); err != nil {
				return err
			}
		}
	}
	return nil
}
