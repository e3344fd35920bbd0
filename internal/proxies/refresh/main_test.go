package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestRefreshAddsToTheList(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/ranges" {
			_, _ = io.WriteString(w, `{"prefixes":[{"ip_prefix":"198.51.100.0/24","service":"EC2"},
				{"ip_prefix":"192.0.2.0/24","service":"CLOUDFRONT_ORIGIN_FACING"}],
				"ipv6_prefixes":[{"ipv6_prefix":"2001:db8::/32","service":"CLOUDFRONT"}]}`)
		}
	}))
	defer server.Close()
	folder := t.TempDir()
	path := filepath.Join(folder, "list.txt")
	if err := os.WriteFile(path, []byte("# old\n203.0.113.0/24\n192.0.2.0/24\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	now := time.Date(2026, 6, 20, 0, 0, 0, 0, time.UTC)

	p := provider{"list.txt", []string{server.URL + "/ranges"}, cloudFrontNetworks}
	if err := p.refresh(folder, now); err != nil {
		t.Fatal(err)
	}
	p.urls = []string{server.URL + "/empty"}
	if err := p.refresh(folder, now); err == nil {
		t.Error("an empty answer was accepted")
	}
	want := "# From " + server.URL + "/ranges\n# As of 2026-06-20, with the networks of earlier lists.\n192.0.2.0/24\n203.0.113.0/24\n2001:db8::/32\n"
	if got, _ := os.ReadFile(path); string(got) != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
