// Package wrapper takes off what container runtimes, syslog and log shippers put
// around each line, so that the line inside is read as it would be on its own.
package wrapper

import (
	"bytes"
	"net/netip"
	"slices"

	"github.com/clickmill/clickmill/internal/bytesutil"
	"github.com/clickmill/clickmill/internal/logformat"
)

// A line is a log line on its way out of its wrappers, with what they have said of it.
type line struct {
	text      []byte
	wrapper   string // the name of the last wrapper that was taken off
	time      []byte // in ISO 8601, or nil
	program   []byte // the service or syslog tag that wrote it, or nil
	isStderr  bool
	isPartial bool   // the runtime has cut it, and a later line has the rest
	buf       []byte // holds the texts that had to be decoded or joined
}

// A wrapper is one way of wrapping lines.
type wrapper struct {
	// unwrap takes the wrapper off a line. If the line has none, it changes nothing and returns false.
	unwrap func(*line) bool
	// mayBePartial is set if the wrapper cuts long lines. It quickly rules out most lines that are whole.
	mayBePartial func(text []byte) bool
	// ofContainer is set if the lines are a container's output, which may hold nothing but start-up messages.
	ofContainer bool
	// hasMessages is set if a program's messages may stand among the records.
	hasMessages bool
	// isShipper is set for JSON that may as well be an event that has a field of that name.
	isShipper bool
}

// wrappers are tried in this order.
var wrappers = []*wrapper{
	{unwrap: unwrapCRI, mayBePartial: mayBePartialCRI, ofContainer: true, hasMessages: true},
	{unwrap: unwrapDocker, mayBePartial: mayBePartialDocker, ofContainer: true, hasMessages: true},
	{unwrap: unwrapShipper, hasMessages: true, isShipper: true},
	{unwrap: unwrapFluentd},
	{unwrap: unwrapSyslog, hasMessages: true},
	{unwrap: unwrapCompose, ofContainer: true, hasMessages: true},
	{unwrap: unwrapGrep},
}

// unwrapCRI reads what containerd and CRI-O write:
//
//	2024-03-05T10:00:00.123456789Z stdout F the line
func unwrapCRI(l *line) bool {
	time, rest := cutISOTime(l.text)
	isStderr := bytesutil.HasPrefix(rest, " stderr ")
	if time == nil || !isStderr && !bytesutil.HasPrefix(rest, " stdout ") {
		return false
	}
	tags, text := cutWord(rest[len(" stdout "):])
	if len(tags) == 0 || tags[0] != 'F' && tags[0] != 'P' || len(tags) > 1 && tags[1] != ':' {
		return false
	}
	l.wrapper = "CRI"
	l.text = text
	l.time = time
	l.isStderr = isStderr
	l.isPartial = tags[0] == 'P'
	return true
}

func mayBePartialCRI(text []byte) bool {
	_, rest := cutWord(text)
	return len(rest) > len("stdout ") && rest[len("stdout ")] == 'P'
}

// A shippedLine is the members of a JSON object that a wrapper uses. They are still escaped.
type shippedLine struct {
	key          string // of the message
	message      []byte
	time, stream []byte
}

// messageKeys are where shippers put the line, in order of preference. The last
// two are those of journalctl -o json and of Google Cloud Logging.
var messageKeys = []string{"message", "log", "MESSAGE", "textPayload"}

func readShippedLine(text []byte) (s shippedLine, found bool) {
	if !bytesutil.HasPrefix(text, "{") {
		return s, false
	}
	rank := len(messageKeys)
	isWhole := logformat.JSONMembers(text, func(key, value []byte, isString bool) {
		if !isString {
			return
		}
		switch string(key) {
		case "stream":
			s.stream = value
		case "time", "@timestamp", "timestamp", "date":
			s.time = value
		default:
			if i := slices.Index(messageKeys[:rank], string(key)); i >= 0 {
				rank = i
				s.message = value
			}
		}
	})
	if !isWhole || rank == len(messageKeys) {
		return s, false
	}
	s.key = messageKeys[rank]
	return s, true
}

// open puts the message in place of the line. It reports whether the message ended with a newline.
func (s *shippedLine) open(l *line) (isEnded bool) {
	start := len(l.buf)
	l.buf = logformat.AppendUnescaped(l.buf, s.message)
	l.text, isEnded = bytes.CutSuffix(l.buf[start:], []byte("\n"))
	l.isStderr = l.isStderr || string(s.stream) == "stderr"
	if time, rest := cutISOTime(s.time); time != nil && len(rest) == 0 {
		l.time = time
	}
	return isEnded
}

