//go:build integration && unix

package integration

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/clickmill/clickmill/internal/rig"
)

// rsyslogFormats are the templates that rsyslog has built in that end each line.
var rsyslogFormats = []string{"FileFormat", "TraditionalFileFormat", "SyslogProtocol23Format"}

const (
	rsyslogConfig = `global(workDirectory="DIR")
module(load="imuxsock" SysSock.Use="off")
input(type="imuxsock" Socket="DIR/socket")
`
	nginxSyslogConfig = `daemon off; master_process off; pid DIR/pid; events {}
error_log syslog:server=unix:DIR/socket,nohostname notice;
http {
  client_body_temp_path DIR; proxy_temp_path DIR; fastcgi_temp_path DIR; uwsgi_temp_path DIR; scgi_temp_path DIR;
  access_log syslog:server=unix:DIR/socket,nohostname combined;
  server { listen ADDR; root DIR/site; }
}`
)

// TestLogsOfRealRsyslog has nginx send its access log and its error log to rsyslog, which adds messages of its own.
func TestLogsOfRealRsyslog(t *testing.T) {
	dir := t.TempDir()
	addr := rig.FreeAddr(t)
	fill := strings.NewReplacer("DIR", dir, "ADDR", addr).Replace
	config := rsyslogConfig
	for _, format := range rsyslogFormats {
		config += fmt.Sprintf(`action(type="omfile" file="DIR/%s.log" template="RSYSLOG_%[1]s")`+"\n", format)
	}
	rsyslog := rig.Start(t, exec.Command(rig.Debian(t, "rsyslogd", "rsyslog"), "-n", "-i", "NONE", "-f", write(t, dir+"/rsyslog.conf", fill(config))))
	rsyslog.Await(func() bool {
		_, err := os.Stat(dir + "/socket")
		return err == nil
	})
	for _, page := range []string{"home", "style.css", "list", "cart"} {
		write(t, dir+"/site/"+page, strings.Repeat("hello ", 100))
	}
	nginx := rig.Start(t, exec.Command(rig.Debian(t, "nginx", "nginx-light"), "-e", "stderr", "-c", write(t, dir+"/nginx.conf", fill(nginxSyslogConfig))))
	nginx.AwaitURL("http://" + addr + "/style.css")
	browse(t, addr)
	response, err := http.Get("http://" + addr + "/style.css?last")
	must(t, err)
	must(t, response.Body.Close())

	for _, format := range rsyslogFormats {
		log := dir + "/" + format + ".log"
		rsyslog.Await(func() bool {
			text, _ := os.ReadFile(log)
			return strings.Contains(string(text), "?last")
		})
		warehouse := t.TempDir()
		summary := decode[struct {
			Rejected int `json:"lines_rejected"`
			Skipped  int `json:"lines_skipped"`
		}](t, clickmill(t, runArgs(log, warehouse, "--json", "--keep-crawlers")...)) // the agent is no known browser
		var got []string
		for _, row := range tablesOf(t, warehouse)["ods_click_stream_visit"] {
			values := strings.Split(row, "|")
			got = append(got, fmt.Sprint(values[9], " ", values[5], " ", values[6], " ", values[8]))
		}
		slices.Sort(got)
		want := []string{"127.0.0.2 /home /home?from=list 5", "127.0.0.3 /cart /cart 1"}
		if !slices.Equal(got, want) || summary.Rejected > 0 || summary.Skipped == 0 {
			t.Errorf("%s: got %q and %+v, want %q, with the messages skipped", format, got, summary, want)
		}
	}
}
