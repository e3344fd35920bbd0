//go:build integration && unix

package integration

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/clickmill/clickmill/internal/rig"
)

const haproxyConfig = `global
  log stdout format FORMAT local0
defaults
  mode http
  log global
  option httplog
  timeout connect 30s
  timeout client 30s
  timeout server 30s
frontend shop
  bind ADDR
  capture request header Host len 40
  default_backend web
backend web
  server web1 BACKEND
`

func TestLogsOfRealHAProxy(t *testing.T) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/missing" {
			w.WriteHeader(http.StatusNotFound)
		}
		_, _ = w.Write([]byte(strings.Repeat("hello ", 100)))
	}))
	defer site.Close()
	for _, format := range []string{"raw", "rfc3164", "rfc5424"} {
		t.Run(format, func(t *testing.T) {
			dir, addr := t.TempDir(), rig.FreeAddr(t)
			config := strings.NewReplacer("FORMAT", format, "ADDR", addr, "BACKEND", site.Listener.Addr().String()).Replace(haproxyConfig)
			p := rig.Start(t, exec.Command(rig.Debian(t, "haproxy", "haproxy"), "-db", "-f", write(t, dir+"/config", config)))
			p.AwaitURL("http://" + addr + "/style.css")
			browse(t, addr)
			p.Await(func() bool { return strings.Count(p.Log(), "GET /cart") == 2 })
			p.Signal(syscall.SIGUSR1) // it logs that it is stopping
			p.Wait()

			var got []string
			for _, row := range tablesOf(t, load(t, write(t, dir+"/haproxy.log", p.Log())))["ods_click_stream_visit"] {
				values := strings.Split(row, "|")
				got = append(got, fmt.Sprint(values[9], " ", values[5], " ", values[6], " ", values[8]))
			}
			slices.Sort(got)
			if want := []string{"127.0.0.2 /home /home?from=list 5", "127.0.0.3 /cart /cart 1"}; !slices.Equal(got, want) {
				t.Errorf("got %q, want %q, from\n%s", got, want, p.Log())
			}
		})
	}
}