// unwrapDocker reads the files of Docker's json-file driver. Only the last part of a line has the newline:
//
//	{"log":"the line\n","stream":"stdout","time":"2024-03-05T10:00:00.123456789Z"}
func unwrapDocker(l *line) bool {
	s, found := readShippedLine(l.text)
	if !found || s.key != "log" || s.stream == nil {
		return false
	}
	l.wrapper = "Docker json-file"
	l.isPartial = !s.open(l)
	return true
}

func mayBePartialDocker(text []byte) bool {
	end := bytes.Index(text, []byte(`\n","stream":`))
	return end <= 0 || text[end-1] == '\\'
}

// unwrapShipper reads the JSON of Filebeat, Fluent Bit, Vector, Logstash and the like:
//
//	{"@timestamp":"2024-03-05T10:00:00.123Z","message":"the line","host":{"name":"web01"}}
func unwrapShipper(l *line) bool {
	s, found := readShippedLine(l.text)
	if !found {
		return false
	}
	l.wrapper = "JSON with the line in " + s.key
	s.open(l)
	return true
}

// unwrapFluentd reads Fluentd's default for files and S3: a time, a tag and a record, with tabs between them.
func unwrapFluentd(l *line) bool {
	time, rest := cutISOTime(l.text)
	if time == nil || !bytesutil.HasPrefix(rest, "\t") {
		return false
	}
	_, record, _ := bytes.Cut(rest[1:], []byte("\t"))
	if !bytesutil.HasPrefix(record, "{") {
		return false
	}
	l.wrapper = "Fluentd"
	l.text = record
	l.time = time
	return true
}

// unwrapCompose reads the output of docker compose logs, with or without colours:
//
//	web-1  | the line
func unwrapCompose(l *line) bool {
	text := skipColour(l.text)
	service, rest := cutWord(text)
	if len(service) == 0 || slices.ContainsFunc(service, isNotInServiceName) {
		return false
	}
	rest = bytes.TrimLeft(rest, " ")
	switch {
	case bytesutil.HasPrefix(rest, "|"):
		rest = skipColour(rest[1:])
		text = skipColour(bytes.TrimPrefix(rest, []byte(" ")))
	case bytesutil.HasPrefix(text, "Attaching to "), bytesutil.HasPrefix(rest, "exited with code "): // Compose's own lines
		text = nil
	default:
		return false
	}
	l.wrapper = "Docker Compose"
	l.text = text
	l.program = service
	return true
}

func isNotInServiceName(c byte) bool {
	return !bytesutil.IsLetter(c) && !bytesutil.IsDigit(c) && c != '-' && c != '_' && c != '.'
}

// skipColour returns what follows a terminal's colour code, such as ESC[36m.
func skipColour(text []byte) []byte {
	if !bytesutil.HasPrefix(text, "\x1B[") {
		return text
	}
	_, rest, _ := bytes.Cut(text, []byte("m"))
	return rest
}

// unwrapGrep reads what grep prints of several files, with or without line numbers:
//
//	access.log.1:17:the line
func unwrapGrep(l *line) bool {
	colon := bytes.IndexByte(l.text, ':')
	if colon < 0 || !isFileName(l.text[:colon]) {
		return false
	}
	text := l.text[colon+1:]
	digits := countDigits(text)
	switch {
	case bytesutil.HasPrefix(text[digits:], " "): // a virtual host with its port, or a program's message
		return false
	case digits > 0 && bytesutil.HasPrefix(text[digits:], ":") && !beginsWithPublicIPv6(text):
		text = text[digits+1:]
	}
	l.wrapper = "grep"
	l.text = text
	return true
}

func isFileName(name []byte) bool {
	if bytes.ContainsAny(name, " \t\"{[,;|") || !slices.ContainsFunc(name, bytesutil.IsLetter) {
		return false
	}
	return bytes.ContainsAny(name, "./") || bytes.Contains(name, []byte("log"))
}

// publicIPv6 is the range from which public addresses are given out. Their first group can look like a line number.
var publicIPv6 = netip.MustParsePrefix("2000::/3")

func beginsWithPublicIPv6(text []byte) bool {
	word, _ := cutWord(text)
	addr, err := netip.ParseAddr(string(word))
	return err == nil && publicIPv6.Contains(addr)
}
