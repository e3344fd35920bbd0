package rig

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Trino is a real Trino server on loopback. Its catalogs "hive" and "iceberg" read local files, and each keeps its metastore in a folder.
type Trino struct{ url, catalog string }

// In returns a client of the same server, whose statements run in another catalog than "hive".
func (tr *Trino) In(catalog string) *Trino { return &Trino{url: tr.url, catalog: catalog} }

// A TrinoCatalog is one more catalog of a server, with the lines of its properties file.
type TrinoCatalog struct {
	Name       string
	Properties []string
}

// StartTrino starts a server.
func StartTrino(t testing.TB, more ...TrinoCatalog) *Trino {
	t.Helper()
	Debian(t, "java", "default-jre-headless")
	python := Debian(t, "python3", "python3")
	home := filepath.Join(Conda(t, "trino-server"), "opt", "trino-server")
	dir := t.TempDir()
	port := FreePort(t)
	trino := &Trino{url: fmt.Sprintf("http://127.0.0.1:%d", port), catalog: "hive"}

	// Only two plugins are linked, because loading them all takes minutes.
	for _, folder := range []string{"plugin", "etc/catalog", "metastore", "iceberg"} {
		must(t, os.MkdirAll(filepath.Join(dir, folder), 0o750))
	}
	for _, plugin := range []string{"hive", "iceberg"} {
		must(t, os.Symlink(filepath.Join(home, "plugin", plugin), filepath.Join(dir, "plugin", plugin)))
	}
	for name, lines := range map[string][]string{
		"config.properties":       {"coordinator=true", "node-scheduler.include-coordinator=true", fmt.Sprint("http-server.http.port=", port), "discovery.uri=" + trino.url},
		"node.properties":         {"node.environment=test", "node.bind-ip=127.0.0.1", "node.internal-address=127.0.0.1", "plugin.dir=" + dir + "/plugin"},
		"jvm.config":              {"-Xmx2G", "-XX:TieredStopAtLevel=1", "-Djdk.attach.allowAttachSelf=true", "-Dcom.sun.management.jmxremote.host=127.0.0.1", "-Dfile.encoding=UTF-8", "-Dcom.amazonaws.sdk.disableEc2Metadata=true"},
		"catalog/hive.properties": {"connector.name=hive", "hive.security=allow-all", "hive.metastore=file", "hive.metastore.catalog.dir=file://" + dir + "/metastore"},
		"catalog/iceberg.properties": {
			"connector.name=iceberg", "iceberg.register-table-procedure.enabled=true",
			"iceberg.catalog.type=TESTING_FILE_METASTORE", "hive.metastore.catalog.dir=file://" + dir + "/iceberg",
		},
	} {
		must(t, os.WriteFile(filepath.Join(dir, "etc", name), []byte(strings.Join(lines, "\n")+"\n"), 0o600))
	}
	for _, c := range more {
		must(t, os.WriteFile(filepath.Join(dir, "etc", "catalog", c.Name+".properties"), []byte(strings.Join(c.Properties, "\n")+"\n"), 0o600))
	}
	server := Start(t, exec.Command(python, filepath.Join(home, "bin", "launcher.py"), "run", "--etc-dir", dir+"/etc", "--data-dir", dir+"/data"))
	server.Await(func() bool { return strings.Contains(server.Log(), "SERVER STARTED") })
	return trino
}

// Query runs one statement in a schema of the catalog, and returns its rows.
func (tr *Trino) Query(t testing.TB, schema, statement string) (rows [][]any) {
	t.Helper()
	var failure string
	// For a few seconds after its start, the server has not yet found itself as a node that serves the catalog.
	Await(t, "Trino's node", func() bool {
		rows, failure = tr.attempt(t, schema, statement)
		return !strings.Contains(failure, "No nodes available")
	})
	if failure != "" {
		t.Fatalf("Trino says: %s\n%s", failure, statement)
	}
	return rows
}

func (tr *Trino) attempt(t testing.TB, schema, statement string) (rows [][]any, failure string) {
	t.Helper()
	request, err := http.NewRequest(http.MethodPost, tr.url+"/v1/statement", strings.NewReader(statement))
	must(t, err)
	for {
		request.Header.Set("X-Trino-User", "test")
		request.Header.Set("X-Trino-Catalog", tr.catalog)
		request.Header.Set("X-Trino-Schema", schema)
		response, err := http.DefaultClient.Do(request)
		must(t, err)
		var page struct {
			NextURI string
			Data    [][]any
			Error   *struct{ Message string }
		}
		err = json.NewDecoder(response.Body).Decode(&page)
		_ = response.Body.Close()
		must(t, err)
		if page.Error != nil {
			return nil, page.Error.Message
		}
		rows = append(rows, page.Data...)
		if page.NextURI == "" {
			return rows, ""
		}
		request, err = http.NewRequest(http.MethodGet, page.NextURI, nil)
		must(t, err)
	}
}
