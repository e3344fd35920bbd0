package logformat

import (
	"bytes"
	"time"

	"github.com/clickmill/clickmill/internal/model"
)

// Why a time is not read.
const (
	faultNoTime    = "the time is missing"
	faultTime      = "the time is not in a known form, or is no real time: see --time-format"
	faultYear      = "the time is outside the years 1990 to 2099"
	faultZone      = "the time has a word that is neither an English month nor UTC: see --time-format"
	faultRounded   = "the time is a number that has lost its last digits, as in a spreadsheet"
	faultSerial    = "the time is a small number, such as a spreadsheet's count of days: save it as a date and time"
	faultDateHour  = "the time looks like a date and an hour, not like seconds since 1970: give --time-format %Y%m%d%H"
	faultAmbiguous = "the time's day and month could be swapped"
)

// The first second that is accepted, and the one after the last.
var (
	firstSecond = time.Date(model.FirstYear, 1, 1, 0, 0, 0, 0, time.UTC).Unix()
	endSecond   = time.Date(model.LastYear+1, 1, 1, 0, 0, 0, 0, time.UTC).Unix()
)

// An order gives the places of year, month and day among a date's three numbers.
type order struct{ year, month, day uint8 }

var orders = [...]order{{0, 1, 2}, {2, 1, 0}, {2, 0, 1}}

// An orderSet has bit i for orders[i]. The empty set allows all.
type orderSet uint8

const (
	yearFirst orderSet = 1 << iota
	dayFirst
	monthFirst
)

// A timeReader reads times in any of their usual spellings.
type timeReader struct {
	format timeFormat
	fitted orderSet // the orders that fit the last date which did not begin with its year

	// Neighbouring lines mostly have the same time, and nearly always the same date.
	lastText []byte
	last     model.Stamp
	dateOnly bool   // it had no time of day
	clockAt  [2]int // where its time of day begins and ends, if another can take its place
	midnight int64  // its Nanos, less its time of day
}

func (t *timeReader) read(text []byte) (stamp model.Stamp, fault string) {
	if len(text) == 0 {
		return stamp, faultNoTime
	}
	if string(text) == string(t.lastText) {
		return t.last, ""
	}
	if t.readSameDay(text) {
		copy(t.lastText, text)
		return t.last, ""
	}
	text = bytes.TrimSpace(text)
	t.lastText, t.clockAt, t.dateOnly = t.lastText[:0], [2]int{}, false
	stamp, fault, ok := t.format.readExactly(text)
	if !ok {
		if stamp, fault, ok = readEpoch(text); !ok {
			stamp, fault = t.readSpelled(text)
		}
	}
	if fault == "" {
		t.lastText, t.last = append(t.lastText, text...), stamp
	}
	return stamp, fault
}

// readSameDay reads a time that differs from the last in its time of day alone.
func (t *timeReader) readSameDay(text []byte) bool {
	from, to := t.clockAt[0], t.clockAt[1]
	if to == 0 || len(text) != len(t.lastText) || text[from+2] != ':' || !isDigit(text[from]) ||
		string(text[:from]) != string(t.lastText[:from]) || string(text[to:]) != string(t.lastText[to:]) {
		return false
	}
	s := spelling{text: text[from:]}
	if s.readClock() != "" || len(s.text) != len(text)-to || !s.isOnClock() {
		return false
	}
	t.last.Nanos = t.midnight + s.seconds()*1e9 + s.nanos
	return true
}

// newStamp makes a stamp of the seconds since 1970 on a clock that is offset seconds ahead of UTC.
func newStamp(clock, nanos int64, offset int, zoning model.Zoning) (model.Stamp, string) {
	if clock < firstSecond || clock >= endSecond {
		return model.Stamp{}, faultYear
	}
	return model.Stamp{Nanos: (clock-int64(offset))*1e9 + nanos, Offset: int32(offset), Zoning: zoning}, ""
}

