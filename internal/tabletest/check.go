package tabletest

import (
	"bytes"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/clickmill/clickmill/internal/store"
	"github.com/clickmill/clickmill/internal/store/storetest"
)

// Tables are sorted rows by table, as Read returns them.
type Tables = map[string][]string

// Diff describes the first table that differs, or returns nothing.
func Diff(want, got Tables) string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(want)), maps.Keys(got))
	slices.Sort(names)
	for _, name := range slices.Backward(names) { // the line-level tables first
		if !slices.Equal(want[name], got[name]) {
			missing, extra := without(want[name], got[name]), without(got[name], want[name])
			return name + " (-want +got):\n" + cmp.Diff(missing[:min(len(missing), 5)], extra[:min(len(extra), 5)])
		}
	}
	return ""
}

// without returns the rows that others doesn't have, or not as often.
func without(rows, others []string) (rest []string) {
	count := map[string]int{}
	for _, row := range others {
		count[row]++
	}
	for _, row := range rows {
		count[row]--
		if count[row] < 0 {
			rest = append(rest, row)
		}
	}
	return rest
}

// partitions groups rows by the folder of their partition.
func partitions(tables Tables) map[string][]string {
	grouped := map[string][]string{}
	for table, rows := range tables {
		for _, row := range rows {
			folder := folderOf(table, row)
			grouped[folder] = append(grouped[folder], row)
		}
	}
	return grouped
}

// CheckBetween fails unless each partition is whole in one of the given states, or
// is on its way between them. One that is on its way has no _SUCCESS, has some rows
// of just one state, and can be finished from the files that its manifest names.
// An Iceberg table must be in one state as a whole.
func CheckBetween(t testing.TB, s store.Store, states ...Tables) {
	t.Helper()
	checkBetween(t, s, canBeFinished, states)
}

// CheckRepairable is CheckBetween for a store that may lose a staged file while it is being published, as MinIO
// does if the client dies meanwhile. It is enough that the next run will finish a partition or compute it again.
func CheckRepairable(t testing.TB, s store.Store, states ...Tables) {
	t.Helper()
	checkBetween(t, s, isUnfinished, states)
}

func checkBetween(t testing.TB, s store.Store, willBeFinished func(testing.TB, store.Store, string) bool, states []Tables) {
	t.Helper()
	tables := Read(t, s)
	keys := storetest.Keys(t, s, "")
	for _, name := range icebergTablesAmong(keys) {
		if !slices.ContainsFunc(states, func(state Tables) bool { return slices.Equal(tables[name], state[name]) }) {
			t.Errorf("%s has %d rows, which are neither its old ones nor its new", name, len(tables[name]))
		}
	}
	now := partitions(tables)
	hasSuccess := map[string]bool{}
	for _, key := range keys {
		if path.Base(key) == "_SUCCESS" {
			hasSuccess[path.Dir(key)] = true
		}
	}
	folders := slices.AppendSeq(slices.Collect(maps.Keys(now)), maps.Keys(hasSuccess))
	var allowed []map[string][]string
	for _, state := range states {
		byFolder := partitions(state)
		allowed = append(allowed, byFolder)
		folders = slices.AppendSeq(folders, maps.Keys(byFolder))
	}
	slices.Sort(folders)
	for _, folder := range slices.Compact(folders) {
		rows := now[folder]
		var isWhole, isPart bool
		for _, state := range allowed {
			isWhole = isWhole || slices.Equal(rows, state[folder])
			isPart = isPart || len(without(rows, state[folder])) == 0
		}
		switch {
		case isWhole:
		case !isPart || hasSuccess[folder]:
			t.Errorf("%s (_SUCCESS: %v) has %d rows, which are neither its old ones nor its new", folder, hasSuccess[folder], len(rows))
		case !willBeFinished(t, s, folder):
			t.Errorf("%s has only %d rows, and no staged files to finish it from", folder, len(rows))
		}
	}
}

// CheckDone fails unless a warehouse has just the given rows, _SUCCESS in each
// partition, and no object that neither its manifest nor an Iceberg table names.
func CheckDone(t testing.TB, s store.Store, want Tables) {
	t.Helper()
	if diff := Diff(want, Read(t, s)); diff != "" {
		t.Errorf("%s: %s", s.URL(""), diff)
	}
	keys, named := storetest.Keys(t, s, ""), load(t, s, rootKey)
	for _, key := range keys {
		if strings.HasPrefix(key, "_clickmill/manifest/") && bytes.Contains(named, []byte(key)) {
			part, err := gunzip(load(t, s, key))
			if err != nil {
				t.Fatal(err)
			}
			named = append(named, part...)
		}
	}
	ofIceberg := map[string]bool{}
	for _, name := range icebergTablesAmong(keys) {
		for _, key := range OpenIceberg(t, s, name).Keys() {
			ofIceberg[key] = true
			if !slices.Contains(keys, key) {
				t.Errorf("%s is missing", s.URL(key))
			}
		}
	}
	for _, key := range keys {
		switch {
		case ofIceberg[key]:
		case path.Base(key) == "_SUCCESS" && ofIceberg[strings.Split(key, "/")[0]+versionHint]:
			t.Errorf("%s is left from another format", s.URL(key))
		case strings.HasPrefix(key, rootKey), path.Base(key) == "_SUCCESS":
		case !bytes.Contains(named, []byte(key)):
			t.Errorf("%s is a stray", s.URL(key))
		case tableFile.MatchString(key) && !slices.Contains(keys, path.Dir(key)+"/_SUCCESS"):
			t.Errorf("%s has no _SUCCESS beside it", s.URL(key))
		}
	}
}

func load(t testing.TB, s store.Store, key string) []byte {
	t.Helper()
	data, _, err := s.Load(t.Context(), key)
	if err != nil {
		t.Fatal(err)
	}
	return data
}
