package logformat

import (
	"bytes"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/clickmill/clickmill/internal/bytesutil"
	"github.com/clickmill/clickmill/internal/model"
)

var yes = []byte("1")

// addAttributes fills in r.Attributes, and lets the producer finish the record.
func (b *recordBuilder) addAttributes(r *model.Record) {
	r.Attributes = b.attributes[:0]
	for _, role := range b.layout.attributes {
		r.Attributes = r.Attributes.Add(roleTable[role].attribute, b.attribute(role))
	}
	if b.producer.ignoresPathCase {
		r.Attributes = r.Attributes.Add(model.CaseInsensitivePath, yes)
	}
	if b.producer.finish != nil {
		b.producer.finish(b, r)
	}
	if b.hasProperties() {
		r.Attributes = r.Attributes.Add(model.Properties, b.properties.write(b))
	}
	b.attributes = r.Attributes
}

// attribute returns the text that a record keeps for a role, or nil.
func (b *recordBuilder) attribute(r role) []byte {
	value := b.get(r)
	switch {
	case !hasExportedValue(value):
		return nil
	case r == roleDuration:
		return b.requestMillis()
	case r == roleRevenue && !isAmount(value):
		return nil
	default:
		return value
	}
}

// isAmount reports whether text is a plain number, with no currency and no grouping.
func isAmount(text []byte) bool {
	if !isJSONNumber(text) {
		return false
	}
	_, err := strconv.ParseFloat(unsafeString(text), 64)
	return err == nil
}

// requestMillis returns the duration of the request in milliseconds, or nil if none is logged.
func (b *recordBuilder) requestMillis() []byte {
	parts := []candidate{{field: b.source[roleDuration]}}
	if b.producer.durationIsSum && b.given[roleDuration] == "" {
		parts = b.layout.candidates[roleDuration]
	}
	var total time.Duration
	for _, part := range parts {
		text := b.fields[part.field]
		if !hasValue(text) {
			continue
		}
		duration, ok := parseDuration(text, b.layout.columns[part.field].durationUnit)
		if !ok {
			return nil
		}
		total += duration
	}
	start := len(b.buf)
	b.buf = strconv.AppendInt(b.buf, total.Milliseconds(), 10)
	if fraction := total % time.Millisecond; fraction != 0 {
		point := len(b.buf)
		b.buf = strconv.AppendInt(b.buf, int64(time.Millisecond+fraction), 10) // a 1, then six digits
		b.buf[point] = '.'
		b.buf = bytes.TrimRight(b.buf, "0")
	}
	return b.buf[start:]
}

// maxDuration keeps sums of durations from overflowing.
const maxDuration = 365 * 24 * time.Hour

// parseDuration parses a number of units, or a duration with its own unit, such as 0.012s.
// Proxies log -1 for a request that did not get as far as being timed.
func parseDuration(text []byte, unit time.Duration) (duration time.Duration, ok bool) {
	if bytesutil.HasSuffix(text, "s") {
		duration, err := time.ParseDuration(unsafeString(text))
		return duration, err == nil && duration >= 0 && duration < maxDuration
	}
	if bytesutil.HasPrefix(text, "+") { // HAProxy's mark of a time that is not final
		text = text[1:]
	}
	if len(text) == 0 || !bytesutil.IsDigit(text[0]) { // which spares ParseFloat from allocating an error
		return 0, false
	}
	number, err := strconv.ParseFloat(unsafeString(text), 64)
	nanos := math.Round(number * float64(unit))
	return time.Duration(nanos), err == nil && nanos >= 0 && nanos < float64(maxDuration)
}

// durationUnits gives the unit that the end of a field's name stands for. The first that matches applies.
var durationUnits = []struct {
	endings string
	unit    time.Duration
}{
	{"ms msec millis milliseconds", time.Millisecond},
	{"us usec micros microseconds", time.Microsecond},
	{"ns nanos nanoseconds", time.Nanosecond},
	{"_s sec secs seconds request_time requesttime upstream_response_time", time.Second}, // the last three are nginx's
}

// durationUnit returns the unit of the durations in a field.
func durationUnit(name string, p *producer) time.Duration {
	name = strings.ToLower(strings.TrimSuffix(name, ")"))
	for _, u := range durationUnits {
		for ending := range strings.FieldsSeq(u.endings) {
			if strings.HasSuffix(name, ending) {
				return u.unit
			}
		}
	}
	if p.durationUnit == 0 {
		return time.Millisecond
	}
	return p.durationUnit
}
