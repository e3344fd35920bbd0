package source

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const wrapperTime = "2024-03-05T10:00:00.123456789Z"

func quoted(text string) string {
	encoded, _ := json.Marshal(text)
	return string(encoded)
}

func cri(streamAndTag, text string) string {
	return wrapperTime + " " + streamAndTag + " " + text + "\n"
}

func docker(stream, text string) string {
	return `{"log":` + quoted(text) + `,"stream":"` + stream + `","time":"` + wrapperTime + `"}` + "\n"
}

func prefixed(prefix string) func(string) string {
	return func(text string) string { return prefix + text + "\n" }
}

func inJSON(before, after string) func(string) string {
	return func(text string) string { return before + quoted(text) + after + "\n" }
}

// wrappings are keyed by the layers that they must be found as, and after a colon what tells them apart.
var wrappings = map[string]func(string) string{
	"CRI":                                    prefixed(wrapperTime + " stdout F "),
	"Docker json-file":                       func(text string) string { return docker("stdout", text+"\n") },
	"Docker json-file: with a terminal":      func(text string) string { return docker("stdout", text+"\r\n") },
	"Docker Compose":                         prefixed("web-1  | "),
	"Docker Compose: in colour":              prefixed("\x1B[36mweb_1  |\x1B[0m "),
	"Docker Compose, timestamp":              prefixed("web-1  | " + wrapperTime + " "),
	"timestamp":                              prefixed(wrapperTime + " "),
	"syslog: RFC 3164":                       prefixed("Mar  5 10:00:00 web01 nginx: "),
	"syslog: as sent":                        prefixed("<190>Mar  5 10:00:00 nginx[7]: "),
	"syslog: rsyslog's files":                prefixed("2024-03-05T11:00:00.123456+01:00 web01 nginx[7]: "),
	"syslog: Fastly":                         prefixed("<134>2024-03-05T10:00:00Z cache-fra19 s3logs[7]: "),
	"syslog: RFC 5424":                       prefixed("<134>1 2024-03-05T10:00:00Z web01 nginx 7 - - "),
	"syslog: structured data":                prefixed(`99 <134>1 2024-03-05T10:00:00Z web01 nginx - - [a@1 x="]\""][b y="1"] `),
	"grep":                                   prefixed("logs/access.log.1:"),
	"grep: with line numbers":                prefixed("access_log:17:"),
	"grep, CRI":                              prefixed("0.log:" + wrapperTime + " stdout F "),
	"JSON with the line in message":          inJSON(`{"@timestamp":"`+wrapperTime+`","type":"log","log":{"offset":1},"message":`, "}"),
	"JSON with the line in log":              inJSON(`{"log":`, `,"stream":"stdout","kubernetes":{"pod_name":"web"}}`),
	"Fluentd, JSON with the line in message": inJSON("2024-03-05T10:00:00Z\tweb.access\t"+`{"message":`, "}"),
}

func wrapAll(wrap func(string) string, log string) string {
	var wrapped strings.Builder
	for line := range strings.Lines(log) {
		wrapped.WriteString(wrap(strings.TrimSuffix(line, "\n")))
	}
	return wrapped.String()
}

// recordsOf returns every field of the records in a file, and fails if a line is rejected.
func recordsOf(t *testing.T, data string) (records []string, reading Reading) {
	t.Helper()
	reading, err := newTestReader().Read(t.Context(), Split{File: save(t, "log", data)}, func(line *Line) error {
		if line.Reject != nil {
			t.Errorf("%s: %q", line.Reject.Reason, line.Text)
		}
		if line.Record != nil {
			records = append(records, fmt.Sprintf("%v", *line.Record))
		}
		return nil
	})
	must(t, err)
	return records, reading
}

