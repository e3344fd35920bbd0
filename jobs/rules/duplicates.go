package rules

import (
	"bytes"
	"math/bits"

	"github.com/clickmill/clickmill/internal/bytesutil"
	"github.com/clickmill/clickmill/internal/logformat"
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/textid"
)

// RepeatKey is equal for two lines of one visitor and second if the later is a
// duplicate. They must have the same site, request and type. Events other than
// page views must also have the same id or, if they have none, the same properties.
func RepeatKey(record *model.Record) textid.ID {
	key := requestKey(record)
	if record.PageView {
		return key
	}
	if id := eventID(record); id != nil {
		return combine(key, textid.Of(id))
	}
	return combine(key, propertiesKey(record.Attributes.Get(model.Properties)))
}

// DeliveryKey is equal for two deliveries of one event, which have the same
// site, request, type and event id. It reports false for a line with no event id.
func DeliveryKey(record *model.Record) (key textid.ID, hasID bool) {
	id := eventID(record)
	if id == nil {
		return key, false
	}
	return combine(requestKey(record), textid.Of(id)), true
}

func eventID(record *model.Record) []byte { return CleanID(record.Attributes.Get(model.EventID)) }

func requestKey(record *model.Record) textid.ID {
	key := textid.Of(record.Request)
	if site := Site(record.Host); site != nil {
		key = combine(key, textid.Of(site))
	}
	if record.Event == nil {
		return key
	}
	return combine(key, textid.Of(record.Event))
}

// propertiesKey identifies a JSON object, whatever the order of its members and whatever the times in it.
func propertiesKey(object []byte) textid.ID {
	var sum textid.ID
	if len(object) == 0 {
		return sum
	}
	logformat.JSONMembers(object, func(name, value []byte, isString bool) {
		if isTimeName(name) {
			return
		}
		valueKey := textid.Of(value)
		if !isString && bytes.HasPrefix(value, []byte("{")) {
			valueKey = propertiesKey(value)
		}
		member := combine(textid.Of(name), valueKey)
		sum.Hi += member.Hi
		sum.Lo += member.Lo
	})
	return sum
}

// timeWords end the names of fields that hold a time, as in "sentAt", "client_ts" and "time".
var timeWords = []string{"at", "ts", "time", "timestamp", "tstamp", "datetime"}

func isTimeName(name []byte) bool {
	for _, unit := range []string{"_ms", "_msec", "_micros"} {
		name = bytes.TrimSuffix(name, []byte(unit))
	}
	return isAnyOf(lastWord(name), timeWords)
}

// lastWord returns what follows a name's last separator, or begins at its last capital after a small letter.
func lastWord(name []byte) []byte {
	start := len(name)
	for start > 0 && bytesutil.IsLetter(name[start-1]) {
		start--
		if start > 0 && bytesutil.IsUpper(name[start]) && !bytesutil.IsUpper(name[start-1]) {
			break
		}
	}
	return name[start:]
}

// combine returns the ID of an ordered pair of IDs.
func combine(a, b textid.ID) textid.ID {
	hi := textid.OfNumber(a.Hi + bits.RotateLeft64(textid.OfNumber(b.Hi).Hi, 23)).Hi
	lo := textid.OfNumber(a.Lo + bits.RotateLeft64(textid.OfNumber(b.Lo^hi).Hi, 23)).Hi
	return textid.ID{Hi: hi, Lo: lo}
}
