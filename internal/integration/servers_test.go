//go:build integration && unix

package integration

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/clickmill/clickmill/internal/rig"
)

const (
	nginxFormat  = `log_format own '$time_iso8601 $remote_addr sid=$cookie_sid ' '"$request" $status "$http_user_agent" $request_time';`
	apacheFormat = `LogFormat "%{%Y-%m-%dT%H:%M:%S%z}t %a sid=%{sid}C \"%r\" %>s \"%{User-Agent}i\" %D" own`

	nginxConfig = `daemon off; master_process off; pid DIR/pid; error_log stderr; events {}
http {
  client_body_temp_path DIR; proxy_temp_path DIR; fastcgi_temp_path DIR; uwsgi_temp_path DIR; scgi_temp_path DIR;
  log_format main '$remote_addr - $remote_user [$time_local] "$request" $status $body_bytes_sent "$http_referer" "$http_user_agent" "$http_x_forwarded_for"';
  ` + nginxFormat + `
  access_log DIR/combined.log; access_log DIR/main.log main; access_log DIR/own.log own;
  server { listen ADDR; root DIR/site; }
}`

	apacheConfig = `LoadModule mpm_prefork_module /usr/lib/apache2/modules/mod_mpm_prefork.so
LoadModule authz_core_module /usr/lib/apache2/modules/mod_authz_core.so
ServerName shop.example
Listen ADDR
PidFile DIR/pid
ErrorLog DIR/errors
DocumentRoot DIR/site
User nobody
Group nogroup
` + apacheFormat + `
CustomLog DIR/own.log own
CustomLog DIR/common.log "%h %l %u %t \"%r\" %>s %O"
CustomLog DIR/combined.log "%h %l %u %t \"%r\" %>s %O \"%{Referer}i\" \"%{User-Agent}i\""
CustomLog DIR/vhost.log "%v:%p %h %l %u %t \"%r\" %>s %O \"%{Referer}i\" \"%{User-Agent}i\""
`
)

// browse makes the requests of three browsers, two of which share an address.
func browse(t *testing.T, addr string) {
	for _, b := range []struct{ from, cookie, paths string }{
		{"127.0.0.2", "ann", "/home /style.css /list?page=2 /missing /cart"},
		{"127.0.0.2", "bob", "/list /home?from=list"},
		{"127.0.0.3", "eve", "/cart"},
	} {
		dialer := &net.Dialer{LocalAddr: &net.TCPAddr{IP: net.ParseIP(b.from)}}
		client := http.Client{Transport: &http.Transport{DialContext: dialer.DialContext, DisableKeepAlives: true}}
		for path := range strings.FieldsSeq(b.paths) {
			request, err := http.NewRequest(http.MethodGet, "http://"+addr+path, nil)
			must(t, err)
			request.Header = http.Header{"Cookie": {"theme=dark; sid=" + b.cookie}, "User-Agent": {`Mozilla/5.0 (Linux; Android 14; Slate 8" ünï) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/124.0.0.0 Safari/537.36 \`}}
			response, err := client.Do(request)
			must(t, err)
			must(t, response.Body.Close())
		}
	}
}

func TestLogsOfRealServers(t *testing.T) {
	for _, server := range []struct {
		program, debian, config, format string
		args, stock                     []string
	}{
		{"nginx", "nginx-light", nginxConfig, nginxFormat, []string{"-e", "stderr", "-c"}, []string{"combined", "main"}},
		{"apache2", "apache2-bin", apacheConfig, apacheFormat, []string{"-X", "-f"}, []string{"common", "combined", "vhost"}},
	} {
		t.Run(server.program, func(t *testing.T) {
			dir, err := os.MkdirTemp("", "site") // the server gives up root, and must still get in
			must(t, err)
			defer os.RemoveAll(dir)
			must(t, os.Chmod(dir, 0o755))
			for _, page := range []string{"home", "style.css", "list", "cart"} {
				write(t, dir+"/site/"+page, strings.Repeat("hello ", 100)) // a short answer to a query is a background call
			}
			addr := rig.FreeAddr(t)
			config := write(t, dir+"/config", strings.NewReplacer("DIR", dir, "ADDR", addr).Replace(server.config))
			p := rig.Start(t, exec.Command(rig.Debian(t, server.program, server.debian), append(server.args, config)...))
			p.AwaitURL("http://" + addr + "/style.css")
			browse(t, addr)
			p.Await(func() bool {
				log, _ := os.ReadFile(dir + "/own.log")
				return strings.Contains(string(log), "sid=eve")
			})
			p.Signal(syscall.SIGTERM)
			p.Wait()

			check := func(log string, want []string, flags ...string) {
				var got []string
				for _, row := range tablesOf(t, load(t, dir+"/"+log+".log", flags...))["ods_click_stream_visit"] {
					values := strings.Split(row, "|")
					got = append(got, fmt.Sprint(values[9], " ", values[5], " ", values[6], " ", values[8]))
				}
				slices.Sort(got)
				if !slices.Equal(got, want) {
					t.Errorf("%s: got %q, want %q", log, got, want)
				}
			}
			for _, log := range server.stock {
				check(log, []string{"127.0.0.2 /home /home?from=list 5", "127.0.0.3 /cart /cart 1"})
			}
			check("own", []string{"ann /home /cart 3", "bob /list /home?from=list 2", "eve /cart /cart 1"}, "--log-format", server.format, "--uid", "cookie:sid")
		})
	}
}
