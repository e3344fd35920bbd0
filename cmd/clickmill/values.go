package main

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/clickmill/clickmill/internal/model"
)

// A byteSize is a flag like 512MiB.
type byteSize int

func (s *byteSize) UnmarshalText(text []byte) error {
	const least, most = 1 << 20, 1 << 50
	size, err := humanize.ParseBytes(string(text))
	if err != nil || size < least || size > most {
		return fmt.Errorf("%q is not a size like 512MiB or 4GiB", text)
	}
	*s = byteSize(size)
	return nil
}

// A share is a flag like 10% or 0.1.
type share float64

func (s *share) UnmarshalText(text []byte) error {
	digits, percent := strings.CutSuffix(strings.TrimSpace(string(text)), "%")
	n, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	if !percent && n == 1 {
		return fmt.Errorf("%q could be 1%% or 100%%: write which", text)
	}
	if percent || n > 1 {
		n /= 100
	}
	if err != nil || !(n >= 0 && n <= 1) {
		return fmt.Errorf("%q is not a share from 0%% to 100%%", text)
	}
	*s = share(n)
	return nil
}

// percent returns the share in percent. It rounds, so that 7% gives 7 and not 7.000000000000001.
func (s share) percent() float64 { return math.Round(float64(s)*1e10) / 1e8 }

// A date is a flag like 2024-03-05, today, yesterday or 3d. It needs a time zone to be a day.
type date string

var daysAgo = regexp.MustCompile(`^(\d{1,4}) ?d(?:ays?)?(?: ago)?$`)

// day returns zero for a flag that is not set. A nil zone is UTC.
func (d date) day(flag string, zone *time.Location) (day model.Day, err error) {
	now, offset := model.Stamp{Nanos: time.Now().UnixNano(), Zoning: model.Epoch}.In(zone)
	today := model.DayOf(now/1e9 + int64(offset))
	text := strings.ToLower(strings.TrimSpace(string(d)))
	ago := daysAgo.FindStringSubmatch(text)
	switch {
	case text == "":
		return 0, nil
	case text == "today":
		return today, nil
	case text == "yesterday":
		return today - 1, nil
	case ago != nil:
		days, _ := strconv.Atoi(ago[1]) // the pattern has checked it
		return today - model.Day(days), nil
	}
	if err := day.UnmarshalText([]byte(text)); err != nil {
		return 0, model.Refusef("%s: %w, nor today, yesterday or 3d", flag, err)
	}
	if year := day.Time().Year(); year < model.FirstYear || year > model.LastYear {
		return 0, model.Refusef("%s %s is outside the years %d to %d", flag, d, model.FirstYear, model.LastYear)
	}
	return day, nil
}

// dayRange returns the days of --from and --to.
func dayRange(from, to date, zone *time.Location) (first, last model.Day, err error) {
	first, err = from.day("--from", zone)
	if err != nil {
		return 0, 0, err
	}
	last, err = to.day("--to", zone)
	if err == nil && last != 0 && last < first {
		err = model.Refusef("--from %s is after --to %s", first, last)
	}
	return first, last, err
}
