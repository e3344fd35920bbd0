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
		if count[row]--; count[row] < 0 {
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
			folder := table + "/datestr=" + row[:len("20060102")]
			grouped[folder] = append(grouped[folder], row)
		}
	}
	return grouped
}

// CheckBetween fails unless each partition is on its way from one state to
// another: it has rows of just one, none too often, and beside _SUCCESS all.
func CheckBetween(t testing.TB, s store.Store, states ...Tables) {
	t.Helper()
	now, complete := partitions(Read(t, s)), map[string]bool{}
	for _, key := range storetest.Keys(t, s, "") {
		if folder := path.Dir(key); path.Base(key) == "_SUCCESS" {
			complete[folder], now[folder] = true, slices.Clip(now[folder])
		}
	}
	var allowed []map[string][]string
	for _, state := range states {
		allowed = append(allowed, partitions(state))
	}
	for folder, rows := range now {
		if !slices.ContainsFunc(allowed, func(state map[string][]string) bool {
			return len(without(rows, state[folder])) == 0 && (!complete[folder] || len(rows) == len(state[folder]))
		}) {
			t.Errorf("%s (_SUCCESS: %v) has %d rows, which are neither its old ones nor its new", folder, complete[folder], len(rows))
		}
	}
}

// CheckDone fails unless a warehouse has just the given rows, _SUCCESS in each
// partition, and no object that its manifest doesn't name.
func CheckDone(t testing.TB, s store.Store, want Tables) {
	t.Helper()
	if diff := Diff(want, Read(t, s)); diff != "" {
		t.Errorf("%s: %s", s.URL(""), diff)
	}
	const root = "_clickmill/manifest.json"
	keys, named := storetest.Keys(t, s, ""), load(t, s, root)
	for _, key := range keys {
		if strings.HasPrefix(key, "_clickmill/manifest/") && bytes.Contains(named, []byte(key)) {
			part, err := gunzip(load(t, s, key))
			if err != nil {
				t.Fatal(err)
			}
			named = append(named, part...)
		}
	}
	for _, key := range keys {
		switch {
		case strings.HasPrefix(key, root), path.Base(key) == "_SUCCESS":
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
