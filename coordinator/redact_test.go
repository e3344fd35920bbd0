package coordinator_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/clickmill/clickmill/internal/rig"
)

// These are also in the warehouse testdata/format1-archives/secrets.tar.gz.
const plantedToken, plantedMailbox = "Zq8xVw3Kj7", "Hy5mRb2Lp"

// checkPlanted makes sure that the search finds the secrets while they are there.
func checkPlanted(t *testing.T, location string) {
	t.Helper()
	found := rig.FilesWith(t, location, plantedToken)
	for _, folder := range []string{"ods_weblog_detail/", "_clickmill/shards/", "_clickmill/rejected/"} {
		if !slices.ContainsFunc(found, func(name string) bool { return strings.HasPrefix(name, folder) }) {
			t.Errorf("the secret is not in %s, only in %q", folder, found)
		}
	}
}

func checkRedacted(t *testing.T, location string) {
	t.Helper()
	if found := rig.FilesWith(t, location, plantedToken, plantedMailbox); len(found) > 0 {
		t.Errorf("secrets are left in %q", found)
	}
	if rejects := rig.FilesWith(t, location+"/_clickmill/rejected", "=REDACTED"); len(rejects) != 1 {
		t.Errorf("the rejected line is in %q", rejects)
	}
}

func TestTheMigrationRedactsWhatWasStored(t *testing.T) {
	o := bareRun(unpack(t, "secrets"))
	checkPlanted(t, o.Output)
	run(t, environment(), o)
	checkRedacted(t, o.Output)
}

func TestARebuildRedactsANewName(t *testing.T) {
	const request = "/pay?card=" + plantedToken
	logs := tempDir(t)
	write(t, logs, "access.log", []byte(logLine(request, "05/Mar/2024:10:00:00")+logLine(request, "no time")))
	o := options(logs, tempDir(t))
	run(t, environment(), o)
	checkPlanted(t, o.Output)

	o.Inputs = nil
	o.Rebuild = true
	o.Settings.Redact = []string{"card"}
	run(t, environment(), o)
	checkRedacted(t, o.Output)
}
