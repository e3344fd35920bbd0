package logformat

import (
	"strings"
	"time"

	"github.com/clickmill/clickmill/internal/bytesutil"
	"github.com/clickmill/clickmill/internal/model"
)

// A datePart is a year, a month or a day. Which one is decided once all three are scanned.
type datePart struct {
	value  int
	digits int // 0 for a month's name
}

func (p datePart) isName() bool { return p.digits == 0 }

// A timeScanner collects the parts of a date and a time of day, from left to
// right. Its scan methods return the reason why the text is no time, or "".
type timeScanner struct {
	rest []byte // the text that is not scanned yet

	date      [3]datePart
	dateParts int // how many are filled

	hasClock             bool
	twelveHours          bool
	hour, minute, second int
	nanos                int64
	// The lengths of rest before and after the time of day was scanned.
	restAtClock, restAfterClock int

	offset int // seconds ahead of UTC
	zoning model.Zoning
}

func (s *timeScanner) scan() (reason string) {
	for len(s.rest) > 0 && reason == "" {
		switch c := s.rest[0]; {
		case bytesutil.IsDigit(c):
			reason = s.scanNumber()
		case bytesutil.IsLetter(c):
			reason = s.scanWord()
		case s.atOffset():
			reason = s.scanOffset()
		case (c == '(' || c == '[') && s.zoning == model.WithOffset:
			s.rest = nil // the zone's name, after its offset
		case c == ' ' || c == '-' || c == '/' || c == ':' || c == '.' || c == ',' || c == '_' || c == '[' || c == ']':
			s.rest = s.rest[1:]
		default:
			reason = s.skipUnicodeSeparator()
		}
	}
	return reason
}

func (s *timeScanner) clockIsValid() bool { return s.hour < 24 && s.minute < 60 && s.second <= 60 }

// secondOfDay counts a leap second as the one before it.
func (s *timeScanner) secondOfDay() int64 {
	return int64(s.hour*3600 + s.minute*60 + min(s.second, 59))
}

// atOffset reports whether the sign of an offset comes next. A minus may also
// be the hyphen of a date that follows its time of day, as in 10:00 2024-03-05.
func (s *timeScanner) atOffset() bool {
	if !s.hasClock {
		return false
	}
	insideDate := s.dateParts == 1 || s.dateParts == 2 && !s.date[0].isName()
	return s.rest[0] == '+' || s.rest[0] == '-' && len(s.rest) > 2 && !insideDate
}

func (s *timeScanner) atDigit() bool { return len(s.rest) > 0 && bytesutil.IsDigit(s.rest[0]) }

// takeDigits consumes up to limit digits.
func (s *timeScanner) takeDigits(limit int) (value, digits int) {
	for digits < limit && digits < len(s.rest) && bytesutil.IsDigit(s.rest[digits]) {
		value = value*10 + int(s.rest[digits]-'0')
		digits++
	}
	s.rest = s.rest[digits:]
	return value, digits
}

// skipBeforeDigit consumes separator if it comes next, with a digit after it.
func (s *timeScanner) skipBeforeDigit(separator byte) bool {
	if len(s.rest) > 1 && s.rest[0] == separator && bytesutil.IsDigit(s.rest[1]) {
		s.rest = s.rest[1:]
		return true
	}
	return false
}

func (s *timeScanner) addDatePart(value, digits int) {
	s.date[s.dateParts] = datePart{value, digits}
	s.dateParts++
}

// scanNumber scans a part of the date, a date like 20240305, or the time of day.
func (s *timeScanner) scanNumber() (reason string) {
	start := s.rest
	value, digits := s.takeDigits(8)
	switch {
	case s.dateParts == 3 || digits <= 2 && !s.hasClock && bytesutil.HasPrefix(s.rest, ":"):
		s.rest = start
		reason = s.scanClock()
		s.restAtClock, s.restAfterClock = len(start), len(s.rest)
	case digits == 8 && s.dateParts == 0:
		s.addDatePart(value/10000, 4)
		s.addDatePart(value/100%100, 2)
		s.addDatePart(value%100, 2)
	case digits <= 2 || digits == 4:
		s.addDatePart(value, digits)
	default:
		reason = reasonBadTime
	}
	return reason
}