// savings are ways in which Windows and editors store a text.
var savings = map[string]func(string) string{
	"as it is":         func(text string) string { return text },
	"CRLF and a BOM":   func(text string) string { return "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n") },
	"CR":               func(text string) string { return strings.ReplaceAll(text, "\n", "\r") },
	"no final newline": func(text string) string { return strings.TrimSuffix(text, "\n") },
	"UTF-16": func(text string) string {
		data, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		return data
	},
}

func TestEveryWrapperAroundEveryKindOfLog(t *testing.T) {
	for format, log := range map[string]string{
		"combined": logLine("/a") + strings.Replace(logLine("/b"), "192.0.2.1", "2001:db8::", 1),
		"ELB":      strings.Repeat(`2024-03-05T10:00:00.1Z lb 192.0.2.1:9 10.0.0.1:80 0.1 0.1 0.1 200 200 0 29 "GET http://example.com:80/a HTTP/1.1" "curl/8" - -`+"\n", 2),
		"JSON":     strings.Repeat(`{"ts":"2024-03-05 09:00:00","user_id":"u","url":"/a","message":"hello: you"}`+"\n", 2),
		"CSV":      "uid,time,url\n1,2024-03-05 10:00,/a\n2,2024-03-05 10:00,/b\n",
		"W3C":      "#Fields: date time c-ip cs-uri-stem\n2024-03-05 10:00:00 192.0.2.1 /a\n2024-03-05 10:00:00 192.0.2.1 /b\n",
	} {
		want, plain := recordsOf(t, log)
		expect(t, format+": records", len(want), 2)
		expect(t, format+": layers", len(plain.Layers), 0)
		for name, wrap := range wrappings {
			got, reading := recordsOf(t, wrapAll(wrap, log))
			expect(t, format+" in "+name, got, want)
			layers, _, _ := strings.Cut(name, ":")
			expect(t, format+" in "+name, strings.Join(reading.Layers, ", "), layers)
		}
	}
}

func TestWrappedLinesAsPeopleSaveThem(t *testing.T) {
	log, _ := numberedLog(2)
	want, _ := recordsOf(t, log)
	for name, wrap := range wrappings {
		for way, saveAs := range savings {
			got, _ := recordsOf(t, saveAs(wrapAll(wrap, log)))
			expect(t, name+", "+way, got, want)
		}
	}
}

func TestWhatOnlyLooksWrapped(t *testing.T) {
	for name, log := range map[string]string{
		"a virtual host and port": "example.com:443 " + logLine("/a"),
		"an IPv6 client":          strings.Replace(logLine("/a"), "192.0.2.1", "2001:db8::1", 1),
		"a table with bars":       "uid | time | url\nu1 | 2024-03-05 10:00 | /a\n",
		"a table with JSON":       "time\turl\tproperties\n2024-03-05T10:00:00Z\t/a\t{\"type\":\"x\"}\n",
		"a chat event":            `{"ts":1709632800,"user_id":"u","url":"/a","message":` + quoted(`{"ts":1709632800,"type":"text"}`) + "}\n",
	} {
		outcomes, reading := readData(t, log)
		expect(t, name, outcomes[len(outcomes)-1], "/a")
		expect(t, name+": layers", len(reading.Layers), 0)
	}
}

