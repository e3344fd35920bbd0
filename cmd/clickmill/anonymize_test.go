package main

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/clickmill/clickmill/internal/rig"
	"github.com/clickmill/clickmill/internal/settings"
	"github.com/clickmill/clickmill/internal/store/storetest"
	"github.com/clickmill/clickmill/internal/tabletest"
)

// personalTexts are the addresses and ids in personalLogs.
var personalTexts = list{
	"192.0.2.171", "192.0.2.172", "198.51.100.173", "7:f3a9::c41e", "kq7pool.example.net", "Wd4nTa8ue", "Gm2xPo6ci", "Yb9sLe3fr", "Vt5hNu1ka", "Rj8cZi2wo", "8675309123",
}

func personalLogs(t *testing.T) string {
	access := each(func(i int, addr string) string {
		return with("192.0.2.1", addr, "/a ", fmt.Sprintf("/p%d ", i%3), "10:00", fmt.Sprintf("10:%02d", i))
	}, "192.0.2.171", "192.0.2.172", "192.0.2.171", "2001:db8:7:f3a9::c41e", "kq7pool.example.net")
	access += with("- [", "Wd4nTa8ue [") + with("192.0.2.1", "198.51.100.173", "10:00:00", "noon")
	events := eventAt("10:00:01", `"anonymous_id":"Gm2xPo6ci","user_id":null,"ip":"192.0.2.171","url":"/","event":"page_view"`) +
		eventAt("10:01:00", `"anonymous_id":"Gm2xPo6ci","user_id":"Yb9sLe3fr","url":"/in","event":"page_view","traits":{"name":"Yb9sLe3fr","$ip":"198.51.100.173"}`) +
		eventAt("10:02:00", `"anonymous_id":"Vt5hNu1ka","user_id":"Vt5hNu1ka","url":"/","event":"page_view"`) +
		eventAt("10:03:00", `"anonymous_id":"Vt5hNu1ka","user_id":"8675309123.0","url":"/a","event":"buy"`) +
		eventAt("10:04:00", `"anonymous_id":"null","user_id":8675309123,"url":"/b","event":"page_view"`)
	app := `{"common":{"mid":"Rj8cZi2wo","uid":"Yb9sLe3fr"},"page":{"page_id":"home"},"ts":1709633100000}` + "\n"
	return saved(t, access, events, app)
}

// runTo runs the main job, and returns what it printed.
func runTo(t *testing.T, wantCode int, warehouse string, flags ...string) string {
	t.Helper()
	var printed strings.Builder
	if code := execute(t.Context(), append([]string{"run", "--output", warehouse}, flags...), &printed, &printed); code != wantCode {
		t.Fatalf("%q exits with %d: %s", flags, code, &printed)
	}
	return printed.String()
}

func TestAnonymizingChangesNoCountAndLeavesNoID(t *testing.T) {
	const secret = "Fk3vQz7mXe1bHs9d"
	t.Setenv(settings.SecretVariable, secret)
	logs := personalLogs(t)
	for _, flags := range []list{{"--uid", "user,addr"}, {"--uid", "user,addr+agent", "--exclude-addr", "192.0.2.172"}} {
		later, fresh := t.TempDir(), t.TempDir()
		runTo(t, 0, later, append(list{"--input", logs}, flags...)...)
		plainTables := tabletest.Read(t, storetest.Open(t, later))
		for _, text := range personalTexts {
			if len(rig.FilesWith(t, later, text)) == 0 {
				t.Errorf("the search does not find %s in a plain warehouse", text)
			}
		}
		printed := runTo(t, 0, later, "--rebuild", "--anonymize")
		printed += runTo(t, 0, fresh, "--input", logs, "--anonymize", "--uid", "addr")
		runTo(t, 0, fresh, append(list{"--rebuild"}, flags...)...)
		anonymized := tabletest.Read(t, storetest.Open(t, fresh))
		tabletest.CheckDone(t, storetest.Open(t, later), anonymized)

		for name, rows := range plainTables {
			if strings.HasPrefix(name, "dw_") && !slices.Equal(rows, anonymized[name]) || len(rows) != len(anonymized[name]) {
				t.Errorf("%s differs: %s", name, cmp.Diff(rows, anonymized[name]))
			}
		}
		for _, text := range append(list{secret}, personalTexts...) {
			found := append(rig.FilesWith(t, later, text), rig.FilesWith(t, fresh, text)...)
			isASetting := slices.Contains(flags, text)
			if !isASetting && (len(found) > 0 || strings.Contains(printed, text)) {
				t.Errorf("%s is in %q, or in %s", text, found, printed)
			}
		}
		addrs := slices.Compact(project(anonymized, "ods_weblog_detail", "remote_addr"))
		if !slices.Contains(addrs, "192.0.2.0") || !slices.Contains(addrs, "2001:db8:7::") {
			t.Errorf("the addresses are %q", addrs)
		}
		if again := runTo(t, 0, later, "--input", logs); !strings.Contains(again, "No table") {
			t.Errorf("it no longer knows its logs: %s", again)
		}
	}
}

