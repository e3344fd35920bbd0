package tables

import (
	"slices"
	"testing"
)

// AddVisitColumn declares Visits with one more column, until the test ends.
func AddVisitColumn(t *testing.T) {
	before := registry
	t.Cleanup(func() { registry = before })
	registry = registry.Where(func(other *Table) bool { return other != Visits })
	added := bigint(1000, "uid_length", "The length of uid", func(v *visit) int64 { return int64(len(v.UID)) })
	registerRows(*Visits, append(slices.Clone(visitColumns), added), startVisits)
}

// AddTable declares one more table, until the test ends.
func AddTable(t *testing.T) {
	before := All()
	t.Cleanup(func() { registry = before })
	registerRows(Table{Name: "dws_visitor", Comment: "visit", Input: FromVisits, Memory: 1}, []column[visit]{
		text(1, "uid", aboutUID, func(v *visit) []byte { return v.UID }),
	}, startVisits)
}
