package main

import (
	"strings"
	"testing"

	"github.com/clickmill/clickmill/internal/rig"
)

func TestSecretsAreNowhere(t *testing.T) {
	const token, mailbox = "Zq8xVw3Kj7", "Hy5mRb2Lp"
	const url = "/reset?token=" + token + "&email=" + mailbox + "%40example.com"
	for name, log := range map[string]string{
		"combined": with("/a ", url+" ") + referred("/b", "https://example.com"+url) + with("/a ", url+" ", "10:00:00", "noon"),
		"JSON": event(`"user":"u","url":"`+url+`","event":"login","form":{"password":"`+token+`"}`) +
			event(`"user":"u","url":"https://jo:`+token+`@example.com/","event":"page_view"`) + `{"time":"noon","api_key":"` + token + "\"}\n",
		"campaign": event(`"user":"u","url":"/a","event":"page_view","utm_campaign":"` + url + `"`),
		"app": `{"common":{"mid":"m"},"page":{"page_id":"web","item":"` + url + `"},"start":{"entry":"app:/` + url + `"},` +
			`"actions":[{"action_id":"open","item":"` + url + `","token":"` + token + `"}],"displays":[{"item":"https://jo:` + token + `@example.com/"}],` +
			`"err":{"error_code":1,"msg":"GET ` + url + ` failed"},"ts":1709632800000}` + "\n",
		"CSV": "user,time,url,password\nu,2024-03-05 10:00," + url + "," + token + "\nu,noon,/a," + token + "\n",
	} {
		t.Run(name, func(t *testing.T) {
			logs := saved(t, log)
			for _, keep := range []bool{false, true} {
				dir := t.TempDir()
				var flags []string
				if keep {
					flags = []string{"--keep-secrets"}
				}
				var printed strings.Builder
				for _, command := range [][]string{
					append([]string{"preview", logs}, flags...),
					append([]string{"run", "--input", logs, "--output", dir + "/w"}, flags...),
					{"report", dir + "/w", "--html", dir + "/report.html"},
					{"status", dir + "/w", "--json"},
				} {
					if code := execute(t.Context(), command, &printed, &printed); code != 0 {
						t.Fatalf("%s exits with %d: %s", command, code, &printed)
					}
				}
				files := rig.FilesWith(t, dir, token, mailbox)
				isPrinted := strings.Contains(printed.String(), token) || strings.Contains(printed.String(), mailbox)
				if isPrinted != keep || (len(files) > 0) != keep {
					t.Errorf("with %q, the secrets are in %q, and this was printed: %s", flags, files, &printed)
				}
			}
		})
	}
}

func TestRedaction(t *testing.T) {
	for _, c := range []runCase{
		{"before the filters", list{requests("/a?token=x&token_count=2", "/b?token=y")}, "--exclude-request token=y", list{views + "request: /a?token=REDACTED&token_count=2; /b?token=REDACTED"}},
		{"an app's error", list{`{"common":{"mid":"m","uid":"a=b"},"err":{"error_code":1,"msg":"GET /a?token=x&n=1 failed"},"ts":1709632800000}` + "\n"}, "",
			list{"dwd_error_log user_id,msg: a=b|GET /a?token=REDACTED&n=1 failed"}},
		{"an e-mail address as a campaign's term", list{event(`"user":"u","url":"/a","utm_source":"news","utm_term":"jo@example.com"`)}, "", list{visits + "source,term: news|REDACTED"}},
		{"--redact", list{requests("/a?Card-No=4111")}, "--redact card_no", list{views + "request: /a?Card-No=REDACTED"}},
		{"a parameter that --uid names", list{requests("/a?token=x", "/a?token=y")}, "--uid query:token", list{visits + "uid: x; y"}},
	} {
		t.Run(c.name, func(t *testing.T) { c.check(t, "text") })
	}
}
