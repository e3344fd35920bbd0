package logformat

import (
	"errors"
	"strings"
	"time"

	"github.com/clickmill/clickmill/internal/model"
)

// A timeFormat is a compiled --time-format.
type timeFormat struct {
	orders dateOrders // empty if the order of day, month and year is not known
	// layout is set only for a format that is none of the usual forms. To read the
	// others, a timeParser needs only the order of the date.
	layout string
	zoning model.Zoning
}

// sampleTime has a different number in every part, and could be any order's date.
var sampleTime = time.Date(2011, 10, 12, 19, 48, 57, 0, time.UTC)

var (
	strftime = strings.NewReplacer(
		"%Y", "2006", "%y", "06", "%m", "01", "%-m", "1", "%b", "Jan", "%h", "Jan", "%B", "January",
		"%d", "02", "%-d", "2", "%e", "2", "%j", "002", "%a", "Mon", "%A", "Monday",
		"%H", "15", "%-H", "15", "%k", "15", "%I", "03", "%-I", "3", "%l", "3", "%p", "PM", "%M", "04", "%S", "05",
		".%f", "", ",%f", "", ".%L", "", "%z", "Z0700", "%:z", "Z07:00", "%Z", "UTC",
		"%F", "2006-01-02", "%T", "15:04:05", "%R", "15:04", "%D", "01/02/06")
	javaPattern = strings.NewReplacer(
		"yyyy", "%Y", "YYYY", "%Y", "yy", "%y", "YY", "%y", "MMMM", "%B", "MMM", "%b", "MM", "%m", "M", "%-m",
		"dd", "%d", "DD", "%d", "d", "%-d", "D", "%-d", "EEEE", "%A", "EEE", "%a", "HH", "%H", "H", "%H", "hh", "%I", "h", "%-I",
		"mm", "%M", "ss", "%S", ".SSSSSS", "", ".SSS", "", "'Z'", "Z", "'", "", "a", "%p", "XXX", "%:z", "Z", "%z")
)

// goLayout translates a strftime format, or a pattern of Hive and Java, into a layout of the time package.
func goLayout(format string) string {
	if !strings.Contains(format, "%") {
		format = javaPattern.Replace(format)
	}
	return strftime.Replace(format)
}

func compileTimeFormat(format string) (timeFormat, error) {
	if format == "" || format == "%s" {
		return timeFormat{}, nil
	}
	layout := goLayout(format)
	if strings.Contains(layout, "%") {
		return timeFormat{}, errors.New("it has a directive that is not known")
	}
	sample := sampleTime.Format(layout)
	want, err := time.Parse(layout, sample)
	if err != nil || want.YearDay() != sampleTime.YearDay() || want.Year() != sampleTime.Year() {
		return timeFormat{}, errors.New("it must give the year, the month and the day")
	}
	for _, order := range []dateOrders{yearFirst, dayFirst, monthFirst} {
		usual := timeParser{format: timeFormat{orders: order}}
		if got, _ := usual.parse([]byte(sample)); got.Nanos == want.UnixNano() {
			return usual.format, nil
		}
	}
	if strings.Contains(layout, "Z07") || strings.Contains(layout, "-07") || strings.Contains(layout, "UTC") {
		return timeFormat{layout: layout, zoning: model.WithOffset}, nil
	}
	return timeFormat{layout: layout, zoning: model.ClockOnly}, nil
}

// parse parses text by the format's layout, if it has one and text is in it.
func (f *timeFormat) parse(text []byte) (stamp model.Stamp, reason string, matched bool) {
	if f.layout == "" {
		return stamp, "", false
	}
	t, err := time.ParseInLocation(f.layout, unsafeString(text), time.UTC)
	if err != nil {
		return stamp, "", false
	}
	_, offset := t.Zone()
	stamp, reason = newStamp(t.Unix()+int64(offset), int64(t.Nanosecond()), offset, f.zoning)
	return stamp, reason, true
}
