package logformat

import (
	"bytes"

	"github.com/clickmill/clickmill/internal/model"
)

// fillAccess makes a request of the cells.
func (w *row) fillAccess(line []byte, r *model.Record) error {
	if err := w.fillCommon(line, r); err != nil {
		return err
	}
	if status := w.get(roleStatus); hasValue(status) {
		if r.Status = wholeNumber(status); r.Status < 0 || r.Status > 999 {
			return w.rejectCell("the status is not a number of three digits", line, status)
		}
	} else if status != nil {
		r.Status = model.Dash
	}
	if size := w.get(roleBytes); hasValue(size) {
		if r.Bytes = wholeNumber(size); r.Bytes < 0 {
			return w.rejectCell("the size is not a number", line, size)
		}
	} else if size != nil {
		r.Bytes = 0
	}

	host, method, page := w.get(roleHost), w.get(roleMethod), w.get(rolePage)
	request := w.get(roleRequestLine)
	if page == nil && hasPrefix(request, "/") && method != nil {
		request, page = nil, request // some JSON calls the path alone "request"
	}
	if request != nil {
		r.HasMethod = true
		r.Method, r.Request = splitRequestLine(request)
	} else {
		r.HasMethod, r.Method = method != nil, method
		var site []byte
		if site, r.Request = w.splitURL(page); host == nil {
			host = site
		}
		if query := w.get(roleQuery); hasValue(query) && bytes.IndexByte(r.Request, '?') < 0 {
			r.Request = w.join(r.Request, "?", bytes.TrimPrefix(query, []byte("?")))
		}
	}
	if host != nil {
		r.Host = w.siteName(host)
	}
	return nil
}

// wholeNumber is number, but also takes the 200.0 that data frames make of 200.
func wholeNumber(text []byte) int64 {
	if hasSuffix(text, ".0") {
		text = text[:len(text)-len(".0")]
	}
	return number(text)
}

// splitRequestLine returns the method, and the rest less the protocol.
func splitRequestLine(line []byte) (method, request []byte) {
	space := bytes.IndexByte(line, ' ')
	if space < 0 {
		return nil, line
	}
	end := len(line)
	switch {
	case end >= 9 && string(line[end-9:end-3]) == " HTTP/" && isDigit(line[end-3]) && line[end-2] == '.' && isDigit(line[end-1]):
		end -= 9
	case end >= 7 && string(line[end-7:end-1]) == " HTTP/" && isDigit(line[end-1]):
		end -= 7
	}
	return line[:space], line[min(space+1, end):end]
}

// splitURL returns the host, and the path and query, of an absolute URL.
// Anything else is all path.
func (w *row) splitURL(url []byte) (host, path []byte) {
	scheme := 0
	for scheme < len(url) && isLetter(url[scheme]) {
		scheme++
	}
	if scheme == 0 || !hasPrefix(url[scheme:], "://") {
		return nil, url
	}
	host = url[scheme+len("://"):]
	for i, c := range host {
		if c == '/' {
			return host[:i], host[i:]
		}
		if c == '?' {
			return host[:i], w.join(nil, "/", host[i:])
		}
	}
	return host, w.join(nil, "/", nil)
}

// siteName returns host in lower case, with no port.
func (w *row) siteName(host []byte) []byte {
	host = withoutPort(host)
	for i, c := range host {
		if c-'A' < 26 {
			host = w.join(host, "", nil)
			for ; i < len(host); i++ {
				if host[i]-'A' < 26 {
					host[i] |= 0x20
				}
			}
			break
		}
	}
	return host
}
