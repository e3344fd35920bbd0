package coordinator_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/clickmill/clickmill/internal/store/storetest"
	"github.com/clickmill/clickmill/internal/tabletest"
)

func referredLine(request, at, referer string) []byte {
	return []byte(strings.Replace(logLine(request, at), `"-"`, `"`+referer+`"`, 1))
}

func TestTheSiteIsFoundByWhicheverRunCanTell(t *testing.T) {
	pages, assets := tempDir(t), tempDir(t)
	write(t, pages, "pages.log", referredLine("/a", "05/Mar/2024:10:00:00", "https://Blog.example.com/"))
	write(t, assets, "assets.log", referredLine("/a.css", "20/Mar/2024:10:00:00", "https://www.example.com/a"))
	backfill := options(pages, tempDir(t))
	backfill.Inputs = append(backfill.Inputs, assets)
	run(t, environment(), backfill)
	want := tablesOf(t, backfill.Output)
	if visits := want["ods_click_stream_visit"]; len(visits) != 1 || !strings.Contains(visits[0], "|Direct|") {
		t.Errorf("the internal referer is a source: %q", visits)
	}

	for _, order := range [][]string{{pages, assets}, {assets, pages}} {
		location := tempDir(t)
		for _, logs := range order {
			summary := run(t, environment(), options(logs, location))
			if found := summary.SiteFound == "example.com"; found != (logs == assets) {
				t.Errorf("the run found %q", summary.SiteFound)
			}
		}
		tabletest.CheckDone(t, storetest.Open(t, location), want)
	}

	rebuild := options("", backfill.Output)
	rebuild.Inputs = nil
	rebuild.Rebuild = true
	if summary := run(t, environment(), rebuild); !slices.Equal(summary.Settings["site"], []string{"example.com"}) {
		t.Errorf("a rebuild did not find the site in the stored lines: %+v", summary)
	}
	tabletest.CheckDone(t, storetest.Open(t, backfill.Output), want)
}
