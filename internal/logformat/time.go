package logformat

import (
	"bytes"
	"time"

	"github.com/clickmill/clickmill/internal/bytesutil"
	"github.com/clickmill/clickmill/internal/model"
)

// Reasons why a time is not read.
const (
	reasonNoTime    = "the time is missing"
	reasonBadTime   = "the time is not in a known form, or is no real time: see --time-format"
	reasonYear      = "the time is outside the years 1990 to 2099"
	reasonFuture    = "the time is more than two days from now"
	reasonZone      = "the time has a word that is neither an English month nor UTC: see --time-format"
	reasonRounded   = "the time is a number that has lost its last digits, as in a spreadsheet"
	reasonSerial    = "the time is a small number, such as a spreadsheet's count of days: save it as a date and time"
	reasonDateHour  = "the time looks like a date and an hour, not like seconds since 1970: give --time-format %Y%m%d%H"
	reasonAmbiguous = "the time's day and month could be swapped: see --time-format"
)

// The first second that is accepted, and the one after the last.
var (
	firstSecond = time.Date(model.FirstYear, 1, 1, 0, 0, 0, 0, time.UTC).Unix()
	endSecond   = time.Date(model.LastYear+1, 1, 1, 0, 0, 0, 0, time.UTC).Unix()
)

// maxAhead is how far in the future a line may be dated. It allows for any time zone and for a fast clock.
const maxAhead = 48 * time.Hour

// dateOrders is a set of the orders in which year, month and day may be written.
type dateOrders uint8

const (
	yearFirst dateOrders = 1 << iota
	dayFirst
	monthFirst

	anyOrder = yearFirst | dayFirst | monthFirst
)

// datePositions gives, for each order, where the year, month and day stand among a date's three parts.
var datePositions = [...]struct {
	order            dateOrders
	year, month, day int
}{
	{yearFirst, 0, 1, 2},
	{dayFirst, 2, 1, 0},
	{monthFirst, 2, 0, 1},
}

// A timeParser parses times in any of their usual forms.
type timeParser struct {
	format timeFormat

	// These two describe the time that was parsed last.
	dateOnly bool // it had no time of day
	// possibleOrders are the orders that make a real date of it. The set is empty
	// if a leading year or a month's name showed the order, or if it was an epoch time.
	possibleOrders dateOrders

	// Neighbouring lines mostly have the same time, and nearly always the same
	// date, so the last time that parsed is kept.
	lastText   []byte
	last       model.Stamp
	clockStart int   // where the time of day begins in lastText
	clockEnd   int   // where it ends, or 0 if it is not of the plain form 10:00…
	midnight   int64 // last.Nanos, less the time of day
}

// parse returns the time in text, or the reason why there is none.
func (p *timeParser) parse(text []byte) (stamp model.Stamp, reason string) {
	if len(text) == 0 {
		return stamp, reasonNoTime
	}
	if string(text) == string(p.lastText) {
		return p.last, ""
	}
	if p.parseSameDay(text) {
		copy(p.lastText, text)
		return p.last, ""
	}

	*p = timeParser{format: p.format, lastText: p.lastText[:0]}
	text = bytes.TrimSpace(text)
	stamp, reason, matched := p.format.parse(text)
	if !matched {
		stamp, reason, matched = parseEpoch(text)
	}
	if !matched {
		stamp, reason = p.parseDateTime(text)
	}
	if reason == "" {
		p.lastText = append(p.lastText, text...)
		p.last = stamp
	}
	return stamp, reason
}

// parseSameDay updates p.last, if text differs from the last time only in its time of day.
func (p *timeParser) parseSameDay(text []byte) bool {
	start, end := p.clockStart, p.clockEnd
	if end == 0 || len(text) != len(p.lastText) || text[start+2] != ':' || !bytesutil.IsDigit(text[start]) {
		return false
	}
	if string(text[:start]) != string(p.lastText[:start]) || string(text[end:]) != string(p.lastText[end:]) {
		return false
	}
	s := timeScanner{rest: text[start:]}
	if s.scanClock() != "" || len(s.rest) != len(text)-end || !s.clockIsValid() {
		return false
	}
	p.last.Nanos = p.midnight + s.secondOfDay()*1e9 + s.nanos
	return true
}

// parseDateTime parses a date, with its month as a number or in English, a time
// of day and an offset, whatever punctuation stands between them.
func (p *timeParser) parseDateTime(text []byte) (stamp model.Stamp, reason string) {
	s := timeScanner{rest: text, zoning: model.ClockOnly}
	if reason := s.scan(); reason != "" {
		return stamp, reason
	}
	if s.dateParts < 3 || !s.clockIsValid() {
		return stamp, reasonBadTime
	}
	day, reason := p.resolveDate(&s)
	if reason != "" {
		return stamp, reason
	}
	p.dateOnly = !s.hasClock
	p.midnight = (day - int64(s.offset)) * 1e9
	start, end := len(text)-s.restAtClock, len(text)-s.restAfterClock
	if end-start >= len("10:00") && text[start+2] == ':' && !s.twelveHours {
		p.clockStart, p.clockEnd = start, end
	}
	return newStamp(day+s.secondOfDay(), s.nanos, s.offset, s.zoning)
}