func TestAnonymizeRefusals(t *testing.T) {
	logs, warehouse := saved(t, plain), t.TempDir()
	refused := func(says string, flags ...string) {
		t.Helper()
		if printed := runTo(t, 2, warehouse, append(flags, "--input", logs)...); !strings.Contains(printed, says) {
			t.Errorf("%q: want %q in %s", flags, says, printed)
		}
	}
	t.Setenv(settings.SecretVariable, "")
	refused("needs its key", "--anonymize")
	t.Setenv(settings.SecretVariable, "the key")
	refused("narrower than the /24", "--anonymize", "--exclude-addr", "192.0.2.0/28")
	runTo(t, 0, warehouse, "--input", logs, "--anonymize")
	refused("can't be turned off", "--rebuild", "--reset", "anonymize")
	t.Setenv(settings.SecretVariable, "another key")
	refused("is not the key")
	refused("is not the key", "--rebuild")

	must(t, os.Unsetenv(settings.SecretVariable))
	var printed strings.Builder
	if code := execute(t.Context(), list{"report", warehouse, "--json"}, &printed, &printed); code != 0 {
		t.Errorf("a report needs the key: %s", &printed)
	}
}

func TestAnonymizingHashesTheFieldsOfUID(t *testing.T) {
	t.Setenv(settings.SecretVariable, "the key")
	warehouse := t.TempDir()
	logs := saved(t, requests("/a?x&sid=Wd4nTa8ue&y=1#z")+referred("/b?sid=Gm2xPo6ci", "https://example.com/?sid=Gm2xPo6ci"),
		event(`"url":"/","member":"Yb9sLe3fr"`))
	runTo(t, 0, warehouse, "--input", logs, "--anonymize", "--uid", "query:sid,member")
	want := tabletest.Read(t, storetest.Open(t, warehouse))
	runTo(t, 0, warehouse, "--rebuild")
	tabletest.CheckDone(t, storetest.Open(t, warehouse), want)
	if found := rig.FilesWith(t, warehouse, personalTexts...); len(found) > 0 || len(want["dws_user_duration"]) != 3 {
		t.Errorf("ids are in %q, and the visitors are %q", found, want["dws_user_duration"])
	}
}

func TestAnonymizingAPrunedWarehouseKeepsFirstDays(t *testing.T) {
	t.Setenv(settings.SecretVariable, "the key")
	warehouse := t.TempDir()
	returning := strings.ReplaceAll(at("/a@10:00", "/a@10:00+9"), "192.0.2.1", "192.0.2.171")
	runTo(t, 0, warehouse, "--input", saved(t, returning+from("192.0.2.172")))
	if code := execute(t.Context(), list{"prune", warehouse, "--before", "2024-03-10"}, io.Discard, io.Discard); code != 0 {
		t.Fatalf("prune exits with %d", code)
	}
	before := tabletest.Read(t, storetest.Open(t, warehouse))
	runTo(t, 0, warehouse, "--rebuild", "--anonymize")
	after := tabletest.Read(t, storetest.Open(t, warehouse))
	for _, name := range (list{"dw_active_users", "dw_retention"}) {
		if len(before[name]) == 0 || !slices.Equal(before[name], after[name]) {
			t.Errorf("%s was %q, and is %q", name, before[name], after[name])
		}
	}
	if found := rig.FilesWith(t, warehouse, personalTexts...); len(found) > 0 {
		t.Errorf("addresses are in %q", found)
	}
}
