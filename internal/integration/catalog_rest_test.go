//go:build integration

package integration

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/clickmill/clickmill/internal/rig"
	"github.com/clickmill/clickmill/internal/store"
	"github.com/clickmill/clickmill/internal/tabletest"
	"github.com/clickmill/clickmill/jobs/tables"
)

// A gateway stands before a catalog that wants signed requests. It takes a token instead, counts calls, and can fail one.
type gateway struct {
	t             *testing.T
	catalog       string
	signer        http.RoundTripper
	calls, failAt atomic.Int32
}

func (g *gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/v1/oauth/tokens" && r.FormValue("client_id") == "job" && r.FormValue("client_secret") == "hush" {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"access_token": "ticket", "token_type": "bearer"}`)
		return
	}
	if r.Header.Get("Authorization") != "Bearer ticket" {
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	body, _ := io.ReadAll(r.Body)
	request, _ := http.NewRequest(r.Method, g.catalog+r.URL.RequestURI(), bytes.NewReader(body))
	response, err := g.signer.RoundTrip(request)
	if err != nil {
		g.t.Error(err)
		return
	}
	defer response.Body.Close()
	if g.calls.Add(1) == g.failAt.Load() { // after the catalog has done it, which is the harder case
		w.WriteHeader(http.StatusInternalServerError)
		return
	}
	w.WriteHeader(response.StatusCode)
	_, _ = io.Copy(w, response.Body)
}

// readThroughREST prints each row as JSON, after its table's name. Then it tags a snapshot, as another writer.
const readThroughREST = `
import json, os, sys
from pyiceberg.catalog.rest import RestCatalog
catalog = RestCatalog("test", uri=sys.argv[1], token="ticket", warehouse="s3://warehouse", **{
    "s3.endpoint": os.environ["AWS_ENDPOINT_URL"], "s3.region": "us-east-1", "s3.resolve-region": "false",
    "s3.access-key-id": os.environ["AWS_ACCESS_KEY_ID"], "s3.secret-access-key": os.environ["AWS_SECRET_ACCESS_KEY"]})
for identifier in catalog.list_tables("web"):
    for row in catalog.load_table(identifier).scan().to_arrow().to_pylist():
        print(identifier[-1], json.dumps(list(row.values())))
table = catalog.load_table("web.dw_traffic_daily")
assert len(table.scan("datestr = '20260613'").plan_files()) == 1
table.manage_snapshots().create_tag(table.current_snapshot().snapshot_id, "audit").commit()
`

func TestIcebergThroughARESTCatalog(t *testing.T) {
	s3, catalog := rig.SeaweedFS(t)
	rig.UseAWSEndpoint(t, s3)
	signer, err := store.NewAWSTransport(t.Context(), store.Options{}, "s3", "")
	must(t, err)
	g := &gateway{t: t, catalog: catalog, signer: signer}
	server := httptest.NewServer(g)
	defer server.Close()
	viaGateway := server.URL + "?warehouse=s3://warehouse"

	h := newHistory(t, "s3://lake/clicks")
	h.load(9, "--format", "iceberg", "--keep-snapshots", "0s", "--catalog", catalog+"?warehouse=s3://warehouse&sigv4=s3", "--database", "signed")
	fails(t, start(t, runArgs(h.logs, h.warehouse, "--catalog", viaGateway, "--database", "web")...), 1, "401", "CLICKMILL_CATALOG_TOKEN")

	// Each run gets one call further, through the creation of the tables and then through an update.
	failEachCall := func() {
		for call := int32(1); ; call++ {
			g.calls.Store(0)
			g.failAt.Store(call)
			p := start(t, runArgs(h.logs, h.warehouse)...)
			p.Wait()
			if g.calls.Load() < call {
				fails(t, p, 0)
				g.failAt.Store(0)
				return
			}
			fails(t, p, 1, "the next run catches up")
		}
	}
	t.Setenv("CLICKMILL_CATALOG_CREDENTIAL", "job:hush")
	failEachCall()
	t.Setenv("CLICKMILL_CATALOG_CREDENTIAL", "")
	t.Setenv("CLICKMILL_CATALOG_TOKEN", "ticket\n")
	h.add(12)
	failEachCall()
	h.load(13)
	clickmill(t, "prune", h.warehouse, "--before", "2026-06-12")

	g.calls.Store(0)
	h.run()
	if calls := g.calls.Load(); calls != 2 {
		t.Errorf("an idle run made %d calls", calls)
	}

	got := tabletest.Tables{}
	printed := output(t, rig.PyIceberg(t, readThroughREST, server.URL))
	for _, schema := range tables.All().Schemas() {
		for line := range strings.Lines(printed) {
			if row, ok := strings.CutPrefix(line, schema.Name+" "); ok {
				got[schema.Name] = append(got[schema.Name], formatRow(schema, decode[[]any](t, row)))
			}
		}
		slices.Sort(got[schema.Name])
	}
	if diff := tabletest.Diff(tablesOf(t, h.warehouse), got); diff != "" || len(got) != 2 {
		t.Errorf("of %d tables: %s", len(got), diff)
	}

	h.add(14)
	fails(t, start(t, runArgs(h.logs, h.warehouse)...), 2, "web.dw_traffic_daily has another writer's commit")
	other := runArgs(h.logs, "s3://lake/other", "--tables", "dim_page", "--format", "iceberg", "--catalog", viaGateway, "--database", "web")
	fails(t, start(t, other...), 2, "web.dim_page points to")
}
