package warehouse

import (
	"iter"
	"slices"

	"github.com/clickmill/clickmill/internal/publish"
	"github.com/clickmill/clickmill/internal/store"
)

// A Partition is one day of one table, or the whole of an unpartitioned table.
type Partition struct {
	Files []File `json:"files,omitempty"`
	// Version is that of the table's declaration when the files were written. Release 0.1 recorded none.
	Version string `json:"version,omitempty"`
	// Checksum sums up the rows of a table that is made from sightings, so that a run can tell that they are unchanged.
	Checksum uint64 `json:"checksum,omitempty"`
	// Appends counts the runs that have added files since the partition was last written whole.
	Appends int `json:"appends,omitempty"`
	// Dropped says that the partition has been deleted. A metastore may still have it.
	Dropped bool `json:"dropped,omitempty"`
	// Pending says that it is committed, but that readers may not see its Files yet.
	Pending bool `json:"pending,omitempty"`
	// Retired are its earlier files, which are still to be deleted.
	Retired []store.Staged `json:"retired,omitempty"`
	// Lost says that one of its Files vanished before it was published, so it has to be computed again.
	Lost bool `json:"lost,omitempty"`
}

// A File is one file of a table.
type File = publish.File

// Partition returns the record of a partition, or nil.
func (m *Manifest) Partition(name publish.Partition) *Partition {
	if name.Day != publish.NoDay && m.Days[name.Day] == nil {
		return nil
	}
	return m.Day(name.Day).Partitions[name.Table]
}

// Partitions yields every partition, day by day, and then the unpartitioned tables.
func (m *Manifest) Partitions() iter.Seq2[publish.Partition, *Partition] {
	return func(yield func(publish.Partition, *Partition) bool) {
		for _, d := range m.allDays() {
			for table, p := range d.Partitions {
				if !yield(publish.Partition{Table: table, Day: d.Day}, p) {
					return
				}
			}
		}
	}
}

// hasPartition reports whether any partition passes a test.
func (m *Manifest) hasPartition(test func(*Partition) bool) bool {
	return slices.ContainsFunc(m.allDays(), func(d *Day) bool { return d.Has(test) })
}

// tableKeys returns the keys of the tables' files, the retired ones included.
func (m *Manifest) tableKeys() map[string]bool {
	keys := map[string]bool{}
	for _, p := range m.Partitions() {
		for _, file := range p.Files {
			keys[file.Key] = true
		}
		for _, file := range p.Retired {
			keys[file.Key] = true
		}
	}
	return keys
}

// Replace has the next commit publish files in place of a table's present ones.
func (d *Day) Replace(table, version string, files []File) {
	next := &Partition{Files: files, Version: version, Pending: true}
	if old := d.Partitions[table]; old != nil {
		next.Retired = old.Retired
		for _, file := range old.Files {
			next.Retired = append(next.Retired, file.Staged)
		}
	}
	if d.Partitions == nil {
		d.Partitions = map[string]*Partition{}
	}
	d.Partitions[table] = next
}

// Append has the next commit publish more files in a table's partition, which must exist.
func (d *Day) Append(table string, files []File) {
	if len(files) == 0 {
		return
	}
	p := d.Partitions[table]
	p.Files = append(p.Files, files...)
	p.Appends++
	p.Pending = true
}

// Drop has the next commit delete a table's partition, and reports whether there is one.
func (d *Day) Drop(table string) bool {
	if p := d.Partitions[table]; p == nil || p.Dropped {
		return false
	}
	d.Replace(table, "", nil)
	d.Partitions[table].Dropped = true
	return true
}

// Has reports whether any of the day's partitions passes a test.
func (d *Day) Has(test func(*Partition) bool) bool {
	for _, p := range d.Partitions {
		if test(p) {
			return true
		}
	}
	return false
}

// Published reports whether the day has partitions, and readers see all their rows.
func (d *Day) Published() bool {
	return d.Has(func(p *Partition) bool { return !p.Dropped }) && !d.Has((*Partition).isUnfinished)
}

func (p *Partition) isUnfinished() bool { return p.Pending || p.Lost }

// Rows counts the partition's rows.
func (p *Partition) Rows() (rows int64) {
	for _, file := range p.Files {
		rows += file.Rows
	}
	return rows
}

func (p *Partition) retiredKeys() []string {
	keys := make([]string, len(p.Retired))
	for i, file := range p.Retired {
		keys[i] = file.Key
	}
	return keys
}