// scanClock scans a time of day. Its minutes, seconds and fraction are optional.
func (s *timeScanner) scanClock() (reason string) {
	if s.hasClock {
		return reasonBadTime
	}
	s.hasClock = true
	s.hour, _ = s.takeDigits(2)
	if s.atDigit() {
		return s.scanUnseparatedClock()
	}
	if len(s.rest) == 0 {
		return ""
	}
	separator := s.rest[0]
	if separator != ':' && separator != '.' && separator != '-' {
		return ""
	}
	for _, part := range [...]*int{&s.minute, &s.second} {
		if !s.skipBeforeDigit(separator) {
			return ""
		}
		*part, _ = s.takeDigits(2)
	}
	s.scanFraction()
	return ""
}

// scanUnseparatedClock scans what follows the hour in 1405, 140509 or 140509250.
func (s *timeScanner) scanUnseparatedClock() (reason string) {
	for _, part := range [...]*int{&s.minute, &s.second} {
		value, digits := s.takeDigits(2)
		if digits == 0 {
			return ""
		}
		if digits == 1 {
			return reasonBadTime
		}
		*part = value
	}
	if len(s.rest) == 3 && s.atDigit() {
		s.takeNanos()
	} else {
		s.scanFraction()
	}
	return ""
}

func (s *timeScanner) scanFraction() {
	if s.skipBeforeDigit('.') || s.skipBeforeDigit(',') || s.skipBeforeDigit(':') {
		s.takeNanos()
	}
}

func (s *timeScanner) takeNanos() {
	fraction, digits := s.takeDigits(9)
	s.nanos = int64(fraction)
	for range 9 - digits {
		s.nanos *= 10
	}
	s.takeDigits(9) // finer than nanoseconds
}

// scanOffset scans +01, +0100 or +01:00.
func (s *timeScanner) scanOffset() (reason string) {
	sign := s.rest[0]
	s.rest = s.rest[1:]
	hours, digits := s.takeDigits(4)
	minutes := 0
	if digits > 2 {
		hours, minutes = hours/100, hours%100
	} else if s.skipBeforeDigit(':') {
		minutes, _ = s.takeDigits(2)
	}
	if digits == 0 || hours > 18 || minutes > 59 || s.offset != 0 {
		return reasonBadTime
	}
	s.zoning = model.WithOffset
	s.offset = hours*3600 + minutes*60
	if sign == '-' {
		s.offset = -s.offset
	}
	return ""
}

// timeWords gives the number of each month's name, and 0 for words that can be ignored.
var timeWords = func() map[string]int {
	words := map[string]int{"sept": 9, "at": 0, "st": 0, "nd": 0, "rd": 0, "th": 0}
	for month := time.January; month <= time.December; month++ {
		name := strings.ToLower(month.String())
		words[name] = int(month)
		words[name[:3]] = int(month)
	}
	for day := time.Sunday; day <= time.Saturday; day++ {
		name := strings.ToLower(day.String())
		words[name] = 0
		words[name[:3]] = 0
	}
	return words
}()

// takeWord consumes letters, and fills buf with them in lower case. It gives "a.m" as "am".
func (s *timeScanner) takeWord(buf []byte) []byte {
	word := buf
	for len(s.rest) > 0 && bytesutil.IsLetter(s.rest[0]) && len(word) < cap(buf) {
		word = append(word, s.rest[0]|0x20)
		s.rest = s.rest[1:]
	}
	if (string(word) == "a" || string(word) == "p") && (bytesutil.HasPrefix(s.rest, ".m") || bytesutil.HasPrefix(s.rest, ".M")) {
		word = append(word, 'm')
		s.rest = s.rest[len(".m"):]
	}
	return word
}

func (s *timeScanner) scanWord() (reason string) {
	var buf [len("september") + 1]byte
	word := s.takeWord(buf[:0])
	switch string(word) {
	case "t":
	case "z", "utc", "gmt":
		s.zoning = model.WithOffset
	case "am", "pm":
		if !s.hasClock || s.hour > 12 {
			return reasonBadTime
		}
		s.twelveHours = true
		s.hour %= 12
		if word[0] == 'p' {
			s.hour += 12
		}
	default:
		month, known := timeWords[string(word)]
		switch {
		case !known && s.zoning != model.WithOffset: // after an offset, CET adds nothing
			return reasonZone
		case month > 0 && s.dateParts >= 2:
			return reasonBadTime
		case month > 0:
			s.addDatePart(month, 0)
		}
	}
	return ""
}

// skipUnicodeSeparator skips the no-break spaces of spreadsheets, and the marks of Chinese and Japanese dates.
func (s *timeScanner) skipUnicodeSeparator() (reason string) {
	for _, separator := range [...]string{"\u00a0", "\u202f", "年", "月", "日"} {
		if bytesutil.HasPrefix(s.rest, separator) {
			s.rest = s.rest[len(separator):]
			return ""
		}
	}
	return reasonBadTime
}
