package logformat

import (
	"bytes"
	"strings"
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

	// Neighbouring lines mostly have the same time.
	lastText []byte
	last     model.Stamp
}

func (t *timeReader) read(text []byte) (stamp model.Stamp, fault string) {
	if len(text) == 0 {
		return stamp, faultNoTime
	}
	if string(text) == string(t.lastText) {
		return t.last, ""
	}
	trimmed := bytes.TrimSpace(text)
	stamp, fault, ok := t.format.readExactly(trimmed)
	if !ok {
		if stamp, fault, ok = readEpoch(trimmed); !ok {
			stamp, fault = t.readSpelled(trimmed)
		}
	}
	if fault == "" {
		t.lastText, t.last = append(t.lastText[:0], text...), stamp
	}
	return stamp, fault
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
	}
	for len(digits) < len(buf) {
		digits = append(digits, '0')
	}
	if whole < 9 || whole > 19 || whole%3 == 2 {
		return stamp, faultYear, true
	}
	seconds := 9 + whole%3
	stamp, fault = newStamp(number(digits[:seconds]), number(digits[seconds:seconds+9]), 0, model.Epoch)
	return stamp, fault, true
}

// A spelling is a date and a time of day, as read so far.
type spelling struct {
	text []byte // what is left

	date      [3]int
	digits    [3]int // 0 for a month's name
	dateParts int

	hasClock             bool
	hour, minute, second int
	nanos                int64
	offset               int
	zoning               model.Zoning
}

// readSpelled reads a date, with its month as a number or in English, a time
// of day and an offset, whatever punctuation stands between them.
func (t *timeReader) readSpelled(text []byte) (stamp model.Stamp, fault string) {
	s := spelling{text: text, zoning: model.ClockOnly}
	for len(s.text) > 0 && fault == "" {
		switch c := s.text[0]; {
		case isDigit(c):
			fault = s.readNumber()
		case isLetter(c):
			fault = s.readWord()
		case (c == '+' || c == '-') && s.hasClock && (c == '+' || s.dateParts != 1 && len(s.text) > 2 && s.offsetFollows()):
			fault = s.readOffset()
		case (c == '(' || c == '[') && s.zoning == model.WithOffset:
			s.text = nil // the zone's name, after its offset
		case c == ' ' || c == '-' || c == '/' || c == ':' || c == '.' || c == ',' || c == '_' || c == '[' || c == ']':
			s.text = s.text[1:]
		default:
			fault = s.readWideMark()
		}
	}
	if fault != "" {
		return stamp, fault
	}
	if s.dateParts < 3 || s.hour > 23 || s.minute > 59 || s.second > 60 {
		return stamp, faultTime
	}
	day, fault := t.settleDate(&s)
	if fault != "" {
		return stamp, fault
	}
	return newStamp(day+int64(s.hour*3600+s.minute*60+min(s.second, 59)), s.nanos, s.offset, s.zoning)
}

// offsetFollows tells the minus of an offset from the hyphen of a date that follows its time of day.
func (s *spelling) offsetFollows() bool { return s.dateParts != 2 || s.digits[0] == 0 }

// take reads up to limit digits.
func (s *spelling) take(limit int) (value, digits int) {
	for ; digits < limit && digits < len(s.text) && isDigit(s.text[digits]); digits++ {
		value = value*10 + int(s.text[digits]-'0')
	}
	s.text = s.text[digits:]
	return value, digits
}

// skip passes over mark if a digit follows it.
func (s *spelling) skip(mark byte) bool {
	if len(s.text) > 1 && s.text[0] == mark && isDigit(s.text[1]) {
		s.text = s.text[1:]
		return true
	}
	return false
}

func (s *spelling) readNumber() string {
	before := s.text
	value, digits := s.take(8)
	switch {
	case s.dateParts == 3 || digits <= 2 && !s.hasClock && hasPrefix(s.text, ":"):
		s.text = before
		return s.readClock()
	case digits == 8 && s.dateParts == 0:
		s.date, s.digits, s.dateParts = [3]int{value / 10000, value / 100 % 100, value % 100}, [3]int{4, 2, 2}, 3
	case digits <= 2 || digits == 4:
		s.date[s.dateParts], s.digits[s.dateParts] = value, digits
		s.dateParts++
	default:
		return faultTime
	}
	return ""
}

