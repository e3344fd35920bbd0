package logformat

import (
	"bytes"
	"strings"

	"github.com/clickmill/clickmill/internal/model"
)

const (
	cookiePrefix  = "cookie:"
	byteOrderMark = "\uFEFF"
)

// A row is the part that all parsers share. A parser cuts its line into cells,
// and the row makes a record of them.
type row struct {
	*config
	newline  byte
	layout   *layout
	cells    [][]byte
	times    timeReader
	buf      []byte // texts that are not in the line as they stand
	cleaner  model.Cleaner
	rejected Reject
}

func newRow(c *config, l *layout) row {
	w := row{config: c, newline: '\n', times: timeReader{format: c.timeFormat}}
	w.setLayout(l)
	return w
}

func (w *row) setLayout(l *layout) { w.layout, w.cells = l, make([][]byte, len(l.names)+1) }

func (w *row) base() *row { return w }

// End implements Parser for formats with a record on each line.
func (w *row) End(data []byte, _ bool) int { return bytes.IndexByte(data, w.newline) }

func (w *row) get(r role) []byte { return w.cells[w.layout.role[r]] }

func (w *row) hasAny(a, b role) bool { return w.get(a) != nil || w.get(b) != nil }

func (w *row) reject(reason string, at int) error {
	w.rejected = Reject{reason, at}
	return &w.rejected
}

// rejectCell rejects line at the place of one of its cells.
func (w *row) rejectCell(reason string, line, cell []byte) error {
	at := cap(line) - cap(cell)
	if at < 0 || at >= len(line) || cap(cell) == 0 || &line[at] != &cell[:1][0] {
		at = 0 // the cell was decoded, or is absent
	}
	return w.reject(reason, at)
}

// join returns the texts end to end. The result holds until buf is emptied for the next line.
func (w *row) join(first []byte, between string, second []byte) []byte {
	start := len(w.buf)
	w.buf = append(append(append(w.buf, first...), between...), second...)
	return w.buf[start:]
}

// fillCommon resets r and fills in what access logs and event logs have alike.
func (w *row) fillCommon(line []byte, r *model.Record) error {
	r.Reset()
	when, date := w.get(roleTime), w.get(roleDate)
	text := when
	switch {
	case when == nil:
		text, when = date, date
	case date != nil && isTimeOfDay(when):
		text = w.join(withoutMidnight(date), " ", when)
	}
	var err error
	if r.Stamp, err = w.stamp(text, line, when); err != nil {
		return err
	}
	if w.times.dateOnly && w.get(roleTime) == nil {
		return w.rejectCell("there is a date, but no field is known as the time of day: name it with --field time=NAME", line, date)
	}
	r.Addr = w.proxies.client(w.get(roleAddr), w.get(roleForwarded))
	r.User, r.Referer, r.Agent = w.get(roleUser), w.get(roleReferer), w.get(roleAgent)
	for _, cell := range w.layout.otherUsers {
		if !hasValue(r.User) && hasValue(w.cells[cell]) {
			r.User = w.cells[cell]
		}
	}
	if len(w.extra) > 0 {
		r.Extra = w.extraFields()
	}
	return nil
}

// stamp reads a time that stands in line at cell.
func (w *row) stamp(text, line, cell []byte) (model.Stamp, error) {
	stamp, fault := w.times.read(text)
	switch fault {
	case "":
		return stamp, nil
	case faultAmbiguous:
		return stamp, model.Refusef("in the time %q, day and month could be swapped: give their order, "+
			"as in --time-format '%%d/%%m/%%Y %%H:%%M:%%S' or --time-format '%%m/%%d/%%Y %%H:%%M:%%S'; "+
			"if the year comes first, --time-format '%%y-%%m-%%d %%H:%%M:%%S'", text)
	default:
		return stamp, w.rejectCell(fault, line, cell)
	}
}

// fillEvent makes an event of the cells.
func (w *row) fillEvent(line []byte, r *model.Record) error {
	err := w.fillCommon(line, r)
	if err != nil {
		return err
	}
	r.Kind = model.EventLog
	r.Request, r.Event, r.Session = w.get(rolePage), w.get(roleEvent), w.get(roleSession)
	if received := w.get(roleReceived); hasValue(received) {
		r.Received, err = w.stamp(received, line, received)
	}
	return err
}

func (w *row) extraFields() []byte {
	w.cleaner.Reset()
	start := len(w.buf)
	for i, name := range w.extra {
		value := w.cells[w.layout.extra[i]]
		if wanted, ok := strings.CutPrefix(name, cookiePrefix); ok && value == nil {
			value = cookie(w.get(roleCookies), wanted)
		}
		if value != nil {
			w.buf = model.AppendExtra(w.buf, name, w.cleaner.Text(value))
		}
	}
	return w.buf[start:]
}

// cookie returns the value of the named cookie in a Cookie header, or nil.
func cookie(header []byte, name string) []byte {
	for pair := range bytes.SplitSeq(header, []byte(";")) {
		// IIS and CloudFront each spell the space after a semicolon in their own way.
		for _, space := range [...]string{" ", "+", "%20", "%2520"} {
			if hasPrefix(pair, space) {
				pair = pair[len(space):]
			}
		}
		if key, value, ok := bytes.Cut(pair, []byte("=")); ok && string(key) == name {
			return value
		}
	}
	return nil
}

func hasValue(text []byte) bool { return len(text) > 1 || len(text) == 1 && text[0] != '-' }

func hasPrefix(text []byte, prefix string) bool {
	return len(text) >= len(prefix) && string(text[:len(prefix)]) == prefix
}

func hasSuffix(text []byte, suffix string) bool {
	return len(text) >= len(suffix) && string(text[len(text)-len(suffix):]) == suffix
}

func isDigit(c byte) bool  { return c-'0' < 10 }
func isLetter(c byte) bool { return c|0x20-'a' < 26 }

// number returns the value of up to 18 digits, or -1 for any other text.
func number(text []byte) int64 {
	if len(text) == 0 || len(text) > 18 {
		return -1
	}
	var n int64
	for _, c := range text {
		if !isDigit(c) {
			return -1
		}
		n = n*10 + int64(c-'0')
	}
	return n
}