func TestMessagesAreSkippedAndDamagedRecordsRejected(t *testing.T) {
	request := strings.TrimSpace(logLine("/a"))
	messages := strings.Repeat("/docker-entrypoint.sh: Configuration complete; ready for start up\n", 20) +
		"Listening on http://0.0.0.0:3000\n" +
		`2024/03/05 10:00:00 [error] 29#29: *1 open() failed, client: 192.0.2.1, request: "GET /x HTTP/1.1"` + "\n" +
		`{"level":"info","msg":"serving"}` + "\n"
	skips := strings.Fields(strings.Repeat(skipped+" ", 23))
	for _, name := range []string{"CRI", "Docker json-file", "Docker Compose", "Docker Compose, timestamp", "timestamp", "syslog: RFC 3164"} {
		outcomes, _ := readData(t, wrapAll(wrappings[name], messages+request+"\n"+request[:30]+"\n"+request[20:]+"\n192.0.\n2001:db\n"))
		expect(t, name, outcomes, append(skips, "/a", rejected, rejected, rejected, rejected))
	}
	for name, c := range map[string]struct {
		log  string
		want []string
	}{
		"a container that has only started": {wrapAll(wrappings["CRI"], messages), skips},
		"a container's unknown format":      {cri("stdout F", "10:00 GET /a 200"), []string{rejected}},
		"a syslog with no requests":         {"Mar  5 10:00:00 web01 cron[1]: Started\n", []string{rejected}},
		"stderr":                            {cri("stderr F", request) + cri("stdout F", request), []string{skipped, "/a"}},
		"Docker's stderr":                   {docker("stderr", request+"\n") + docker("stdout", request+"\n"), []string{skipped, "/a"}},
		"requests on stderr alone":          {cri("stdout F", "Starting") + cri("stderr F", request), []string{skipped, "/a"}},
		"other services": {"Attaching to web-1, app-1\nweb-1  | " + request + "\napp-1  | Started GET \"/a\"\napp-1 exited with code 0\n",
			[]string{skipped, "/a", skipped, skipped}},
	} {
		outcomes, _ := readData(t, c.log)
		expect(t, name, outcomes, c.want)
	}
}

func TestTheWrappersTimeStandsInForAMissingOne(t *testing.T) {
	const record = `"user_id":"u","url":"/a"}` + "\n"
	want, _ := recordsOf(t, `{"time":"2024-03-05T10:00:07Z",`+record)
	got, _ := recordsOf(t, "2024-03-05T10:00:07Z\tapp.events\t{"+record)
	expect(t, "records", got, want)
}

func TestPartialLinesAreJoined(t *testing.T) {
	line := strings.TrimSpace(logLine("/b"))
	for name, c := range map[string]struct{ whole, first, rest string }{
		"CRI":    {cri("stdout F", line), cri("stdout P", line[:20]) + cri("stderr F", "oops"), cri("stdout P", line[20:50]) + cri("stdout F", line[50:])},
		"Docker": {docker("stdout", line+"\n"), docker("stdout", line[:20]) + docker("stderr", "oops\n"), docker("stdout", line[20:50]) + docker("stdout", line[50:]+"\n")},
	} {
		log := c.whole + c.first + c.rest + c.first + c.rest + c.whole
		want := []string{"/b", "/b", "/b", "/b"}
		file := save(t, "log", log)
		reader := newTestReader()
		for _, size := range []int64{file.Size, 33, 100} {
			expect(t, fmt.Sprint(name, " in splits of ", size), readInSplits(t, reader, file, size), want)
		}
		for way, saveAs := range savings {
			outcomes, _ := readData(t, saveAs(log))
			expect(t, name+", "+way, outcomes, want)
		}

		// The parts that have been written are the tail, and are read again when the rest has come.
		_, reading := readData(t, c.whole+c.first)
		expect(t, name+": end of the body", reading.Body.To, int64(len(c.whole)))
		outcomes, _ := read(t, reader, Split{File: file, From: reading.Body.To, Lines: 1})
		expect(t, name+": after growth", outcomes, want[1:])
	}
}

// Redaction needs the columns to know that a rejected line may hold a secret.
func TestAWrappedRejectKeepsItsColumns(t *testing.T) {
	wrap := wrappings["CRI"]
	data := wrap("ts,url,password") + wrap("1709632800,/a,x") + wrap("yesterday,/b,hunter2")
	var columns []string
	_, err := newTestReader().Read(t.Context(), Split{File: save(t, "log", data)}, func(line *Line) error {
		if line.Reject != nil {
			columns = line.Reject.Columns
		}
		return nil
	})
	must(t, err)
	expect(t, "columns", columns, []string{"ts", "url", "password"})
}
