package logformat

import (
	"bytes"
	"errors"
	"strings"
	"time"

	"github.com/clickmill/clickmill/internal/bytesutil"
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/urls"
)

var dash = []byte("-")

// A recordBuilder is the part that all parsers share. A parser splits its line
// into fields, and the builder makes a record of them.
type recordBuilder struct {
	*format
	newline byte
	layout  *layout
	fields  [][]byte       // of the current line, by field number
	source  [roleCount]int // the number of the field that fills each role in the current line

	times, receivedTimes timeParser
	// rejectsAmbiguous is set for a file whose dates are mostly unambiguous. In
	// any other file, an ambiguous date stops the run, to ask for --time-format.
	rejectsAmbiguous bool
	latest           int64 // lines up to this instant are known not to lie in the future

	// What a record points to, where that is not the line. All hold until the next line.
	buf        []byte
	attributes model.Attributes
	cleaner    model.Cleaner
	properties propertyWriter
	rejected   Reject
}

func newRecordBuilder(f *format, l *layout) recordBuilder {
	b := recordBuilder{format: f, newline: '\n'}
	b.setTimeFormat(f.timeFormat)
	b.setLayout(l)
	return b
}

func (b *recordBuilder) builder() *recordBuilder { return b }

func (b *recordBuilder) setTimeFormat(f timeFormat) {
	b.times = timeParser{format: f}
	b.receivedTimes = timeParser{format: f}
}

func (b *recordBuilder) setLayout(l *layout) {
	b.layout = l
	b.fields = make([][]byte, len(l.columns))
	b.source = l.best
	b.properties.flatColumns = len(l.columns)
}

// End implements Parser for formats with a record on each line.
func (b *recordBuilder) End(data []byte, _ bool) int { return bytes.IndexByte(data, b.newline) }

// beginLine frees the space that the last record used.
func (b *recordBuilder) beginLine() { b.buf = b.buf[:0] }

// get returns the value of a role in the current line, or nil.
func (b *recordBuilder) get(r role) []byte { return b.fields[b.source[r]] }

// set changes the field that fills a role, if there is one.
func (b *recordBuilder) set(r role, value []byte) {
	if b.source[r] != 0 {
		b.fields[b.source[r]] = value
	}
}

// detail returns one of several fields that a producer declares for roleDetail.
func (b *recordBuilder) detail(name string) []byte {
	for _, c := range b.layout.candidates[roleDetail] {
		if b.layout.columns[c.field].name == name && hasValue(b.fields[c.field]) {
			return b.fields[c.field]
		}
	}
	return nil
}

// hasAny reports whether one of the roles has a field in the current line, even an empty one.
func (b *recordBuilder) hasAny(roles ...role) bool {
	for _, r := range roles {
		if b.get(r) != nil {
			return true
		}
	}
	return false
}

// chooseFields picks a field for each role that several may fill.
func (b *recordBuilder) chooseFields() {
	for _, r := range b.layout.contested {
		b.source[r] = b.choose(b.layout.candidates[r])
	}
}

// choose returns the first of the fields that has a value, else the first that is not NULL, else 0.
func (b *recordBuilder) choose(candidates []candidate) (field int) {
	for _, c := range candidates {
		value := b.fields[c.field]
		if hasExportedValue(value) {
			return c.field
		}
		if value != nil && field == 0 {
			field = c.field
		}
	}
	return field
}

func (b *recordBuilder) reject(reason string, at int) error {
	b.rejected = Reject{Reason: reason, At: at, Columns: b.layout.names}
	return &b.rejected
}

// rejectField rejects line at the position of one of its fields.
func (b *recordBuilder) rejectField(reason string, line, field []byte) error {
	at := cap(line) - cap(field)
	if at < 0 || at >= len(line) || cap(field) == 0 || &line[at] != &field[:1][0] {
		at = 0 // the field was decoded, or is absent
	}
	return b.reject(reason, at)
}

func (b *recordBuilder) isReject(err error) bool { return err != nil && errors.Is(err, &b.rejected) }

// skipIfMessage turns the rejection of a line that the producer wrote about itself into ErrSkip.
func (b *recordBuilder) skipIfMessage(line []byte, err error) error {
	if b.producer.messages != nil && b.isReject(err) && b.producer.messages.Match(line) {
		return ErrSkip
	}
	return err
}

// join returns the three texts end to end.
func (b *recordBuilder) join(first []byte, between string, second []byte) []byte {
	start := len(b.buf)
	b.buf = append(b.buf, first...)
	b.buf = append(b.buf, between...)
	b.buf = append(b.buf, second...)
	return b.buf[start:]
}

// build makes a record of the fields of line.
func (b *recordBuilder) build(line []byte, r *model.Record) error {
	b.chooseFields()
	return b.buildChosen(line, r)
}

