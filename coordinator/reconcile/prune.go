package reconcile

import (
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/warehouse"
)

// PruneUnlisted returns the edit that keeps the manifest of a pruned warehouse from growing. It removes
// the files that have no lines left, if no run has listed them since pruning reached limit.
// A file that runs still list is kept, or they would read it again.
func PruneUnlisted(m *warehouse.Manifest, limit model.Day) *warehouse.Edit {
	edit := &warehouse.Edit{}
	isNamed := map[int64]bool{}
	for url, name := range m.Names {
		if name.ListedAt != 0 && name.ListedAt < limit {
			edit.RemoveNames = append(edit.RemoveNames, url)
			continue
		}
		isNamed[name.Source] = true
		s := m.Sources[name.Source]
		if name.ListedAt == 0 && (s == nil || s.First == nil) {
			name.ListedAt = m.Pruned
			edit.SetNames = append(edit.SetNames, name)
		}
	}
	for id, s := range m.Sources {
		if s.First == nil && !isNamed[id] {
			edit.RemoveSources = append(edit.RemoveSources, id)
		}
	}
	return edit
}