func (s *spelling) readClock() string {
	if s.hasClock {
		return faultTime
	}
	s.hasClock = true
	s.hour, _ = s.take(2)
	if len(s.text) == 0 {
		return ""
	}
	mark, digits := s.text[0], 2
	packed := isDigit(mark)
	if !packed && (mark != ':' && mark != '.' && mark != '-' || !s.skip(mark)) {
		return ""
	}
	if s.minute, digits = s.take(2); packed && digits < 2 {
		return faultTime
	}
	if !s.skip(mark) && (!packed || len(s.text) == 0 || !isDigit(s.text[0])) {
		return ""
	}
	if s.second, digits = s.take(2); packed && digits < 2 {
		return faultTime
	}
	if packed && len(s.text) == 3 && isDigit(s.text[0]) || s.skip('.') || s.skip(',') || s.skip(':') {
		fraction, digits := s.take(9)
		for s.nanos = int64(fraction); digits < 9; digits++ {
			s.nanos *= 10
		}
		s.take(9)
	}
	return ""
}

func (s *spelling) readOffset() string {
	sign := s.text[0]
	s.text = s.text[1:]
	hours, digits := s.take(4)
	minutes := 0
	if digits > 2 {
		hours, minutes = hours/100, hours%100
	} else if s.skip(':') {
		minutes, _ = s.take(2)
	}
	if digits == 0 || hours > 18 || minutes > 59 || s.offset != 0 {
		return faultTime
	}
	if s.offset, s.zoning = hours*3600+minutes*60, model.WithOffset; sign == '-' {
		s.offset = -s.offset
	}
	return ""
}

// timeWords gives the months' numbers, and 0 for words that say nothing.
var timeWords = func() map[string]int {
	words := map[string]int{"sept": 9, "t": 0, "at": 0, "st": 0, "nd": 0, "rd": 0, "th": 0}
	for month := time.January; month <= time.December; month++ {
		name := strings.ToLower(month.String())
		words[name], words[name[:3]] = int(month), int(month)
	}
	for day := time.Sunday; day <= time.Saturday; day++ {
		name := strings.ToLower(day.String())
		words[name], words[name[:3]] = 0, 0
	}
	return words
}()

func (s *spelling) readWord() string {
	var buf [len("september") + 1]byte
	word := buf[:0]
	for ; len(s.text) > 0 && isLetter(s.text[0]) && len(word) < len(buf); s.text = s.text[1:] {
		word = append(word, s.text[0]|0x20)
	}
	if len(word) == 1 && (word[0] == 'a' || word[0] == 'p') && len(s.text) > 1 && s.text[0] == '.' && s.text[1]|0x20 == 'm' {
		word, s.text = append(word, 'm'), s.text[2:]
	}
	switch string(word) {
	case "t":
	case "z", "utc", "gmt":
		s.zoning = model.WithOffset
	case "am", "pm":
		if !s.hasClock || s.hour > 12 {
			return faultTime
		}
		if s.hour %= 12; word[0] == 'p' {
			s.hour += 12
		}
	default:
		month, known := timeWords[string(word)]
		switch {
		case !known && s.zoning != model.WithOffset: // after an offset, CET adds nothing
			return faultZone
		case month > 0 && s.dateParts >= 2:
			return faultTime
		case month > 0:
			s.date[s.dateParts] = month
			s.dateParts++
		}
	}
	return ""
}

// readWideMark passes over the no-break spaces of spreadsheets, and the marks of Chinese and Japanese dates.
func (s *spelling) readWideMark() string {
	for _, mark := range [...]string{"\u00a0", "\u202f", "年", "月", "日"} {
		if hasPrefix(s.text, mark) {
			s.text = s.text[len(mark):]
			return ""
		}
	}
	return faultTime
}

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
