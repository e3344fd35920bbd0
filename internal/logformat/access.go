package logformat

import (
	"bytes"
	"encoding/hex"
	"slices"

	"github.com/clickmill/clickmill/internal/bytesutil"
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/urls"
)

// buildRequest fills in what only the records of access logs have.
func (b *recordBuilder) buildRequest(line []byte, r *model.Record) error {
	switch status := b.get(roleStatus); {
	case hasExportedValue(status):
		r.Status = parseInteger(status)
		if r.Status < 0 || r.Status > 999 {
			return b.rejectField("the status is not a number of three digits", line, status)
		}
	case status != nil:
		r.Status = model.Dash
	}
	switch size := b.get(roleBytes); {
	case hasExportedValue(size):
		r.Bytes = parseInteger(size)
		if r.Bytes < 0 {
			return b.rejectField("the size is not a number", line, size)
		}
	case size != nil:
		r.Bytes = 0
	}

	host := b.get(roleHost)
	if urlHost := b.buildTarget(r); urlHost != nil && !hasValue(host) {
		host = urlHost
	}
	if host != nil {
		r.Host = b.hostName(host)
	}
	if b.producer.encodesAgent {
		r.Agent = b.decodeAgent(r.Agent)
	}
	return nil
}

// buildTarget fills in the method and the request. If that is an absolute URL, it returns its host.
func (b *recordBuilder) buildTarget(r *model.Record) (host []byte) {
	requestLine, method, page := b.get(roleRequestLine), b.get(roleMethod), b.get(rolePage)
	mayBePage := method != nil || b.producer.namesItsFields()
	if mayBePage && (bytesutil.HasPrefix(requestLine, "/") || isWebURL(requestLine)) { // some logs call the path alone "request"
		if page == nil {
			page = requestLine
		}
		requestLine = nil
	}
	if requestLine == nil {
		r.HasMethod = method != nil
		r.Method = method
		host, page = b.splitURL(page)
		r.Request = b.withQuery(page)
		return host
	}

	r.HasMethod = true
	r.Method, r.Request = splitRequestLine(requestLine)
	if bytesutil.HasPrefix(r.Request, "/") {
		return nil
	}
	// From any other producer, an absolute URL asks the server to act as a proxy, and stays as logged.
	host, path := b.splitURL(r.Request)
	if b.producer.absoluteURLs {
		r.Request = path
	}
	return host
}

// splitRequestLine returns the method, and the rest without the protocol.
func splitRequestLine(line []byte) (method, request []byte) {
	space := bytes.IndexByte(line, ' ')
	if space < 0 {
		return nil, line
	}
	end := len(line)
	switch {
	case end >= 9 && string(line[end-9:end-3]) == " HTTP/" && bytesutil.IsDigit(line[end-3]) && line[end-2] == '.' && bytesutil.IsDigit(line[end-1]):
		end -= len(" HTTP/1.1")
	case end >= 7 && string(line[end-7:end-1]) == " HTTP/" && bytesutil.IsDigit(line[end-1]):
		end -= len(" HTTP/2")
	}
	return line[:space], line[min(space+1, end):end]
}

func isWebURL(text []byte) bool {
	return bytesutil.HasPrefix(text, "https://") || bytesutil.HasPrefix(text, "http://")
}

// splitURL returns the host, and the path and query, of an absolute URL. Anything else is all path.
func (b *recordBuilder) splitURL(url []byte) (host, path []byte) {
	host, path = urls.CutHost(url)
	switch {
	case host == nil:
		return nil, url
	case bytesutil.HasPrefix(path, "/"):
		return host, path
	default:
		return host, b.join(nil, "/", path)
	}
}

// withQuery adds the query to a page, where a log has it in a field of its own.
func (b *recordBuilder) withQuery(page []byte) []byte {
	query := b.get(roleQuery)
	if !hasExportedValue(query) || bytes.IndexByte(page, '?') >= 0 {
		return page
	}
	return b.join(page, "?", bytes.TrimPrefix(query, []byte("?")))
}

// hostName returns host in lower case, with no port.
func (b *recordBuilder) hostName(host []byte) []byte {
	host = withoutPort(host)
	if !slices.ContainsFunc(host, bytesutil.IsUpper) {
		return host
	}
	lowered := b.join(host, "", nil)
	for i, c := range lowered {
		lowered[i] = bytesutil.Lower(c)
	}
	return lowered
}

// decodeAgent restores the spaces that IIS logs as +, and CloudFront as %20 or, in older logs, %2520.
func (b *recordBuilder) decodeAgent(agent []byte) []byte {
	switch {
	case bytes.IndexByte(agent, ' ') >= 0 || len(agent) == 0:
		return agent
	case bytes.Contains(agent, []byte("%2520")):
		return b.percentDecode(b.percentDecode(agent))
	case bytes.Contains(agent, []byte("%20")):
		return b.percentDecode(agent)
	}
	decoded := b.join(agent, "", nil)
	for i, c := range decoded {
		// The second of two is a real one, as in the "; +https://…" of crawlers.
		if c == '+' && (i == 0 || decoded[i-1] != ' ') {
			decoded[i] = ' '
		}
	}
	return b.percentDecode(decoded)
}

// percentDecode decodes each %XX, and leaves any other percent sign.
func (b *recordBuilder) percentDecode(text []byte) []byte {
	percent := bytes.IndexByte(text, '%')
	if percent < 0 {
		return text
	}
	start := len(b.buf)
	for percent >= 0 && percent+len("%XX") <= len(text) {
		b.buf = append(b.buf, text[:percent+1]...)
		text = text[percent+1:]
		var decoded [1]byte
		if _, err := hex.Decode(decoded[:], text[:2]); err == nil {
			b.buf[len(b.buf)-1] = decoded[0]
			text = text[2:]
		}
		percent = bytes.IndexByte(text, '%')
	}
	b.buf = append(b.buf, text...)
	return b.buf[start:]
}

// isHTTPStatus reports whether text is a status that a server may answer with.
func isHTTPStatus(text []byte) bool {
	status := parseInteger(text)
	return status >= 100 && status <= 599
}

// isRequest decides between the two readings of a line from an unknown producer. A line
// with an HTTP status is a request, unless it has an event's type and lacks a request's other marks.
func isRequest(asRequest, asEvent *recordBuilder) bool {
	if !asRequest.hasAny(rolePage, roleRequestLine) || !isHTTPStatus(asRequest.get(roleStatus)) {
		return false
	}
	if !asEvent.hasAny(roleEvent) || asRequest.given[roleStatus] != "" {
		return true
	}
	return asEvent.given[roleEvent] == "" && asRequest.hasAny(roleMethod, roleRequestLine) && asRequest.hasAny(roleAddr, roleForwarded)
}