// resolveDate returns the first second of the one date that the three scanned parts can mean.
func (p *timeParser) resolveDate(s *timeScanner) (day int64, reason string) {
	allowed := p.allowedOrders(s)
	var possible dateOrders
	reason = reasonBadTime
	for _, at := range datePositions {
		if allowed&at.order == 0 {
			continue
		}
		start, valid := dateStart(s.date[at.year], s.date[at.month], s.date[at.day])
		switch {
		case !valid:
			continue
		case possible == 0:
			day, reason = start, ""
		case start != day:
			reason = reasonAmbiguous
		}
		possible |= at.order
	}
	if s.date[0].digits != 4 && !s.date[0].isName() && !s.date[1].isName() {
		p.possibleOrders = possible
	}
	return day, reason
}

// allowedOrders returns the orders to try. A year of four digits or a month's name outweighs --time-format.
func (p *timeParser) allowedOrders(s *timeScanner) dateOrders {
	given := p.format.orders
	yearIsLast := s.date[2].digits == 4
	switch {
	case s.date[0].digits == 4:
		return yearFirst
	case s.date[0].isName():
		return monthFirst
	case s.date[1].isName() && (given != yearFirst || yearIsLast):
		return dayFirst
	case given == 0 || given == yearFirst && yearIsLast:
		return anyOrder
	default:
		return given
	}
}

// dateStart returns the first second of a date, if there is such a date.
func dateStart(year, month, day datePart) (second int64, valid bool) {
	if year.digits < 2 || month.digits == 4 || day.digits == 4 {
		return 0, false
	}
	if year.digits == 2 { // 90 is 1990, and 89 is 2089
		year.value = model.FirstYear + (year.value+100-model.FirstYear%100)%100
	}
	start := time.Date(year.value, time.Month(month.value), day.value, 0, 0, 0, 0, time.UTC)
	pastMonthEnd := day.value > 28 && start.Day() != day.value
	return start.Unix(), month.value >= 1 && month.value <= 12 && day.value >= 1 && !pastMonthEnd
}

// newStamp makes a stamp of the seconds since 1970 on a clock that is offset seconds ahead of UTC.
func newStamp(clock, nanos int64, offset int, zoning model.Zoning) (stamp model.Stamp, reason string) {
	if clock < firstSecond || clock >= endSecond {
		return stamp, reasonYear
	}
	return model.Stamp{Nanos: (clock-int64(offset))*1e9 + nanos, Offset: int32(offset), Zoning: zoning}, ""
}

// parseEpoch parses seconds, milliseconds, microseconds or nanoseconds since 1970. Within
// the accepted years, the number of digits tells these from each other and from 20240305100000.
func parseEpoch(text []byte) (stamp model.Stamp, reason string, matched bool) {
	var buf [32]byte
	digits, wholeDigits, rest := cutDecimal(buf[:0], text)
	switch {
	case wholeDigits == 0:
		return stamp, "", false
	case len(rest) > 0: // as in 1.711375509e9
		exponent := parseDigits(bytes.TrimPrefix(rest[1:], []byte("+")))
		if rest[0]|0x20 != 'e' || exponent < 0 {
			return stamp, "", false
		}
		wholeDigits += int(min(exponent, 99))
		if len(digits) < 10 && len(digits) < wholeDigits {
			return stamp, reasonRounded, true
		}
	case wholeDigits == 8 || wholeDigits == 14 || wholeDigits == 17 || wholeDigits == 12 && digits[0] < '3':
		return stamp, "", false // a date and a time with no punctuation
	case len(text) == 10 && wholeDigits == 10 && isDateAndHour(text):
		return stamp, reasonDateHour, true
	}
	if wholeDigits == 5 {
		return stamp, reasonSerial, true
	}
	if wholeDigits < 9 || wholeDigits > 19 || wholeDigits%3 == 2 {
		return stamp, reasonYear, true
	}
	for len(digits) < len(buf) {
		digits = append(digits, '0')
	}
	secondDigits := 9 + wholeDigits%3
	seconds, nanos := digits[:secondDigits], digits[secondDigits:secondDigits+9]
	stamp, reason = newStamp(parseDigits(seconds), parseDigits(nanos), 0, model.Epoch)
	return stamp, reason, true
}

// cutDecimal fills buf with the digits of the number that text begins with. It
// also returns how many of them stand before the point, and the text that is left.
func cutDecimal(buf, text []byte) (digits []byte, wholeDigits int, rest []byte) {
	digits, wholeDigits = buf, -1
	for len(text) > 0 && len(digits) < cap(buf) {
		if bytesutil.IsDigit(text[0]) {
			digits = append(digits, text[0])
		} else if text[0] == '.' && wholeDigits < 0 {
			wholeDigits = len(digits)
		} else {
			break
		}
		text = text[1:]
	}
	if wholeDigits < 0 {
		wholeDigits = len(digits)
	}
	return digits, wholeDigits, text
}

var nextYear = time.Now().AddDate(1, 0, 0).Unix()

// isDateAndHour reports whether ten digits are like 2024030510, which as seconds would be years ahead.
func isDateAndHour(digits []byte) bool {
	if string(digits) < "1990" || parseDigits(digits) < nextYear {
		return false
	}
	_, err := time.Parse("2006010215", string(digits))
	return err == nil
}

// isTimeOfDay reports whether text is a time that needs a date from another field.
func isTimeOfDay(text []byte) bool {
	text = bytes.TrimSpace(text)
	if len(text) >= 4 && (text[1] == ':' || text[2] == ':') {
		return true
	}
	return len(text) > 0 && len(text) <= len("10.00.00")
}

// withoutMidnight removes the time of day that spreadsheets and databases add to a date.
func withoutMidnight(date []byte) []byte {
	if colon := bytes.IndexByte(date, ':'); colon > 0 {
		if end := bytes.LastIndexAny(date[:colon], " T"); end > 0 {
			return date[:end]
		}
	}
	return date
}
