package logformat

import (
	"bytes"
	"slices"

	"github.com/clickmill/clickmill/internal/bytesutil"
	"github.com/clickmill/clickmill/internal/model"
)

// The parts of the common log format, and of the formats that extend it.
// They are optional in each line, so the formats may mix in a file.
var (
	commonPart   = mustCompile(`$remote_addr $ident $remote_user [$time_local] "$request" $status $body_bytes_sent`)
	combinedPart = mustCompile(`$http_referer" "$http_user_agent"`)
	ingressPart  = mustCompile(`$request_length $request_time [$proxy_upstream_name] [$proxy_alternative_upstream_name] ` +
		`$upstream_addr $upstream_response_length $upstream_response_time $upstream_status $req_id`).withMoreFields()
)

func combinedNames() []string {
	return slices.Concat([]string{"server_name"}, commonPart.names(), combinedPart.names(),
		[]string{"http_x_forwarded_for"}, ingressPart.names())
}

// The numbers of some of the fields in combinedNames.
const (
	fieldVirtualHost = 1
	fieldAddr        = 2
	fieldIdent       = 3
	fieldUser        = 4
	fieldReferer     = 9
	fieldAgent       = 10
	fieldForwarded   = 11
	fieldIngress     = 12 // the first of ingressPart
	fieldRequestTime = 13
)

// A combinedParser reads common and combined logs, with or without a leading field
// and trailing fields. nginx's main format and that of ingress-nginx are among them.
type combinedParser struct {
	recordBuilder
	// A line with no trailing fields is read with a layout that lacks them, and so does not pay for them.
	shortLayout, fullLayout *layout

	// These describe the last line.
	trailing  []byte // what followed the agent
	isIngress bool
}

func newCombinedParser(f *format) lineParser {
	full := f.fixedLayout(combinedNames)
	short := *full
	if f.given == [roleCount]string{} { // otherwise --field may have given these roles to other fields
		short.attributes, short.contested = nil, nil
	}
	return &combinedParser{recordBuilder: newRecordBuilder(f, full), shortLayout: &short, fullLayout: full}
}

// Info names the format after the last line parsed, which at first is a line of the file's head.
func (p *combinedParser) Info() Info {
	name := "combined"
	parsedAny := p.fields[fieldAddr] != nil
	switch {
	case parsedAny && !p.hasAny(roleAgent):
		name = "common"
	case p.isIngress:
		name = "ingress-nginx"
	case bytesutil.HasPrefix(p.trailing, `"`):
		name = "nginx main"
	}
	if p.hasAny(roleHost) {
		name += " with virtual host"
	}
	info := p.info(name)
	info.Splittable, info.Verbatim = true, true
	if parsedAny {
		info.NoReferer = !p.hasAny(roleReferer)
		info.Mapping = slices.DeleteFunc(info.Mapping, func(pair [2]string) bool { return !p.hasAny(roleNamed(pair[0])) })
	}
	return info
}

func (p *combinedParser) Parse(line []byte, r *model.Record) error {
	if isComment(line) {
		return ErrSkip
	}
	p.beginLine()
	pos, err := p.scanCommonPart(line)
	if err != nil {
		return err
	}
	if at := secondRequest(line); at >= 0 {
		return p.reject("two lines have run together, with no line break between them", at)
	}
	if pos, err = p.scanCombinedPart(line, pos); err != nil {
		return err
	}
	if p.trailing != nil || p.layout != p.shortLayout {
		p.forgetTrailing()
	}
	if pos < len(line) {
		p.scanTrailing(bytes.TrimLeft(line[pos:], " \t"))
	}
	return p.build(line, r)
}

// scanCommonPart reads the fields up to the size, and returns where they end.
func (p *combinedParser) scanCommonPart(line []byte) (end int, err error) {
	fields := p.fields[:fieldIngress]
	fields[fieldVirtualHost], fields[fieldIdent], fields[fieldForwarded] = nil, nil, nil
	start := 0
	for start < len(line) && (line[start] == ' ' || line[start] == '\t') {
		start++
	}
	end, reason := commonPart.scan(line, start, fields[fieldAddr:])
	if len(fields[fieldIdent]) > 1 {
		if isAddress(fields[fieldIdent]) { // so the line has a field before the peer
			leading := fields[fieldAddr]
			end, reason = commonPart.scan(line, start+len(leading)+1, fields[fieldAddr:])
			p.setLeadingField(leading)
		}
		if string(fields[fieldIdent]) == `"-"` { // Fastly quotes these two
			fields[fieldIdent] = dash
			fields[fieldUser] = unquote(fields[fieldUser])
		}
	}
	if reason != "" {
		return end, p.reject(reason, end)
	}
	// Read as a user's name, the fields of a longer format would make all visitors one.
	if user := fields[fieldUser]; len(user) > 2 && (bytesutil.HasPrefix(user, "- ") || bytesutil.HasSuffix(user, " -")) {
		return end, p.rejectField("there are more fields before the time than the combined format has", line, user)
	}
	return end, nil
}

