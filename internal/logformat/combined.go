package logformat

import (
	"bytes"
	"slices"

	"github.com/clickmill/clickmill/internal/model"
)

// The parts of the common log format and of the formats that extend it. Each
// line has the parts that it has, so they may mix in a file.
var (
	commonPart   = mustCompile(`$remote_addr $ident $remote_user [$time_local] "$request" $status $body_bytes_sent`)
	combinedPart = mustCompile(`$http_referer" "$http_user_agent"`)
	ingressPart  = mustCompile(`$request_length $request_time [$proxy_upstream_name] [$proxy_alternative_upstream_name] ` +
		`$upstream_addr $upstream_response_length $upstream_response_time $upstream_status $req_id`)

	combinedNames = slices.Concat([]string{"server_name"}, commonPart.names(), combinedPart.names(),
		[]string{"http_x_forwarded_for"}, ingressPart.names())

	// oldIngress is what ingress-nginx wrote up to version 0.25.
	oldIngress = mustCompile(`$remote_addr - [$proxy_add_x_forwarded_for] - $remote_user [$time_local] "$request" ` +
		`$status $body_bytes_sent "$http_referer" "$http_user_agent"`)
)

// The cells of combinedNames.
const (
	cellVirtualHost = 1
	cellAddr        = 2
	cellIdent       = 3
	cellUser        = 4
	cellReferer     = 9
	cellAgent       = 10
	cellForwarded   = 11
	cellIngress     = 12
)

// combinedParser reads common and combined logs, with or without a leading
// virtual host and trailing fields: nginx's main and ingress-nginx among them.
type combinedParser struct {
	row
	trailing []byte // what followed the known fields of the last line
}

func openCombined(c *config) lineParser { return &combinedParser{row: newRow(c, c.combined)} }

// Info names the format after the last line parsed, which at first is a line of the file's head.
func (p *combinedParser) Info() Info {
	name, shown := "combined", *p.layout
	for role, cell := range shown.role {
		if p.cells[cellAddr] != nil && p.cells[cell] == nil {
			shown.role[role] = 0
		}
	}
	_, notIngress := ingressPart.scan(p.trailing, 0, make([][]byte, len(ingressPart.steps)))
	switch {
	case !shown.has(roleAgent):
		name = "common"
	case notIngress == "":
		name, shown.role[roleForwarded] = "ingress-nginx", 0
	case hasPrefix(p.trailing, `"`):
		name = "nginx main"
	}
	if shown.has(roleHost) {
		name += " with virtual host"
	}
	info := shown.info(name, p.extra)
	info.Splittable, info.Verbatim = true, true
	return info
}

func (p *combinedParser) Parse(line []byte, r *model.Record) error {
	if isComment(line) {
		return ErrSkip
	}
	p.buf = p.buf[:0]
	cells := p.cells[:cellIngress]
	cells[cellVirtualHost], cells[cellIdent] = nil, nil
	start := 0
	for start < len(line) && (line[start] == ' ' || line[start] == '\t') {
		start++
	}
	pos, fault := commonPart.scan(line, start, cells[cellAddr:])
	if second := cells[cellIdent]; len(second) > 1 && isAddress(second) {
		host := cells[cellAddr]
		pos, fault = commonPart.scan(line, start+len(host)+1, cells[cellAddr:])
		cells[cellVirtualHost] = host
	}
	if fault != "" {
		return p.reject(fault, pos)
	}
	// Read as a user's name, the fields of a longer format would make all visitors one.
	if user := cells[cellUser]; len(user) > 2 && (hasPrefix(user, "- ") || hasSuffix(user, " -")) {
		return p.rejectCell("there are more fields before the time than the combined format has", line, user)
	}

	if at := secondRequest(line); at >= 0 {
		return p.reject("two lines have run together, with no line break between them", at)
	}

	cells[cellReferer], cells[cellAgent], cells[cellForwarded] = nil, nil, nil
	if hasPrefix(line[pos:], ` "`) {
		end, fault := combinedPart.scan(line, pos+len(` "`), cells[cellReferer:])
		switch {
		case fault == "":
			pos = end
		case cells[cellReferer] != nil || nextQuote(line, pos+len(` "`)) < 0:
			return p.reject(fault, end)
		}
	}
	if p.trailing = nil; pos < len(line) {
		p.trailing = bytes.TrimLeft(line[pos:], " \t")
		cells[cellForwarded] = firstField(p.trailing)
	}
	if len(p.extra) > 0 {
		if _, fault := ingressPart.scan(p.trailing, 0, p.cells[cellIngress:]); fault != "" {
			clear(p.cells[cellIngress:])
		}
	}
	return p.fillAccess(line, r)
}

// secondRequest returns where a line has a time and a request line once more, or -1.
// No client can send that, as servers escape its quote.
func secondRequest(line []byte) int {
	const timeSize = len("05/Mar/2024:10:00:00 +0000")
	for end, times := 0, 0; ; end++ {
		n := bytes.IndexByte(line[end:], ']')
		if n < 0 {
			return -1
		}
		if end += n; end > timeSize && line[end-timeSize-1] == '[' && startsWithDay(line[end-timeSize:]) && hasPrefix(line[end:], `] "`) {
			if times++; times > 1 && end+3 < len(line) && isLetter(line[end+3]) && bytes.Contains(line[end:], []byte(" HTTP/")) {
				return end - timeSize - 1
			}
		}
	}
}

// isAddress reports whether a field is an IP address, or begins a list of them.
func isAddress(field []byte) bool {
	field, _, _ = bytes.Cut(field, []byte(","))
	_, ok := parseIP(withoutPort(field))
	return ok
}

// firstField returns the first of a line's trailing fields, which is where
// X-Forwarded-For goes. Whatever else it is holds no address, and is ignored.
func firstField(trailing []byte) []byte {
	if hasPrefix(trailing, `"`) {
		if end := nextQuote(trailing, 1); end >= 0 {
			return trailing[1:end]
		}
		return nil
	}
	word := step{shape: shapeWord}
	if n, _ := word.findEnd(trailing); n > 0 {
		return trailing[:n]
	}
	return nil
}
