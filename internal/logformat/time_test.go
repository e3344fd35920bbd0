package logformat

import (
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func readTime(t *testing.T, format, text string) string {
	t.Helper()
	f, err := compileTimeFormat(format)
	if err != nil {
		t.Fatalf("%q: %v", format, err)
	}
	reader := timeParser{format: f}
	stamp, reason := reader.parse([]byte(text))
	if reason != "" {
		return reason
	}
	return formatStamp(stamp)
}

func TestTimeForms(t *testing.T) {
	for want, forms := range map[string]string{
		"2024-03-25T14:05:09": "2024-03-25 14:05:09|2024-03-25T14:05:09|2024/3/25 14:5:9|2024.03.25 14.05.09|20240325140509|20240325T140509|" +
			"25/03/2024 14:05:09|3/25/2024 2:05:09 PM|25.03.2024, 14:05:09|25-Mar-24 14:05:09|March 25th, 2024 at 2:05:09\u202fp.m.|" +
			"Mon Mar 25 14:05:09 2024|14:05:09 2024-03-25|2024年3月25日 14:05:09| 2024-03-25 14:05:09 ",
		"2024-03-25T14:05:09Z":         "2024-03-25t14:05:09z|2024-03-25 14:05:09 UTC|2024-03-25 14:05:09+00|Mon, 25 Mar 2024 14:05:09 GMT",
		"2024-03-25T14:05:09-04:00":    "2024-03-25T14:05:09-04:00|25/Mar/2024:14:05:09 -0400|Mon Mar 25 2024 14:05:09 GMT-0400 (EDT)|2024-03-25 14:05:09 -0400 EDT",
		"2024-03-25T14:05:09.25":       "2024-03-25 14:05:09.250|2024-03-25 14:05:09,25|2024-03-25 14:05:09.2500000000|20240325140509250",
		"2024-03-25T14:05:09(epoch)":   "1711375509|1711375509000|1711375509000000|1711375509000000000|1711375509.0|1.711375509E+09|1.711375509e12",
		"2024-03-25T14:05:09.5(epoch)": "1711375509.5|1711375509500|1711375509500000",
		"1995-01-01T00:00:00(epoch)":   "788918400|788918400000",
		"2024-03-25T00:05:00":          "2024-03-25 00:05|3/25/2024 12:05 AM",
		"2024-05-05T00:00:00":          "05/05/2024|2024-05-05",
		"2016-12-31T23:59:59Z":         "2016-12-31T23:59:60Z",
		reasonAmbiguous:                "05/03/2024 10:00|5.3.2024|24-03-05 10:00",
		reasonYear:                     "0|1989-12-31 23:59:59|2100-01-01|4102444800|0001-01-01T00:00:00Z",
		reasonBadTime:                  "2024-02-30 10:00|2024-13-01|2024-03-25 24:00|2024-03-25 10:60|10:00:00|2024-03-25 13:00 PM|2024-03-25T10:00+25:00|-",
		reasonZone:                     "2024-03-25 14:05:09 CST|25/Okt/2024",
		reasonRounded:                  "1.71138E+09|1.71138E+12",
		reasonSerial:                   "45376.5869",
	} {
		for text := range strings.SplitSeq(forms, "|") {
			if got := readTime(t, "", text); got != want {
				t.Errorf("%q: got %q, want %q", text, got, want)
			}
		}
	}
}

func TestTimeFormat(t *testing.T) {
	for _, c := range [][3]string{
		{"%d/%m/%Y %H:%M:%S", "05/03/2024 10:00:00", "2024-03-05T10:00:00"},
		{"%m/%d/%Y %H:%M:%S", "05/03/2024 10:00", "2024-05-03T10:00:00"},
		{"dd.MM.yy HH:mm", "05.03.24 10:00", "2024-03-05T10:00:00"},
		{"DD/MM/YYYY", "05/03/2024 10:00:00", "2024-03-05T10:00:00"},
		{"02/01/2006 15:04", "05/03/2024 10:00", "2024-03-05T10:00:00"},
		{"%y-%m-%d %H:%M", "24-03-05 10:00", "2024-03-05T10:00:00"},
		{"%d%m%Y%H%M", "050320241000", "2024-03-05T10:00:00"},
		{"%Y%m%d%H", "2024030510", "2024-03-05T10:00:00"},
		{"%Y-%d-%m %H:%M", "2024-05-03 10:00", "2024-03-05T10:00:00"},
		{"%d/%m/%Y %H:%M", "2024-03-05T10:00:00Z", "2024-03-05T10:00:00Z"},
		{"%d/%m/%Y %H:%M", "03/25/2024 10:00", reasonBadTime},
	} {
		if got := readTime(t, c[0], c[1]); got != c[2] {
			t.Errorf("%q by %q: got %q, want %q", c[1], c[0], got, c[2])
		}
	}
}

// What a reader remembers of one time must not change how it reads the next.
func TestTimesInARow(t *testing.T) {
	layouts := []string{time.RFC3339Nano, time.RFC1123Z, "02/Jan/2006:15:04:05 -0700", "Jan 2 2006 03:04:05 PM -07:00", "15:04:05.000 2006-01-02 -0700"}
	rapid.Check(t, func(t *rapid.T) {
		layout := rapid.SampledFrom(layouts).Draw(t, "layout")
		at := time.Unix(rapid.Int64Range(firstSecond+1e7, endSecond-1e7).Draw(t, "start"), 0)
		var reader timeParser
		for range 20 {
			at = at.Add(time.Duration(rapid.IntRange(-40000, 40000).Draw(t, "step")) * time.Second)
			text := at.In(time.FixedZone("", rapid.SampledFrom([]int{-16200, -16200, 3600}).Draw(t, "offset"))).Format(layout)
			if stamp, reason := reader.parse([]byte(text)); reason != "" || stamp.Nanos != at.UnixNano() {
				t.Fatalf("%q: got %s %s", text, formatStamp(stamp), reason)
			}
		}
	})
}
