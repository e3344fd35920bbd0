package warehouse

import (
	"context"
	"maps"
)

// Catalog is what a warehouse remembers of --catalog, --database and --location.
type Catalog struct {
	URL      string `json:"url,omitempty"`
	Database string `json:"database,omitempty"`
	Location string `json:"location,omitempty"`
	// Output is where the warehouse was when it was given these. It tells a copy from the original.
	Output string `json:"output,omitempty"`
	// ID tells the warehouse from one at the same path on another machine.
	ID string `json:"id,omitempty"`
}

// Followed returns what SetFollowed last stored, as a map that the caller may change.
func (w *Warehouse) Followed() (map[string]string, error) {
	r, err := w.lease.heldRoot()
	followed := map[string]string{}
	maps.Copy(followed, r.Followed)
	return followed, err
}

// SetFollowed stores which version of each Iceberg table a REST catalog has. That only saves calls, so it takes no commit.
func (w *Warehouse) SetFollowed(ctx context.Context, followed map[string]string) error {
	r, err := w.lease.heldRoot()
	if err != nil || maps.Equal(r.Followed, followed) {
		return err
	}
	return w.lease.updateRoot(ctx, func(r *root) { r.Followed = followed })
}