// setLeadingField takes the field before the peer as X-Forwarded-For or as the virtual host.
func (p *combinedParser) setLeadingField(field []byte) {
	value := unquote(field)
	isForwarded := !hasValue(value) || bytes.IndexByte(value, ',') >= 0
	if !isForwarded && listsAddresses(value) {
		// One address could be the server's own. It is a client's if it is quoted, or comes by way of a proxy.
		viaProxy := p.isTrustedPeer(withoutPort(p.fields[fieldAddr])) && !p.isTrustedPeer(value)
		isForwarded = isQuoted(field) || viaProxy
	}
	if isForwarded {
		p.fields[fieldForwarded] = value
	} else {
		p.fields[fieldVirtualHost] = value
	}
}

// scanCombinedPart reads the referer and the agent, if the line has them at pos, and returns where they end.
func (p *combinedParser) scanCombinedPart(line []byte, pos int) (end int, err error) {
	p.fields[fieldReferer], p.fields[fieldAgent] = nil, nil
	if !bytesutil.HasPrefix(line[pos:], ` "`) {
		return pos, nil
	}
	start := pos + len(` "`)
	end, reason := combinedPart.scan(line, start, p.fields[fieldReferer:])
	if reason == "" {
		return end, nil
	}
	if isCutShort := p.fields[fieldReferer] != nil || nextQuote(line, start) < 0; isCutShort {
		return end, p.reject(reason, end)
	}
	return pos, nil // a common line, with one quoted trailing field
}

func (p *combinedParser) forgetTrailing() {
	p.trailing, p.isIngress = nil, false
	p.layout = p.shortLayout
	p.source[roleDuration] = p.layout.best[roleDuration]
	clear(p.fields[fieldIngress:])
}

// scanTrailing looks among the trailing fields for ingress-nginx's, for the request's time and for X-Forwarded-For.
func (p *combinedParser) scanTrailing(trailing []byte) {
	p.trailing = trailing
	if len(trailing) > 0 && bytesutil.IsDigit(trailing[0]) {
		trailing = p.scanIngress(trailing)
	}
	for position := 0; len(trailing) > 0; position++ {
		var name, value []byte
		name, value, trailing = cutTrailingField(trailing)
		switch string(name) {
		case "rt", "request_time":
			p.fields[fieldRequestTime] = value
			p.layout = p.fullLayout
		default:
			p.takeIfForwarded(value, position == 0)
		}
	}
}

// scanIngress reads the fields of ingress-nginx, if trailing begins with them, and returns the text that is left.
func (p *combinedParser) scanIngress(trailing []byte) (rest []byte) {
	fields := p.fields[fieldIngress:]
	end, reason := ingressPart.scan(trailing, 0, fields)
	if reason != "" {
		clear(fields)
		return trailing
	}
	p.isIngress = true
	p.layout = p.fullLayout
	return trailing[skipSpaces(trailing, end):]
}

// takeIfForwarded takes the first trailing field that lists addresses as X-Forwarded-For. Where nginx's
// main format does not put it, a list of only private addresses is more likely the server's own.
func (p *combinedParser) takeIfForwarded(value []byte, isFirst bool) {
	if hasValue(p.fields[fieldForwarded]) {
		return
	}
	if isFirst && !hasValue(value) || listsAddresses(value) && (isFirst || p.lastClient(value, false) != nil) {
		p.fields[fieldForwarded] = value
	}
}

// unquotedList finds the end of a word, or of a list such as "a, b".
var unquotedList = templateField{end: endsAtSpace}

// cutTrailingField returns the first field of text, without quotes. A field like rt=0.5 has a name.
func cutTrailingField(text []byte) (name, value, rest []byte) {
	nameSize := 0
	for nameSize < len(text) && (bytesutil.IsLetter(text[nameSize]) || text[nameSize] == '_' || text[nameSize] == '-') {
		nameSize++
	}
	if nameSize > 0 && bytesutil.HasPrefix(text[nameSize:], "=") {
		name, text = text[:nameSize], text[nameSize+1:]
	}
	if bytesutil.HasPrefix(text, `"`) {
		end := nextQuote(text, 1)
		if end < 0 {
			return name, nil, nil
		}
		return name, text[1:end], text[skipSpaces(text, end+1):]
	}
	size := max(unquotedList.wordSize(text), 0)
	return name, text[:size], text[skipSpaces(text, size):]
}

// listsAddresses reports whether an item of a list is an address with no port. An upstream's address has one.
func listsAddresses(list []byte) bool {
	for item := range bytes.SplitSeq(list, []byte(",")) {
		if _, ok := parseIP(item[skipSpaces(item, 0):]); ok {
			return true
		}
	}
	return false
}

// isAddress reports whether a field is an IP address, or begins a list of them.
func isAddress(field []byte) bool {
	field, _, _ = bytes.Cut(field, []byte(","))
	_, ok := parseIP(withoutPort(field))
	return ok
}

// secondRequest returns where a line has a time and a request line for the second time, or -1.
// No client can send that, as servers escape its quote.
func secondRequest(line []byte) int {
	const timeSize = len("05/Mar/2024:10:00:00 +0000")
	seenTime := false
	for end := 0; ; end++ {
		distance := bytes.IndexByte(line[end:], ']')
		if distance < 0 {
			return -1
		}
		end += distance
		start := end - timeSize - 1
		if start < 0 || line[start] != '[' || !startsWithDay(line[start+1:]) || !bytesutil.HasPrefix(line[end:], `] "`) {
			continue
		}
		request := line[end+len(`] "`):]
		if seenTime && len(request) > 0 && bytesutil.IsLetter(request[0]) && bytes.Contains(request, []byte(" HTTP/")) {
			return start
		}
		seenTime = true
	}
}
