package warehouse

import "time"

// DefaultKeepSnapshots is the default of --keep-snapshots.
const DefaultKeepSnapshots = 24 * time.Hour

// Iceberg is what a warehouse records for its Iceberg tables.
type Iceberg struct {
	// ID marks the tables as this warehouse's own. It is empty while there are none.
	ID string `json:"id,omitempty"`
	// KeepSnapshots is nil until --keep-snapshots has been given.
	KeepSnapshots *time.Duration `json:"keep_snapshots,omitempty"`
	// Erasures counts the calls of ExpireOldSnapshots.
	Erasures int `json:"erasures,omitempty"`
}

// Retention is how long a snapshot stays once another has replaced it.
func (i Iceberg) Retention() time.Duration {
	if i.KeepSnapshots == nil {
		return DefaultKeepSnapshots
	}
	return *i.KeepSnapshots
}

// ExpireOldSnapshots makes the next commit delete all but the current snapshot and metadata
// file of each table. It is for a commit that erases data. If the run is cut short, the next one finishes that.
func (i *Iceberg) ExpireOldSnapshots() {
	if i.ID != "" {
		i.Erasures++
	}
}
