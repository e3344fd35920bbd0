package rules

import (
	"time"

	"github.com/clickmill/clickmill/internal/model"
)

// Instant returns when a line happened, and the offset of the clock that the
// tables show it on. A client's clock can't be ahead of the collector's.
func (r *Rules) Instant(stamp, received model.Stamp) (nanos int64, offset int32) {
	nanos, offset = r.minutes[0].place(stamp, r.zone)
	if received.Zoning != 0 {
		if limit, limitOffset := r.minutes[1].place(received, r.zone); limit < nanos {
			return limit, limitOffset
		}
	}
	return nanos, offset
}

// A zonedMinute remembers how a zone treats one minute: no zone changes within one.
type zonedMinute struct {
	minute int64
	zoning model.Zoning
	shift  int64
	offset int32
}

func (m *zonedMinute) place(s model.Stamp, zone *time.Location) (nanos int64, offset int32) {
	if zone == nil {
		return s.In(nil)
	}
	if minute := s.Nanos / int64(time.Minute); minute != m.minute || s.Zoning != m.zoning {
		nanos, offset = s.In(zone)
		*m = zonedMinute{minute, s.Zoning, nanos - s.Nanos, offset}
	}
	return s.Nanos + m.shift, m.offset
}
