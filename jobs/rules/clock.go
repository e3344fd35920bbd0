package rules

import (
	"time"

	"github.com/clickmill/clickmill/internal/model"
)

// Instant returns when a line happened, and the offset of the clock that the tables
// show it on. An event can't happen after it was received, so if the client's clock
// says that it did, the collector's time is taken.
func (r *Rules) Instant(stamp, received model.Stamp) (nanos int64, offset int32) {
	nanos, offset = r.stampZone.convert(stamp, r.zone)
	if received.Zoning == 0 {
		return nanos, offset
	}
	receivedNanos, receivedOffset := r.receivedZone.convert(received, r.zone)
	if receivedNanos < nanos {
		return receivedNanos, receivedOffset
	}
	return nanos, offset
}

// A zoneCache remembers how the last minute that it saw converts to a time
// zone. No zone changes its offset within a minute.
type zoneCache struct {
	minute int64
	zoning model.Zoning
	shift  int64 // from the stamp's nanoseconds to the instant
	offset int32
}

// convert is a faster stamp.In(zone).
func (c *zoneCache) convert(stamp model.Stamp, zone *time.Location) (nanos int64, offset int32) {
	if zone == nil {
		return stamp.In(nil)
	}
	minute := stamp.Nanos / int64(time.Minute)
	if minute != c.minute || stamp.Zoning != c.zoning {
		nanos, offset = stamp.In(zone)
		*c = zoneCache{minute: minute, zoning: stamp.Zoning, shift: nanos - stamp.Nanos, offset: offset}
	}
	return stamp.Nanos + c.shift, c.offset
}