// buildChosen is build, for a parser that has called chooseFields.
func (b *recordBuilder) buildChosen(line []byte, r *model.Record) (err error) {
	p := b.producer
	if p.prepare != nil {
		if err := p.prepare(b, line); err != nil {
			return err
		}
	}
	r.Reset()
	r.Kind = p.kind
	if r.Stamp, err = b.lineTime(line); err != nil {
		return err
	}
	r.Addr = b.get(roleAddr)
	if !isPlainAddr(r.Addr) || hasValue(b.get(roleForwarded)) || b.layout.hasClientHeaders {
		if r.Addr, err = b.clientAddr(line); err != nil {
			return err
		}
	}
	r.User = b.get(roleUser)
	r.Device = b.get(roleDevice)
	r.Referer = b.get(roleReferer)
	r.Agent = b.get(roleAgent)
	if p.kind == model.AccessLog {
		err = b.buildRequest(line, r)
	} else {
		err = b.buildEvent(line, r)
	}
	if err != nil {
		return err
	}
	if r.Stamp.Nanos > b.latest && b.isInFuture(r) {
		return b.rejectField(reasonFuture, line, b.get(roleTime))
	}
	if b.readsCookiesOrExtra {
		b.addCookies(r)
		r.Extra = b.extraFields()
	}
	if len(b.layout.attributes) > 0 || b.hasProperties() || p.ignoresPathCase || p.finish != nil {
		b.addAttributes(r)
	}
	return nil
}

// lineTime reads the time of the line, which may be in two fields.
func (b *recordBuilder) lineTime(line []byte) (model.Stamp, error) {
	clock, date := b.get(roleTime), b.get(roleDate)
	if clock == nil {
		stamp, err := b.parseTime(&b.times, date, line, roleDate)
		if err == nil && b.times.dateOnly {
			err = b.rejectField("there is a date, but no field is known as the time of day: name it with --field time=NAME", line, date)
		}
		return stamp, err
	}
	if date != nil && isTimeOfDay(clock) {
		clock = b.join(withoutMidnight(date), " ", clock)
	}
	return b.parseTime(&b.times, clock, line, roleTime)
}

// parseTime parses text, which comes from the field of a role.
func (b *recordBuilder) parseTime(times *timeParser, text, line []byte, from role) (model.Stamp, error) {
	stamp, reason := times.parse(text)
	switch {
	case reason == "" && stamp.Zoning != model.ClockOnly:
	case reason == reasonAmbiguous && !b.rejectsAmbiguous:
		return stamp, model.Refusef("in the time %q, day and month could be swapped: give their order, "+
			"as in --time-format '%%d/%%m/%%Y %%H:%%M:%%S' or --time-format '%%m/%%d/%%Y %%H:%%M:%%S'; "+
			"if the year comes first, --time-format '%%y-%%m-%%d %%H:%%M:%%S'", text)
	case reason != "":
		return stamp, b.rejectField(reason, line, b.get(from))
	case b.producer.utc && !b.layout.columns[b.source[from]].isLocalTime:
		stamp.Zoning = model.WithOffset
	}
	return stamp, nil
}

// isInFuture reads the clock. A time that is later than its collector's is no
// reason to reject an event, because the collector's time then takes its place.
func (b *recordBuilder) isInFuture(r *model.Record) bool {
	b.latest = time.Now().Add(maxAhead).UnixNano()
	hasReceived := r.Received.Zoning != 0
	return r.Stamp.Nanos > b.latest && (!hasReceived || r.Received.Nanos > b.latest)
}

func (b *recordBuilder) buildEvent(line []byte, r *model.Record) (err error) {
	r.Request = b.withQuery(b.get(rolePage))
	r.Event = b.get(roleEvent)
	r.Session = b.get(roleSession)
	host, _ := urls.CutHost(r.Request)
	if host == nil {
		host = b.get(roleHost)
	}
	if hasValue(host) {
		r.Host = b.hostName(host)
	}
	if received := b.get(roleReceived); hasExportedValue(received) {
		r.Received, err = b.parseTime(&b.receivedTimes, received, line, roleReceived)
	}
	return err
}

// addCookies fills the roles that --field gives as cookie:NAME from the Cookie header.
func (b *recordBuilder) addCookies(r *model.Record) {
	r.User = b.orCookie(r.User, b.given[roleUser])
	r.Device = b.orCookie(r.Device, b.given[roleDevice])
	if r.Kind != model.AccessLog {
		r.Session = b.orCookie(r.Session, b.given[roleSession])
	}
}

// orCookie returns value or, if that is NULL and name is cookie:NAME, the cookie from the Cookie header.
func (b *recordBuilder) orCookie(value []byte, name string) []byte {
	if cookieName, isCookie := strings.CutPrefix(name, cookiePrefix); isCookie && value == nil {
		return findCookie(b.get(roleCookies), cookieName)
	}
	return value
}

// extraFields returns the Record.Extra of the current line.
func (b *recordBuilder) extraFields() []byte {
	b.cleaner.Reset()
	start := len(b.buf)
	for i, name := range b.extra {
		field := b.choose(b.layout.candidates[int(roleCount)+i])
		if value := b.orCookie(b.fields[field], name); value != nil {
			b.buf = model.AppendExtra(b.buf, name, b.cleaner.Text(value))
		}
	}
	return b.buf[start:]
}

// findCookie returns the value of the named cookie in a Cookie header, or nil.
func findCookie(header []byte, name string) []byte {
	for pair := range bytes.SplitSeq(header, []byte(";")) {
		// IIS and CloudFront each encode the space after a semicolon in their own way.
		for _, space := range [...]string{" ", "+", "%20", "%2520"} {
			if bytesutil.HasPrefix(pair, space) {
				pair = pair[len(space):]
			}
		}
		if key, value, ok := bytes.Cut(pair, []byte("=")); ok && string(key) == name {
			return value
		}
	}
	return nil
}