// readEpoch reads seconds, milliseconds, microseconds or nanoseconds since 1970.
// Within the accepted years, their lengths tell them from each other and from 20240305100000.
func readEpoch(text []byte) (stamp model.Stamp, fault string, ok bool) {
	var buf [32]byte
	digits, whole, i := buf[:0], -1, 0
	for ; i < len(text) && len(digits) < len(buf); i++ {
		if c := text[i]; isDigit(c) {
			digits = append(digits, c)
		} else if c == '.' && whole < 0 {
			whole = len(digits)
		} else {
			break
		}
	}
	if whole < 0 {
		whole = len(digits)
	}
	switch {
	case whole == 0:
		return stamp, "", false
	case i < len(text):
		exponent := number(bytes.TrimPrefix(text[i+1:], []byte("+")))
		if text[i]|0x20 != 'e' || exponent < 0 {
			return stamp, "", false
		}
		if whole += int(min(exponent, 99)); len(digits) < 10 && len(digits) < whole {
			return stamp, faultRounded, true
		}
	case whole == 8 || whole == 14 || whole == 17 || whole == 12 && digits[0] < '3':
		return stamp, "", false
	case i == 10 && whole == 10 && isDateAndHour(text):
		return stamp, faultDateHour, true
	}
	for len(digits) < len(buf) {
		digits = append(digits, '0')
	}
	if whole == 5 {
		return stamp, faultSerial, true
	}
	if whole < 9 || whole > 19 || whole%3 == 2 {
		return stamp, faultYear, true
	}
	seconds := 9 + whole%3
	stamp, fault = newStamp(number(digits[:seconds]), number(digits[seconds:seconds+9]), 0, model.Epoch)
	return stamp, fault, true
}

// isDateAndHour reports whether ten digits are like 2024030510, which as seconds would be years ahead.
func isDateAndHour(digits []byte) bool {
	if string(digits) < "1990" || number(digits) < nextYear {
		return false
	}
	_, err := time.Parse("2006010215", string(digits))
	return err == nil
}

var nextYear = time.Now().AddDate(1, 0, 0).Unix()

// settleDate returns the first second of the one date that the three parts can mean.
func (t *timeReader) settleDate(s *spelling) (day int64, fault string) {
	allowed := t.format.orders
	switch {
	case s.digits[0] == 4:
		allowed = yearFirst
	case s.digits[0] == 0:
		allowed = monthFirst
	case s.digits[1] == 0 && (allowed != yearFirst || s.digits[2] == 4):
		allowed = dayFirst
	case allowed == 0 || allowed == yearFirst && s.digits[2] == 4:
		allowed = yearFirst | dayFirst | monthFirst
	}
	var fitted orderSet
	fault = faultTime
	for i, o := range orders {
		if allowed&(1<<i) == 0 || s.digits[o.year] < 2 || s.digits[o.month] == 4 || s.digits[o.day] == 4 {
			continue
		}
		year, month, date := s.date[o.year], s.date[o.month], s.date[o.day]
		if s.digits[o.year] == 2 {
			year = model.FirstYear + (year+100-model.FirstYear%100)%100
		}
		start := time.Date(year, time.Month(month), date, 0, 0, 0, 0, time.UTC)
		if month < 1 || month > 12 || date < 1 || date > 28 && start.Day() != date {
			continue
		}
		if fitted == 0 {
			day, fault = start.Unix(), ""
		} else if start.Unix() != day {
			fault = faultAmbiguous
		}
		fitted |= 1 << i
	}
	if s.digits[0] != 4 && s.digits[0] != 0 && s.digits[1] != 0 {
		t.fitted = fitted
	}
	return day, fault
}

// isTimeOfDay reports whether text is a time that needs a date from another field.
func isTimeOfDay(text []byte) bool {
	text = bytes.TrimSpace(text)
	if len(text) < 4 || text[1] != ':' && text[2] != ':' {
		return len(text) > 0 && len(text) <= len("10.00.00")
	}
	return true
}

// withoutMidnight takes from a date the time of day that spreadsheets and databases add to it.
func withoutMidnight(date []byte) []byte {
	if colon := bytes.IndexByte(date, ':'); colon > 0 {
		if end := bytes.LastIndexAny(date[:colon], " T"); end > 0 {
			return date[:end]
		}
	}
	return date
}
