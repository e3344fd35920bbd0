package logformat

import (
	"strings"
	"time"

	"github.com/clickmill/clickmill/internal/model"
)

// A spelling is a date and a time of day, as read so far.
type spelling struct {
	text []byte // what is left

	date      [3]int
	digits    [3]int // 0 for a month's name
	dateParts int

	hasClock             bool
	afterClock           [2]int // how much text was left before and after it
	twelveHours          bool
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
	if s.dateParts < 3 || !s.isOnClock() {
		return stamp, faultTime
	}
	day, fault := t.settleDate(&s)
	if fault != "" {
		return stamp, fault
	}
	t.dateOnly, t.midnight = !s.hasClock, (day-int64(s.offset))*1e9
	if from, to := len(text)-s.afterClock[0], len(text)-s.afterClock[1]; to-from >= len("10:00") && text[from+2] == ':' && !s.twelveHours {
		t.clockAt = [2]int{from, to}
	}
	return newStamp(day+s.seconds(), s.nanos, s.offset, s.zoning)
}

func (s *spelling) isOnClock() bool { return s.hour < 24 && s.minute < 60 && s.second <= 60 }

// seconds is the time of day. A leap second counts as the one before it.
func (s *spelling) seconds() int64 { return int64(s.hour*3600 + s.minute*60 + min(s.second, 59)) }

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

func (s *spelling) atDigit() bool { return len(s.text) > 0 && isDigit(s.text[0]) }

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
		fault := s.readClock()
		s.afterClock = [2]int{len(before), len(s.text)}
		return fault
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
	packed := s.atDigit() // as in 140509
	var mark byte
	if !packed && len(s.text) > 0 && (s.text[0] == ':' || s.text[0] == '.' || s.text[0] == '-') {
		mark = s.text[0]
	}
	for _, part := range [...]*int{&s.minute, &s.second} {
		if packed && !s.atDigit() || !packed && (mark == 0 || !s.skip(mark)) {
			return ""
		}
		var digits int
		if *part, digits = s.take(2); packed && digits < 2 {
			return faultTime
		}
	}
	if packed && len(s.text) == 3 && s.atDigit() || s.skip('.') || s.skip(',') || s.skip(':') {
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
		s.twelveHours = true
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
